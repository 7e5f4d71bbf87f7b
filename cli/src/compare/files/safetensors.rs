//! Files in the safetensors format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hiptensor_test_util::{DataType, TensorDescriptor};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::microscaling::Decoder;
use super::{Data, Header, Microscaling, Stored, check_size, open_regular};
use crate::output::one_line;

/// The format's own limit.
pub(super) const LONGEST_HEADER: u64 = 100_000_000;

/// One file, or the shards of a checkpoint. Those can be too many to keep open.
#[derive(Default)]
pub(super) struct Safetensors {
    pub files: Vec<Arc<Path>>,
    pub tensors: BTreeMap<String, Location>,
}

pub(super) struct Location {
    file: Arc<Path>,
    data_start: u64,
    info: TensorInfo,
}

impl Safetensors {
    pub fn open(path: &Path, mut file: File) -> Result<Self> {
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let (length, held) = (
            u64::from_le_bytes(length),
            file.metadata()?.len().saturating_sub(8),
        );
        ensure!(
            length <= held.min(LONGEST_HEADER),
            "a header of {length} bytes is cut short or too long"
        );
        let header = BufReader::new((&file).take(length));
        let metadata: Metadata = serde_json::from_reader(header)
            .map_err(|error| anyhow!("the header is damaged: {}", one_line(&error.to_string())))?;
        check_size(metadata.data_len() as u128, held - length)?;
        let path = Arc::<Path>::from(path);
        let locate = |info: &TensorInfo| Location {
            file: path.clone(),
            data_start: 8 + length,
            info: info.clone(),
        };
        let tensors = metadata.tensors().into_iter();
        Ok(Self {
            tensors: tensors.map(|(name, info)| (name, locate(info))).collect(),
            files: vec![path],
        })
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.tensors.keys().map(String::as_str).collect()
    }

    pub fn bytes(&self, name: &str) -> Option<u64> {
        let (start, end) = self.tensors.get(name)?.info.data_offsets;
        Some((end - start) as u64)
    }

    pub fn tensor(&self, name: &str) -> Result<(Header, Data<'_>)> {
        let location = self.tensors.get(name).context("no such tensor")?;
        let info = &location.info;
        let header = Header::new(
            stored_type(info.dtype)?,
            TensorDescriptor::row_major(&info.shape)?,
        );
        let (start, end) = info.data_offsets;
        let (offset, bytes) = (location.data_start + start as u64, (end - start) as u64);
        let mut file = open_regular(&location.file)?;
        let Stored::Microscaling(format) = header.stored else {
            return Ok((header, Data::At(file, offset)));
        };
        file.seek(SeekFrom::Start(offset))?;
        let values = Decoder::new(file.take(bytes), format, format.bits());
        Ok((header, Data::Stream(Box::new(values))))
    }
}

fn stored_type(dtype: Dtype) -> Result<Stored> {
    Ok(Stored::Plain(match dtype {
        Dtype::F4 => return Ok(Stored::Microscaling(Microscaling::E2M1)),
        Dtype::F6_E2M3 => return Ok(Stored::Microscaling(Microscaling::E2M3)),
        Dtype::F6_E3M2 => return Ok(Stored::Microscaling(Microscaling::E3M2)),
        Dtype::F8_E8M0 => return Ok(Stored::Microscaling(Microscaling::E8M0)),
        Dtype::F8_E4M3 => DataType::F8E4M3Fn,
        Dtype::F8_E5M2 => DataType::F8E5M2,
        Dtype::F8_E4M3FNUZ => DataType::F8E4M3Fnuz,
        Dtype::F8_E5M2FNUZ => DataType::F8E5M2Fnuz,
        Dtype::F16 => DataType::F16,
        Dtype::BF16 => DataType::Bf16,
        Dtype::F32 => DataType::F32,
        Dtype::F64 => DataType::F64,
        Dtype::C64 => DataType::ComplexF32,
        Dtype::BOOL => DataType::Bool,
        Dtype::I8 => DataType::I8,
        Dtype::I16 => DataType::I16,
        Dtype::I32 => DataType::I32,
        Dtype::I64 => DataType::I64,
        Dtype::U8 => DataType::U8,
        Dtype::U16 => DataType::U16,
        Dtype::U32 => DataType::U32,
        Dtype::U64 => DataType::U64,
        _ => bail!("the element type {dtype} is not supported"),
    }))
}
