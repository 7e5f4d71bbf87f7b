//! Files in the safetensors format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hiptensor_test_util::{DataType, TensorDescriptor};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::{Data, Header, check_size};
use crate::output::one_line;

/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;

pub(super) struct Safetensors {
    file: File,
    data_start: u64,
    tensors: BTreeMap<String, TensorInfo>,
}

impl Safetensors {
    pub fn open(mut file: File) -> Result<Self> {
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
        let tensors = metadata.tensors().into_iter();
        Ok(Self {
            file,
            data_start: 8 + length,
            tensors: tensors.map(|(name, info)| (name, info.clone())).collect(),
        })
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.tensors.keys().map(String::as_str).collect()
    }

    pub fn bytes(&self, name: &str) -> Option<u64> {
        let (start, end) = self.tensors.get(name)?.data_offsets;
        Some((end - start) as u64)
    }

    pub fn tensor(&self, name: &str) -> Result<(Header, Data<'_>)> {
        let info = self.tensors.get(name).context("no such tensor")?;
        let header = Header {
            data_type: data_type(info.dtype)?,
            descriptor: TensorDescriptor::row_major(&info.shape)?,
            is_fortran: false,
            is_big_endian: false,
        };
        let start = self.data_start + info.data_offsets.0 as u64;
        Ok((header, Data::At(&self.file, start)))
    }
}

fn data_type(dtype: Dtype) -> Result<DataType> {
    Ok(match dtype {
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
    })
}
