//! Reads arrays that `numpy.save` wrote.

use std::error::Error;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use hiptensor_test_util::{DataType, Element, TensorDescriptor};
use ndarray_npy::npy::header::{Header, Layout};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// NumPy's own reader refuses a header over this size.
const LONGEST_HEADER: u64 = 10_012;

/// A file whose header has been checked against its size.
pub struct Array {
    pub data_type: DataType,
    pub tensor: TensorDescriptor,
    is_swapped: bool,
    file: File,
}

impl Array {
    /// With `bf16`, the 2-byte types that NumPy users keep bf16 in are read as that.
    pub fn open(path: &Path, bf16: bool) -> Result<Self> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err("not a regular file".into());
        }
        let (header, data_start) = read_header(&mut file)?;
        let descriptor = header.type_descriptor.as_string();
        let descriptor = descriptor.ok_or("structured arrays are not supported")?;
        let data_type = data_type(descriptor, bf16)?;
        let tensor = match header.layout {
            Layout::Standard => TensorDescriptor::row_major(&header.shape)?,
            Layout::Fortran => TensorDescriptor::new(&header.shape)?,
        };

        let claimed = tensor.element_count() as u128 * data_type.size() as u128;
        let held = metadata.len().saturating_sub(data_start);
        if claimed != held.into() {
            let sizes = format!("{claimed} bytes of data, but the file holds {held}");
            return Err(format!("the header claims {sizes}").into());
        }
        file.seek(SeekFrom::Start(data_start))?;
        let foreign = if cfg!(target_endian = "little") {
            '>'
        } else {
            '<'
        };
        let is_swapped = descriptor.starts_with(foreign);
        Ok(Self {
            data_type,
            tensor,
            is_swapped,
            file,
        })
    }

    /// The elements in the file's order. `T` must be the file's type.
    pub fn read<T: Element>(&self) -> Result<Vec<T>> {
        let len = self.tensor.element_count();
        let mut elements = bytemuck::try_zeroed_vec(len).map_err(|()| "out of memory")?;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut elements);
        (&self.file).read_exact(bytes)?;
        if self.is_swapped {
            bytes
                .chunks_mut(size_of::<T::Component>())
                .for_each(<[u8]>::reverse);
        }
        Ok(elements)
    }
}

/// The header, and the offset of the data.
fn read_header(file: &mut File) -> Result<(Header, u64)> {
    let mut start = Vec::new();
    file.take(LONGEST_HEADER).read_to_end(&mut start)?;
    let (prefix, length) = match start[..] {
        [b'P', b'K', ..] => return Err("a zip archive such as .npz or .pt; use numpy.save".into()),
        _ if !start.starts_with(b"\x93NUMPY") => return Err("not a .npy file".into()),
        [_, _, _, _, _, _, 1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return Err("the file ends inside its header".into()),
    };
    // The parser allocates whatever length is claimed, and recurses into every bracket.
    let text = start[prefix..].get(..length as usize);
    let text = text.ok_or(format!(
        "a header of {length} bytes is cut short or too long"
    ))?;
    if text.iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        return Err("structured arrays are not supported".into());
    }
    let mut cursor = Cursor::new(&start);
    Ok((Header::from_reader(&mut cursor)?, cursor.position()))
}

fn data_type(descriptor: &str, bf16: bool) -> Result<DataType> {
    Ok(match descriptor.trim_start_matches(['<', '>', '|', '=']) {
        "V2" | "i2" | "u2" if bf16 => DataType::Bf16,
        "V2" => {
            return Err("2-byte elements of no known type; pass --bf16 if they are that".into());
        }
        "f2" => DataType::F16,
        "f4" => DataType::F32,
        "f8" => DataType::F64,
        "c8" => DataType::ComplexF32,
        "c16" => DataType::ComplexF64,
        "i1" => DataType::I8,
        "i2" => DataType::I16,
        "i4" => DataType::I32,
        "i8" => DataType::I64,
        "u1" | "b1" => DataType::U8,
        "u2" => DataType::U16,
        "u4" => DataType::U32,
        "u8" => DataType::U64,
        _ => return Err(format!("the element type {descriptor:?} is not supported").into()),
    })
}
