//! The wrapper that `clang --offload-compress` puts around a bundle.

use std::io::Read;

use crate::cursor::Cursor;

pub(crate) const MAGIC: &[u8] = b"CCOB";
pub(crate) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const ZLIB: u64 = 0;
const ZSTD: u64 = 1;
/// A file's output is limited to this much, plus `MAX_RATIO` times the file.
const ALLOWANCE: u64 = 16 << 20;
const MAX_RATIO: u64 = 1024;

/// How many bytes all the bundles in `file` may expand to.
pub(crate) fn budget(file: &[u8]) -> u64 {
    MAX_RATIO
        .saturating_mul(file.len() as u64)
        .saturating_add(ALLOWANCE)
}

/// Expands the bundle at the start of `bytes`. Returns it and the bytes that follow it.
pub(crate) fn expand<'a>(bytes: &'a [u8], budget: &mut u64) -> Result<(Vec<u8>, &'a [u8]), String> {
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
    *budget = budget
        .checked_sub(size)
        .ok_or_else(|| format!("it claims that {} bytes expand to {size}", data.len()))?;

    let (expanded, unread) = match method {
        ZLIB => expand_zlib(data, size),
        ZSTD => expand_zstd(data, size),
        _ => return Err(format!("it is compressed by the unknown method {method}")),
    }
    .map_err(|error| format!("its compressed data is damaged: {error}"))?;
    if expanded.len() as u64 != size || !md5::compute(&expanded).starts_with(digest) {
        return Err("its contents do not match their checksum".into());
    }
    // Version 1 does not say where it ends.
    Ok((expanded, if version == 1 { unread } else { header.0 }))
}

fn expand_zlib(data: &[u8], limit: u64) -> Result<(Vec<u8>, &[u8]), String> {
    let mut decoder = flate2::bufread::ZlibDecoder::new(data);
    Ok((read_up_to(limit, &mut decoder)?, decoder.into_inner()))
}

fn expand_zstd(data: &[u8], limit: u64) -> Result<(Vec<u8>, &[u8]), String> {
    let mut decoder = ruzstd::decoding::StreamingDecoder::new(data).map_err(|e| e.to_string())?;
    Ok((read_up_to(limit, &mut decoder)?, decoder.into_inner()))
}

fn read_up_to(limit: u64, decoder: impl Read) -> Result<Vec<u8>, String> {
    let mut expanded = Vec::new();
    // Asking for one byte more makes the decoder read to its stream's end.
    decoder
        .take(limit + 1)
        .read_to_end(&mut expanded)
        .map_err(|e| e.to_string())?;
    Ok(expanded)
}
