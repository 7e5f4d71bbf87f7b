//! Files of tensors. Opening one reads its headers and none of its elements.

mod index;
mod microscaling;
mod npy;
mod npz;
mod safetensors;

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hiptensor_test_util::{DataType, TensorDescriptor};

pub(super) use self::microscaling::Microscaling;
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
    pub stored: Stored,
    pub descriptor: TensorDescriptor,
    /// Whether the first mode is the fastest.
    pub is_fortran: bool,
    pub is_big_endian: bool,
}

impl Header {
    /// In C's order, and little-endian.
    fn new(stored: Stored, descriptor: TensorDescriptor) -> Self {
        Self {
            stored,
            descriptor,
            is_fortran: false,
            is_big_endian: false,
        }
    }

    /// The type of the elements that [`Data`] gives.
    pub fn data_type(&self) -> DataType {
        self.stored.data_type()
    }
}

/// The type of the elements in the file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stored {
    Plain(DataType),
    Microscaling(Microscaling),
}

impl Stored {
    pub fn bits(self) -> usize {
        match self {
            Self::Plain(data_type) => 8 * data_type.size(),
            Self::Microscaling(format) => format.bits(),
        }
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::Plain(data_type) => data_type,
            Self::Microscaling(_) => DataType::F32,
        }
    }
}

impl From<DataType> for Stored {
    fn from(data_type: DataType) -> Self {
        Self::Plain(data_type)
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(data_type) => data_type.fmt(f),
            Self::Microscaling(format) => format.fmt(f),
        }
    }
}

pub(super) enum Data<'a> {
    /// A file, and the offset of the first element.
    At(File, u64),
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
            Kind::Npz(file) => Some(file.names(true)),
            Kind::Safetensors(file) => Some(file.names()),
        }
    }

    /// The members of an archive that are no arrays.
    pub fn other_members(&self) -> BTreeSet<&str> {
        match &self.kind {
            Kind::Npz(file) => file.names(false),
            _ => BTreeSet::new(),
        }
    }

    /// The file's own, and those of its shards.
    pub fn paths(&self) -> Vec<&Path> {
        let mut paths = vec![self.path.as_path()];
        if let Kind::Safetensors(checkpoint) = &self.kind {
            paths.extend(checkpoint.files.iter().map(|shard| &**shard));
        }
        paths
    }

    /// About the size of a tensor, for showing progress.
    pub fn bytes(&self, name: Option<&str>) -> u64 {
        match &self.kind {
            Kind::Npy(file) => file.metadata().ok().map(|metadata| metadata.len()),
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
    fn open(path: &Path) -> Result<Self> {
        let mut file = open_regular(path)?;
        match Format::of(&mut file)? {
            Format::Npy => Ok(Self::Npy(file)),
            Format::Npz => Npz::open(file).map(Self::Npz),
            Format::Safetensors => Safetensors::open(path, file).map(Self::Safetensors),
            Format::Index => index::open(path, file).map(Self::Safetensors),
        }
    }
}

#[derive(PartialEq)]
enum Format {
    Npy,
    Npz,
    Safetensors,
    Index,
}

impl Format {
    /// The first bytes decide, since names are often wrong.
    fn of(file: &mut File) -> Result<Self> {
        let mut start = Vec::new();
        Read::take(&*file, 32).read_to_end(&mut start)?;
        file.rewind()?;
        let text = start.strip_prefix(index::BYTE_ORDER_MARK).unwrap_or(&start);
        // The length that starts a safetensors file may have a brace too, but ends in zeros.
        let is_json = text.trim_ascii_start().starts_with(b"{") && !start.contains(&0);
        match &start[..] {
            [] => bail!("the file is empty"),
            _ if start.starts_with(npy::MAGIC) => Ok(Self::Npy),
            _ if is_json => Ok(Self::Index),
            [_, _, _, _, _, _, _, _, b'{', ..] => Ok(Self::Safetensors),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Ok(Self::Npz),
            _ if start.starts_with(b"version https://git-lfs") => {
                bail!("only a Git LFS pointer; run `git lfs pull`")
            }
            _ => bail!("not a .npy, .npz or .safetensors file"),
        }
    }
}

/// Opening a pipe could wait for ever.
fn open_regular(path: &Path) -> Result<File> {
    ensure!(fs::metadata(path)?.is_file(), "not a regular file");
    Ok(File::open(path)?)
}

fn check_size(claimed: u128, held: u64) -> Result<()> {
    ensure!(
        claimed == held.into(),
        "the header claims {claimed} bytes of data, but the file holds {held}"
    );
    Ok(())
}
