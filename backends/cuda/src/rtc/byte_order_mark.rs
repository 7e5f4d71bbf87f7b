//! Editors on Windows may start a file with a byte order mark. Clang skips it and NVRTC does not.

use std::ffi::CString;
use std::path::PathBuf;

use hip_compile::{Header, Includes};

use super::c_string;
use super::nvrtc::File;

const MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn strip(text: &[u8]) -> CString {
    c_string(text.strip_prefix(MARK).unwrap_or(text))
}

/// A header on disk that has a mark.
pub(super) struct Marked {
    /// A copy without the mark, under the name that finds it through an include folder.
    pub copy: File,
    /// Where the headers that it includes may be.
    pub folder: PathBuf,
}

/// Those that a source and its headers in memory may include.
pub(super) fn marked_headers(
    source: &File,
    headers: &[File],
    include_dirs: &[String],
) -> Vec<Marked> {
    let texts = headers
        .iter()
        .chain([source])
        .map(|file| file.text.as_bytes());
    let options: Vec<_> = include_dirs
        .iter()
        .map(|folder| format!("-I{folder}"))
        .collect();
    let marked = |header: &Header| {
        let text = CString::new(header.text.strip_prefix(MARK)?).ok()?;
        let name = include_dirs
            .iter()
            .find_map(|folder| header.path.strip_prefix(folder).ok())?;
        let (name, folder) = (c_string(name.to_str()?), header.path.parent()?.to_owned());
        Some(Marked {
            copy: File { name, text },
            folder,
        })
    };
    let found = Includes::find(texts, &options).unwrap_or_default();
    found.headers.iter().filter_map(marked).collect()
}
