use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::cursor::Cursor;
use crate::{Error, Target, compressed, host_file};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// An entry's offset, size and id length.
const ENTRY_HEADER_BYTES: usize = 24;
/// Enough for any ELF structure, so that an entry of an aligned bundle can be loaded in place.
const ENTRY_ALIGNMENT: usize = 16;

/// Clang's offload bundle: code objects for several targets in one file.
///
/// `hipcc --genco` writes these. Bundles compressed with zstd or zlib are read too. So is a fat
/// binary, which has one bundle for each source file: alone, or inside an ELF program, a
/// shared library or a static one.
#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    entries: Vec<Entry<'a>>,
}

/// One member of a [`Bundle`].
#[derive(Clone)]
pub struct Entry<'a> {
    id: String,
    unit: usize,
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

    /// Whether `bytes` are an ELF program, library or object file for the host, or a static
    /// library, in which [`parse`](Self::parse) looks for fat binaries.
    pub fn is_host_file(bytes: &[u8]) -> bool {
        host_file::is_host_file(bytes)
    }

    /// Reads the table of entries of each bundle in `bytes`. It does not look inside them.
    ///
    /// # Errors
    /// The bytes are some other kind of file, cut short or damaged; or they are compressed and
    /// would grow by more than 16 MiB and a factor of 1024.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read(bytes).map_err(Error::Bundle)
    }

    fn read(bytes: &'a [u8]) -> Result<Self, String> {
        let fat_binaries = if Self::is_host_file(bytes) {
            host_file::fat_binaries(bytes)?
        } else {
            vec![bytes]
        };
        let mut budget = compressed::budget(bytes);
        let (mut entries, mut unit) = (Vec::new(), 0);
        for fat_binary in fat_binaries {
            let mut next = Some(fat_binary);
            while let Some(bundle) = next {
                let located = |reason| match unit {
                    0 => reason,
                    _ => format!("in bundle {}, {reason}", unit + 1),
                };
                let rest = read_unit(bundle, unit, &mut budget, &mut entries).map_err(located)?;
                (next, unit) = (next_bundle(rest), unit + 1);
            }
        }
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

    /// The id of a code object's entry: `hipv4-amdgcn-amd-amdhsa--` followed by its target.
    pub fn id_for(target: impl fmt::Display) -> String {
        format!("hipv4-amdgcn-amd-amdhsa--{target}")
    }

    /// Writes a plain bundle from pairs of [id](Self::id_for) and contents.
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

/// Adds the entries of the bundle at the start of `bytes`, and returns what follows it.
fn read_unit<'a>(
    bytes: &'a [u8],
    unit: usize,
    budget: &mut u64,
    entries: &mut Vec<Entry<'a>>,
) -> Result<&'a [u8], String> {
    if !bytes.starts_with(compressed::MAGIC) {
        return Ok(&bytes[read_entries(&Storage::Borrowed(bytes), unit, entries)?..]);
    }
    let (expanded, rest) = compressed::expand(bytes, budget)?;
    read_entries(&Storage::Decompressed(Arc::new(expanded)), unit, entries)?;
    Ok(rest)
}

/// Linkers pad between bundles with zeros. Other bytes may follow the last one.
fn next_bundle(rest: &[u8]) -> Option<&[u8]> {
    let rest = &rest[rest.iter().position(|&byte| byte != 0)?..];
    let starts_one = |magic: &[u8]| rest.starts_with(magic) || magic.starts_with(rest);
    if starts_one(MAGIC) || starts_one(compressed::MAGIC) {
        return Some(rest);
    }
    // Code after a damaged signature must not be dropped. Reading on reports it.
    let holds = |signature| memchr::memmem::find(rest, signature).is_some();
    [
        MAGIC,
        b"-amd-amdhsa-",
        compressed::MAGIC,
        compressed::ZSTD_MAGIC,
    ]
    .into_iter()
    .any(holds)
    .then_some(rest)
}

/// Returns the offset at which the bundle ends.
fn read_entries<'a>(
    storage: &Storage<'a>,
    unit: usize,
    entries: &mut Vec<Entry<'a>>,
) -> Result<usize, String> {
    let bytes = storage.bytes();
    let mut table = Cursor(
        bytes
            .strip_prefix(MAGIC)
            .ok_or("it lacks a bundle's signature")?,
    );
    let (mut last_end, mut claimed) = (0, 0u64);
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
        last_end = last_end.max(end as usize);
        claimed = claimed.saturating_add(size);
        entries.push(Entry {
            id: id.to_owned(),
            unit,
            storage: storage.clone(),
            range: offset as usize..end as usize,
        });
    }
    // Callers read every entry, so shared bytes would multiply their work.
    if claimed > last_end as u64 {
        return Err("its entries overlap".into());
    }
    Ok(last_end.max(bytes.len() - table.0.len()))
}

impl Entry<'_> {
    /// The kind, triple and target, such as `hipv4-amdgcn-amd-amdhsa--gfx942`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Which of a fat binary's bundles it is in, from 0. Each has the kernels of one source file.
    pub fn unit(&self) -> usize {
        self.unit
    }

    /// Whether it holds SPIR-V, as `--offload-arch=amdgcnspirv` gives, in place of machine code.
    pub fn is_spirv(&self) -> bool {
        self.id.contains("-spirv")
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
