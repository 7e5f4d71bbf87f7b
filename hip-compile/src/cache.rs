//! Compiled kernels on disk.
//!
//! An entry is its key and a checksum, then the contents: the latest results for that key,
//! each with the files that it came from. It appears by a rename, so readers in other processes see
//! all of it or none. Every failure here only costs a compilation.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use amdgpu_abi::Envelope;
use blake3::Hash;
use etcetera::BaseStrategy;

use crate::reads::{self, Reads};
use crate::{Compiled, output_file, records};

const ENTRY_SUFFIX: &str = ".hip-kernel";
/// Results for other states of the same source's headers, as on other branches.
const RESULTS_IN_AN_ENTRY: usize = 4;
const SEAL_BYTES: usize = blake3::OUT_LEN + size_of::<u32>();

/// It guards against damage alone. A cryptographic hash would slow every hit.
fn seal(key: &Hash, contents: &[u8]) -> Vec<u8> {
    [
        &key.as_bytes()[..],
        &crc32fast::hash(contents).to_le_bytes(),
    ]
    .concat()
}

/// Where compiled kernels are kept between runs, and how much room they get.
///
/// A result is used again only for the same source, options, target and compiler, and while every
/// path that the compiler tried still leads to the same contents, or still to nothing. A source that
/// uses `__DATE__` or `__TIME__` is not cached. Nor is one whose includes cannot be told without
/// compiling it, such as `#include MACRO`.
///
/// Entries are code that will be run, so do not share the folder with users you do not trust.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

/// The folder in `HIP_KERNEL_CACHE`, else `hip-rs/kernels` in the user's cache folder.
/// The values `off`, `0`, `false` and `no` turn the cache off.
impl Default for Cache {
    fn default() -> Self {
        let folder = match env::var_os("HIP_KERNEL_CACHE").filter(|value| !value.is_empty()) {
            Some(value)
                if ["off", "0", "false", "no"]
                    .iter()
                    .any(|off| value.eq_ignore_ascii_case(off)) =>
            {
                None
            }
            Some(folder) => Some(folder.into()),
            None => (etcetera::choose_base_strategy().ok())
                .map(|user| user.cache_dir().join("hip-rs/kernels")),
        };
        Self {
            folder,
            ..Self::off()
        }
    }
}

