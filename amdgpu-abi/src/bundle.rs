use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::cursor::Cursor;
use crate::{Error, Target, compressed};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// An entry's offset, size and id length.
const ENTRY_HEADER_BYTES: usize = 24;
/// Enough for any ELF structure, so that an entry of an aligned bundle can be loaded in place.
const ENTRY_ALIGNMENT: usize = 16;

/// Clang's offload bundle: code objects for several targets in one file.
///
/// `hipcc --genco` writes these. Bundles compressed with zstd or zlib are read too.
#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    entries: Vec<Entry<'a>>,
}

/// One member of a [`Bundle`].
#[derive(Clone)]
pub struct Entry<'a> {
    id: String,
    storage: Storage<'a>,
    range: Range<usize>,
}

#[derive(Clone)]
enum Storage<'a> {
    Borrowed(&'a [u8]),
    Decompressed(Arc<Vec<u8>>),
}

impl Storage<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Decompressed(bytes) => bytes,
        }
    }
}

impl<'a> Bundle<'a> {
    /// The id of the entry that [`source`](Self::source) returns.
    pub const SOURCE_ID: &'static str = "source-hip";

    /// Whether `bytes` start as a bundle does, plain or compressed.
    pub fn is_bundle(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC) || bytes.starts_with(compressed::MAGIC)
    }

    /// Reads a bundle's table of entries. It does not look inside them.
    ///
    /// # Errors
    /// The bytes are some other kind of file, cut short or damaged; or they are compressed and
    /// would grow by more than 16 MiB and a factor of 1024.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let storage = if bytes.starts_with(compressed::MAGIC) {
            Storage::Decompressed(Arc::new(compressed::expand(bytes).map_err(Error::Bundle)?))
        } else {
            Storage::Borrowed(bytes)
        };
        let entries = read_entries(&storage).map_err(Error::Bundle)?;
        Ok(Self { entries })
    }

    /// Every entry in the file's order, with the empty one that clang adds for the host.
    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    /// The self-contained HIP source that the bundle may carry, for devices that no entry fits.
    pub fn source(&self) -> Option<&str> {
        let entry = self
            .entries
            .iter()
            .find(|entry| entry.id == Self::SOURCE_ID)?;
        str::from_utf8(entry.bytes()).ok()
    }

    /// Writes a plain bundle from pairs of id and contents.
    ///
    /// A code object's id is `hipv4-amdgcn-amd-amdhsa--` followed by its target.
    pub fn write(entries: &[(&str, &[u8])]) -> Vec<u8> {
        let mut bundle = MAGIC.to_vec();
        bundle.extend((entries.len() as u64).to_le_bytes());
        let table: usize = entries
            .iter()
            .map(|(id, _)| ENTRY_HEADER_BYTES + id.len())
            .sum();
        let mut end = bundle.len() + table;
        for (id, contents) in entries {
            let offset = end.next_multiple_of(ENTRY_ALIGNMENT);
            for field in [offset, contents.len(), id.len()] {
                bundle.extend((field as u64).to_le_bytes());
            }
            bundle.extend(id.as_bytes());
            end = offset + contents.len();
        }
        for (_, contents) in entries {
            bundle.resize(bundle.len().next_multiple_of(ENTRY_ALIGNMENT), 0);
            bundle.extend(*contents);
        }
        bundle
    }
}

fn read_entries<'a>(storage: &Storage<'a>) -> Result<Vec<Entry<'a>>, String> {
    let bytes = storage.bytes();
    let mut table = Cursor(
        bytes
            .strip_prefix(MAGIC)
            .ok_or("it lacks a bundle's signature")?,
    );
    let mut entries = Vec::new();
    let mut unclaimed = bytes.len() as u64;
    for index in 0..table.integer(8, "its header")? {
        let offset = table.integer(8, "its table of entries")?;
        let size = table.integer(8, "its table of entries")?;
        let id_length = table.integer(8, "its table of entries")?;
        let id = str::from_utf8(table.bytes(id_length, "an entry's id")?)
            .ok()
            .filter(|id| !id.is_empty())
            .ok_or_else(|| format!("entry {index} has no readable id"))?;
        let end = offset
            .checked_add(size)
            .filter(|&end| end <= bytes.len() as u64)
            .ok_or_else(|| format!("entry {index} reaches past the end"))?;
        // Callers read every entry, so shared bytes would multiply their work.
        unclaimed = unclaimed.checked_sub(size).ok_or("its entries overlap")?;
        entries.push(Entry {
            id: id.to_owned(),
            storage: storage.clone(),
            range: offset as usize..end as usize,
        });
    }
    Ok(entries)
}

impl Entry<'_> {
    /// The kind, triple and target, such as `hipv4-amdgcn-amd-amdhsa--gfx942`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The target in the id, or `None` if the entry is not for an AMD GPU.
    pub fn target(&self) -> Option<Target> {
        let (_kind, target) = self.id.split_once('-')?;
        target.parse().ok()
    }

    /// The contents, decompressed.
    pub fn bytes(&self) -> &[u8] {
        &self.storage.bytes()[self.range.clone()]
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("id", &self.id)
            .field("range", &self.range)
            .finish()
    }
}
