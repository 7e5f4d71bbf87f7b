//! Arrays that `numpy.save` wrote.

use std::fs::File;
use std::io::{Read, Seek};

use anyhow::{Context, Result, bail, ensure};
use hiptensor_test_util::{DataType, TensorDescriptor};
use ndarray_npy::npy::header::{self, Layout};

use super::microscaling::Decoder;
use super::{Data, Header, Stored, check_size};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own reader refuses a longer one.
const LONGEST_HEADER: u32 = 10_000;

/// What the user says of the types that NumPy does not record.
#[derive(Clone, Copy)]
pub(in crate::compare) struct RawTypes {
    pub shorts_are_bf16: bool,
    pub fp8: Option<Stored>,
}

pub(super) fn tensor(mut file: &File, raw_types: RawTypes) -> Result<(Header, Data<'_>)> {
    let size = file.metadata()?.len();
    file.rewind()?;
    let header = read_header(&mut file, size, raw_types)?;
    if let Stored::Microscaling(_) = header.stored {
        return Ok(with_data(header, file.try_clone()?));
    }
    Ok((header, Data::At(file.try_clone()?, file.stream_position()?)))
}

/// `elements` is at the first one. NumPy gives even the narrowest types a byte each.
pub(super) fn with_data<'a>(header: Header, elements: impl Read + Send + 'a) -> (Header, Data<'a>) {
    let data = match header.stored {
        Stored::Plain(_) => Data::Stream(Box::new(elements)),
        Stored::Microscaling(format) => Data::Stream(Box::new(Decoder::new(elements, format, 8))),
    };
    (header, data)
}

/// Leaves `reader`, which has `size` bytes, at the first element.
pub(super) fn read_header(
    reader: &mut impl Read,
    size: u64,
    raw_types: RawTypes,
) -> Result<Header> {
    let bytes = header_bytes(reader, size)?;
    let parsed = header::Header::from_reader(&mut &bytes[..]);
    // The parser's own message quotes the whole header.
    let parsed = parsed.ok().context("the header is damaged")?;
    let code = parsed.type_descriptor.as_string();
    let code = code.context("structured arrays are not supported")?;
    let is_fortran = matches!(parsed.layout, Layout::Fortran);
    let stored = stored_type(code, raw_types)?;
    let element_bytes = match stored {
        Stored::Plain(data_type) => data_type.size(),
        Stored::Microscaling(_) => 1,
    };
    let header = Header {
        stored,
        descriptor: match is_fortran {
            true => TensorDescriptor::new(&parsed.shape)?,
            false => TensorDescriptor::row_major(&parsed.shape)?,
        },
        is_fortran,
        is_big_endian: code.starts_with('>') && element_bytes > 1,
    };
    let claimed = header.descriptor.element_count() as u128 * element_bytes as u128;
    check_size(claimed, size.saturating_sub(bytes.len() as u64))?;
    Ok(header)
}

/// The parser allocates whatever length is claimed, and recurses into every bracket.
fn header_bytes(reader: &mut impl Read, size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(12).read_to_end(&mut bytes)?;
    let (prefix, length) = match bytes[..] {
        _ if !bytes.starts_with(MAGIC) => bail!("not a .npy array"),
        [_, _, _, _, _, _, 1, _, a, b, _, _] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, _, _, _, _, _, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => bail!("the file ends inside its header"),
    };
    let end = prefix + u64::from(length);
    ensure!(
        length <= LONGEST_HEADER && end <= size,
        "a header of {length} bytes is cut short or too long"
    );
    reader
        .take(end.saturating_sub(12))
        .read_to_end(&mut bytes)?;
    let text = &mut bytes[prefix as usize..];
    blank_long_suffixes(text);
    let brackets = text.iter().filter(|byte| b"{[(".contains(byte)).count();
    ensure!(
        brackets <= 2,
        "structured arrays and dates are not supported"
    );
    Ok(bytes)
}

/// Python 2 wrote some lengths as `2L`.
fn blank_long_suffixes(text: &mut [u8]) {
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
}

/// The void types, `f1` and `c4` are as ml_dtypes saves its own. NumPy's own void has no byte order.
fn stored_type(code: &str, raw_types: RawTypes) -> Result<Stored> {
    Ok(Stored::Plain(match code.trim_start_matches(['<', '>', '|', '=']) {
        "i2" | "u2" if raw_types.shorts_are_bf16 => DataType::Bf16,
        "V1" => return (raw_types.fp8).context(
            "1-byte elements of no recorded type; if they are floats, pass their form, as in --fp8 e4m3fn",
        ),
        "V2" | "V4" if code.starts_with('|') && !raw_types.shorts_are_bf16 => {
            bail!("elements of no recorded type ({code:?}); if they are bf16, pass --bf16")
        }
        "V2" => DataType::Bf16,
        "V4" => DataType::ComplexBf16,
        "f1" => DataType::F8E5M2,
        "f2" => DataType::F16,
        "f4" => DataType::F32,
        "f8" => DataType::F64,
        "c4" => DataType::ComplexF16,
        "c8" => DataType::ComplexF32,
        "c16" => DataType::ComplexF64,
        "b1" => DataType::Bool,
        "i1" => DataType::I8,
        "i2" => DataType::I16,
        "i4" => DataType::I32,
        "i8" => DataType::I64,
        "u1" => DataType::U8,
        "u2" => DataType::U16,
        "u4" => DataType::U32,
        "u8" => DataType::U64,
        _ => bail!("the element type {code:?} is not supported"),
    }))
}