impl Cache {
    /// A cache in `folder`, which is created when needed.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: Some(folder.into()),
            ..Self::off()
        }
    }

    /// No cache.
    pub fn off() -> Self {
        Self {
            folder: None,
            max_bytes: 256 << 20,
        }
    }

    /// Sets the size above which the entries used longest ago are removed. The default is 256 MiB.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.folder.is_some()
    }

    fn path(&self, key: &Hash) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{key}{ENTRY_SUFFIX}")))
    }

    /// The result under `key` whose files are as they were.
    pub(crate) fn find(&self, key: &Hash) -> Option<Compiled> {
        records::iter(&self.get(key)?).find_map(|(_, result)| {
            let mut parts = records::iter(result).map(|(_, bytes)| bytes);
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            let reads = parts.next().filter(|reads| reads::still_hold(reads))?;
            Some(Compiled {
                log: text(parts.next()?),
                binary: parts.next()?.to_vec(),
                unlinked_kernels: Envelope::parse(parts.next()?).ok()?.kernels().to_vec(),
                symbols: parts.map(text).collect(),
                files: reads::files(reads),
                from_cache: true,
            })
        })
    }

    pub(crate) fn keep(&self, key: &Hash, reads: &Reads, output: &Compiled) -> Option<()> {
        // A header saved during the compilation would put the wrong code in the entry.
        let reads = Some(reads.encode())
            .filter(|encoded| !reads.is_unreliable && reads::still_hold(encoded))?;
        let kernels = Envelope::write("", &output.unlinked_kernels, &[]);
        let (mut result, mut entry) = (Vec::new(), Vec::new());
        let symbols = output.symbols.iter().map(String::as_bytes);
        for part in [&reads, output.log.as_bytes(), &output.binary, &kernels]
            .into_iter()
            .chain(symbols)
        {
            records::push(&mut result, b'p', part);
        }
        let earlier = self.get(key).unwrap_or_default();
        let earlier = records::iter(&earlier)
            .map(|(_, other)| other)
            .filter(|other| *other != result);
        for result in [&result[..]]
            .into_iter()
            .chain(earlier)
            .take(RESULTS_IN_AN_ENTRY)
        {
            records::push(&mut entry, b'r', result);
        }
        self.put(key, &entry)
    }

    fn get(&self, key: &Hash) -> Option<Vec<u8>> {
        let (mut file, mut entry) = (fs::File::open(self.path(key)?).ok()?, Vec::new());
        let length = file.metadata().ok()?.len();
        entry.try_reserve_exact(length.try_into().ok()?).ok()?;
        (&mut file).take(length).read_to_end(&mut entry).ok()?;
        let (found, contents) = entry.split_at_checked(SEAL_BYTES)?;
        if found != seal(key, contents) {
            return None;
        }
        let _ = file.set_modified(SystemTime::now());
        entry.drain(..SEAL_BYTES);
        Some(entry)
    }

    fn put(&self, key: &Hash, contents: &[u8]) -> Option<()> {
        let folder = self.folder.as_ref()?;
        fs::create_dir_all(folder).ok()?;
        let mut partial = output_file::partial_in(folder).ok()?;
        partial.write_all(&seal(key, contents)).ok()?;
        partial.write_all(contents).ok()?;
        partial.persist(self.path(key)?).ok()?;
        self.trim(folder)
    }

    /// Removes old entries and what killed processes left half written, but no one else's files.
    fn trim(&self, folder: &Path) -> Option<()> {
        let mut entries = Vec::new();
        for file in fs::read_dir(folder).ok()?.flatten() {
            let Ok((len, used)) = file
                .metadata()
                .and_then(|found| Ok((found.len(), found.modified()?)))
            else {
                continue;
            };
            let name = file.file_name().to_string_lossy().into_owned();
            if name.ends_with(ENTRY_SUFFIX) {
                entries.push((used, len, file.path()));
            } else if name.ends_with(output_file::PARTIAL_SUFFIX)
                && used
                    .elapsed()
                    .is_ok_and(|age| age > Duration::from_secs(3600))
            {
                let _ = fs::remove_file(file.path());
            }
        }
        entries.sort();
        let mut kept = 0;
        for (_, len, path) in entries.into_iter().rev() {
            kept += len;
            if kept > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::at(folder.path()), blake3::hash(b"key"));
        cache.put(&key, b"contents").unwrap();
        assert_eq!(cache.get(&key).unwrap(), b"contents");

        let path = cache.path(&key).unwrap();
        let whole = fs::read(&path).unwrap();
        for index in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[index] ^= 1;
            for damaged in [&flipped, &whole[..index]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.get(&key), None);
            }
        }
        let other = blake3::hash(b"other");
        fs::write(cache.path(&other).unwrap(), whole).unwrap();
        assert_eq!(cache.get(&other), None);
    }

    #[test]
    fn the_entry_used_longest_ago_goes_first_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path()).max_bytes(2500);
        let bystander = folder.path().join("notes.txt");
        fs::write(&bystander, [0; 9000]).unwrap();
        let [first, second, third] = [b"1", b"2", b"3"].map(|name| blake3::hash(name));
        for (key, seconds) in [(&first, 100), (&second, 200)] {
            cache.put(key, &[0; 1000]).unwrap();
            let entry = fs::File::open(cache.path(key).unwrap()).unwrap();
            entry
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                .unwrap();
        }
        cache.get(&first).unwrap();
        cache.put(&third, &[0; 1000]).unwrap();

        assert_eq!(
            [first, second, third].map(|key| cache.get(&key).is_some()),
            [true, false, true]
        );
        assert!(bystander.exists());
    }
}
