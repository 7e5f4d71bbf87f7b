//! The wrapper that `clang --offload-compress` puts around a bundle.

use std::io::Read;

use crate::cursor::Cursor;

pub(crate) const MAGIC: &[u8] = b"CCOB";
const ZLIB: u64 = 0;
const ZSTD: u64 = 1;
/// Output is limited to this much, plus `MAX_RATIO` times the input.
const ALLOWANCE: u64 = 16 << 20;
const MAX_RATIO: u64 = 1024;

pub(crate) fn expand(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let mut header = Cursor(bytes);
    header.bytes(MAGIC.len() as u64, "its header")?;
    let version = header.integer(2, "its header")?;
    let method = header.integer(2, "its header")?;
    let (total_width, size_width) = match version {
        1 => (0, 4),
        2 => (4, 4),
        3 => (8, 8),
        _ => {
            return Err(format!(
                "its compression header has the unknown version {version}"
            ));
        }
    };
    let total = header.integer(total_width, "its header")?;
    let size = header.integer(size_width, "its header")?;
    let digest = header.bytes(8, "its header")?;
    let data = if version == 1 {
        header.0
    } else {
        let header_bytes = (bytes.len() - header.0.len()) as u64;
        header.bytes(total.saturating_sub(header_bytes), "its compressed data")?
    };
    if size
        > MAX_RATIO
            .saturating_mul(data.len() as u64)
            .saturating_add(ALLOWANCE)
    {
        return Err(format!(
            "it claims that {} bytes expand to {size}",
            data.len()
        ));
    }

    let expanded = match method {
        ZLIB => expand_zlib(data, size),
        ZSTD => expand_zstd(data, size),
        _ => return Err(format!("it is compressed by the unknown method {method}")),
    }
    .map_err(|error| format!("its compressed data is damaged: {error}"))?;
    if expanded.len() as u64 != size || !md5::compute(&expanded).starts_with(digest) {
        return Err("its contents do not match their checksum".into());
    }
    Ok(expanded)
}

fn expand_zlib(data: &[u8], limit: u64) -> Result<Vec<u8>, String> {
    let limit = usize::try_from(limit).unwrap_or(usize::MAX);
    miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(data, limit)
        .map_err(|error| error.to_string())
}

fn expand_zstd(data: &[u8], limit: u64) -> Result<Vec<u8>, String> {
    let decoder = ruzstd::decoding::StreamingDecoder::new(data).map_err(|e| e.to_string())?;
    let mut expanded = Vec::new();
    decoder
        .take(limit)
        .read_to_end(&mut expanded)
        .map_err(|e| e.to_string())?;
    Ok(expanded)
}
