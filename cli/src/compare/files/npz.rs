//! Archives that `numpy.savez` and `numpy.savez_compressed` wrote, or a zip tool.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, ensure};
use hiptensor_test_util::{DataType, TensorDescriptor};
use zip::ZipArchive;

use super::{Data, Header, RawTypes, npy};

type Archive = ZipArchive<BufReader<File>>;

pub(super) struct Npz {
    archive: Archive,
    members: BTreeMap<String, Member>,
}

struct Member {
    index: usize,
    bytes: u64,
    is_array: bool,
}

impl Npz {
    pub fn open(file: File) -> Result<Self> {
        let archive = ZipArchive::new(BufReader::new(file));
        let mut archive = archive.context("the zip archive is cut short or damaged")?;
        let mut by_path = BTreeMap::new();
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index)?;
            let (path, bytes) = (member.name()?.to_string(), member.size());
            drop(member);
            if is_clutter(&path) {
                continue;
            }
            let is_array =
                path.to_ascii_lowercase().ends_with(".npy") || may_be_array(&mut archive, index);
            let member = Member {
                index,
                bytes,
                is_array,
            };
            by_path.insert(path, member);
        }
        ensure!(
            by_path.values().any(|member| member.is_array) || archive.is_empty(),
            "a zip archive with no .npy in it; save PyTorch's tensors as .safetensors"
        );
        // As in NumPy, only `.npy` in small letters is dropped, and `x` goes before `x.npy`.
        let mut members = BTreeMap::new();
        for (path, member) in by_path {
            let short = path.strip_suffix(".npy");
            let free = short.filter(|short| !members.contains_key(*short));
            members.insert(free.unwrap_or(&path).to_owned(), member);
        }
        Ok(Self { archive, members })
    }

    /// Those of the arrays, or those of the other members.
    pub fn names(&self, of_arrays: bool) -> BTreeSet<&str> {
        (self.members.iter())
            .filter(|(_, member)| member.is_array == of_arrays)
            .map(|(name, _)| name.as_str())
            .collect()
    }

    pub fn bytes(&self, name: &str) -> Option<u64> {
        Some(self.members.get(name)?.bytes)
    }

    /// A member that is no array gives its bytes, as it does in NumPy.
    pub fn tensor(&mut self, name: &str, raw_types: RawTypes) -> Result<(Header, Data<'_>)> {
        let member = self.members.get(name).context("no such tensor")?;
        let mut reader = self.archive.by_index(member.index)?;
        let header = if member.is_array {
            npy::read_header(&mut reader, member.bytes, raw_types)?
        } else {
            let descriptor = TensorDescriptor::row_major(&[member.bytes.try_into()?])?;
            Header::new(DataType::U8.into(), descriptor)
        };
        Ok(npy::with_data(header, reader))
    }
}

/// Folders, and what macOS adds when it zips one.
fn is_clutter(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.is_empty() || name == ".DS_Store" || path.starts_with("__MACOSX/")
}

/// A member that cannot be read counts as one, so that its error is reported.
fn may_be_array(archive: &mut Archive, index: usize) -> bool {
    let Ok(member) = archive.by_index(index) else {
        return true;
    };
    let mut start = Vec::new();
    let read = member.take(npy::MAGIC.len() as u64).read_to_end(&mut start);
    read.is_err() || start == npy::MAGIC
}
