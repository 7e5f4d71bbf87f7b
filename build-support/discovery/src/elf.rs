//! What a shared library's dynamic section says, read without loading it.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const ELF64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
const HEADER_SIZE: usize = 64;
const SEGMENT_HEADER_SIZE: usize = 56;
const PT_LOAD: u64 = 1;
const PT_DYNAMIC: u64 = 2;
const DT_NULL: u64 = 0;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;
const DT_SONAME: u64 = 14;

/// Checks `library` and the libraries beside it that it needs, and returns the latter.
///
/// The dynamic loader would map a truncated file and die of SIGBUS.
pub fn check_intact(library: &Path) -> Result<Vec<PathBuf>, String> {
    let mut files = vec![library.to_owned()];
    let mut next = 0;
    while let Some(file) = files.get(next) {
        let needed = names(file, DT_NEEDED).map_err(|error| match next {
            0 => error.to_string(),
            _ => format!("it needs {}: {error}", file.display()),
        })?;
        for sibling in needed.iter().map(|name| library.with_file_name(name)) {
            if sibling.is_file() && !files.contains(&sibling) {
                files.push(sibling);
            }
        }
        next += 1;
    }
    Ok(files.split_off(1))
}

/// The name that the library gives itself, such as `libamdhip64.so.6`.
pub(super) fn soname(library: &Path) -> Option<PathBuf> {
    names(library, DT_SONAME).ok()?.pop()
}

struct Segment {
    kind: u64,
    offset: u64,
    address: u64,
    size: u64,
}

/// The names that the entries with this `tag` hold, if all that `path` maps lies within the file.
fn names(path: &Path, tag: u64) -> io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let truncated = || io::Error::other(format!("the file is truncated at {length} bytes"));
    let read = |offset: u64, size: usize| {
        let mut bytes = vec![0; size];
        file.read_exact_at(&mut bytes, offset)
            .map(|()| bytes)
            .map_err(|_| truncated())
    };

    let header = read(0, HEADER_SIZE)?;
    if !header.starts_with(ELF64_LITTLE_ENDIAN) {
        // The loader refuses these by itself, in better words.
        return Ok(Vec::new());
    }
    let table = read(
        number(&header[32..40]),
        number(&header[56..58]) as usize * SEGMENT_HEADER_SIZE,
    )?;
    let segments: Vec<_> = table
        .chunks_exact(SEGMENT_HEADER_SIZE)
        .map(|entry| Segment {
            kind: number(&entry[0..4]),
            offset: number(&entry[8..16]),
            address: number(&entry[16..24]),
            size: number(&entry[32..40]),
        })
        .collect();
    if segments
        .iter()
        .any(|segment| segment.offset.saturating_add(segment.size) > length)
    {
        return Err(truncated());
    }

    let Some(dynamic) = segments.iter().find(|segment| segment.kind == PT_DYNAMIC) else {
        return Ok(Vec::new());
    };
    let entries = read(dynamic.offset, dynamic.size as usize)?;
    let values = |tag| {
        let entries = entries
            .chunks_exact(16)
            .map(|entry| (number(&entry[..8]), number(&entry[8..])));
        entries
            .take_while(|entry| entry.0 != DT_NULL)
            .filter(move |entry| entry.0 == tag)
            .map(|entry| entry.1)
    };
    // An interrupted copy can leave a file of full length with zeros in place of its end.
    let strings = values(DT_STRTAB)
        .next()
        .and_then(|address| file_offset(&segments, address));
    let strings = strings.ok_or_else(|| io::Error::other("its dynamic section is corrupt"))?;
    values(tag)
        .map(|name| {
            let mut bytes = [0; 256];
            file.read_at(&mut bytes[..255], strings.saturating_add(name))?;
            Ok(OsStr::from_bytes(
                CStr::from_bytes_until_nul(&bytes)
                    .unwrap_or_default()
                    .to_bytes(),
            )
            .into())
        })
        .collect()
}

fn file_offset(segments: &[Segment], address: u64) -> Option<u64> {
    segments
        .iter()
        .filter(|segment| segment.kind == PT_LOAD)
        .find_map(|segment| {
            let within = address
                .checked_sub(segment.address)
                .filter(|within| *within < segment.size)?;
            Some(segment.offset + within)
        })
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian
        .iter()
        .rev()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}
