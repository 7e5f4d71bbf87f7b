//! Archives that `numpy.savez` and `numpy.savez_compressed` wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufReader;

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use super::{Data, Header, RawTypes, npy};

pub(super) struct Npz {
    archive: ZipArchive<BufReader<File>>,
    members: BTreeMap<String, Member>,
}

struct Member {
    index: usize,
    bytes: u64,
}

impl Npz {
    pub fn open(file: File) -> Result<Self> {
        let archive = ZipArchive::new(BufReader::new(file));
        let mut archive = archive.context("the zip archive is cut short or damaged")?;
        let mut members = BTreeMap::new();
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index)?;
            let path = member.name()?;
            // Zipping a folder on macOS adds a look-alike of each file.
            if let Some(name) = path
                .strip_suffix(".npy")
                .filter(|_| !path.starts_with("__MACOSX/"))
            {
                members.insert(
                    name.to_owned(),
                    Member {
                        index,
                        bytes: member.size(),
                    },
                );
            }
        }
        ensure!(
            !members.is_empty() || archive.is_empty(),
            "a zip archive with no .npy in it; save PyTorch's tensors as .safetensors"
        );
        Ok(Self { archive, members })
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.members.keys().map(String::as_str).collect()
    }

    pub fn bytes(&self, name: &str) -> Option<u64> {
        Some(self.members.get(name)?.bytes)
    }

    pub fn tensor(&mut self, name: &str, raw_types: RawTypes) -> Result<(Header, Data<'_>)> {
        let member = self.members.get(name).context("no such tensor")?;
        let mut reader = self.archive.by_index(member.index)?;
        let header = npy::read_header(&mut reader, member.bytes, raw_types)?;
        Ok((header, Data::Stream(Box::new(reader))))
    }
}
