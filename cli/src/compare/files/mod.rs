//! Files of tensors. Opening one reads its headers and none of its elements.

mod npy;
mod npz;
mod safetensors;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hiptensor_test_util::{DataType, TensorDescriptor};

pub(super) use self::npy::RawTypes;
use self::npz::Npz;
use self::safetensors::Safetensors;

pub(super) struct TensorFile {
    path: PathBuf,
    raw_types: RawTypes,
    kind: Kind,
}

enum Kind {
    Npy(File),
    Npz(Npz),
    Safetensors(Safetensors),
}

/// A tensor whose header has been checked against the bytes that there are.
pub(super) struct Tensor<'a> {
    pub path: &'a Path,
    pub header: Header,
    pub data: Data<'a>,
}

pub(super) struct Header {
    pub data_type: DataType,
    pub descriptor: TensorDescriptor,
    /// Whether the first mode is the fastest.
    pub is_fortran: bool,
    pub is_big_endian: bool,
}

pub(super) enum Data<'a> {
    /// A file, and the offset of the first element.
    At(&'a File, u64),
    /// It can be read only from start to end.
    Stream(Box<dyn Read + Send + 'a>),
}

impl TensorFile {
    pub fn open(path: &Path, raw_types: RawTypes) -> Result<Self> {
        Ok(Self {
            kind: Kind::open(path).with_context(|| path.display().to_string())?,
            path: path.to_owned(),
            raw_types,
        })
    }

    /// `None` for a .npy file, whose one tensor goes by any name.
    pub fn names(&self) -> Option<BTreeSet<&str>> {
        match &self.kind {
            Kind::Npy(_) => None,
            Kind::Npz(file) => Some(file.names()),
            Kind::Safetensors(file) => Some(file.names()),
        }
    }

    /// About the size of a tensor, for showing progress.
    pub fn bytes(&self, name: Option<&str>) -> u64 {
        match &self.kind {
            Kind::Npy(file) => file.metadata().ok().map(|it| it.len()),
            Kind::Npz(file) => name.and_then(|name| file.bytes(name)),
            Kind::Safetensors(file) => name.and_then(|name| file.bytes(name)),
        }
        .unwrap_or(0)
    }

    pub fn tensor(&mut self, name: Option<&str>) -> Result<Tensor<'_>> {
        let (path, name) = (&*self.path, name.unwrap_or_default());
        let (header, data) = match &mut self.kind {
            Kind::Npy(file) => npy::tensor(file, self.raw_types),
            Kind::Npz(file) => file.tensor(name, self.raw_types),
            Kind::Safetensors(file) => file.tensor(name),
        }
        .with_context(|| path.display().to_string())?;
        Ok(Tensor { path, header, data })
    }
}

impl Kind {
    /// The first bytes decide, since names are often wrong.
    fn open(path: &Path) -> Result<Self> {
        ensure!(fs::metadata(path)?.is_file(), "not a regular file");
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        (&file).take(32).read_to_end(&mut start)?;
        file.rewind()?;
        match &start[..] {
            [] => bail!("the file is empty"),
            _ if start.starts_with(npy::MAGIC) => Ok(Self::Npy(file)),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] if start.get(8) != Some(&b'{') => {
                Npz::open(file).map(Self::Npz)
            }
            [_, _, _, _, _, _, _, _, b'{', ..] => Safetensors::open(file).map(Self::Safetensors),
            _ if start.starts_with(b"version https://git-lfs") => {
                bail!("only a Git LFS pointer; run `git lfs pull`")
            }
            _ => bail!("not a .npy, .npz or .safetensors file"),
        }
    }
}

fn check_size(claimed: u128, held: u64) -> Result<()> {
    ensure!(
        claimed == held.into(),
        "the header claims {claimed} bytes of data, but the file holds {held}"
    );
    Ok(())
}
