//! Editors on Windows may start a file with a byte order mark. Clang skips it and NVRTC does not.

use std::ffi::CString;
use std::fs;
use std::path::{Path, PathBuf};

use super::c_string;
use super::nvrtc::File;

const MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn strip(text: &[u8]) -> CString {
    c_string(text.strip_prefix(MARK).unwrap_or(text))
}

/// A header on disk that NVRTC refused for its mark.
pub(super) struct Refused {
    /// A copy without the mark, under the name that finds it through an include folder.
    pub copy: File,
    /// Where the headers that it includes may be.
    pub folder: PathBuf,
}

pub(super) fn refused_header(log: &str, include_dirs: &[String]) -> Option<Refused> {
    let (path, _) = log.lines().find_map(|line| line.split_once("(1): error"))?;
    let path = Path::new(path);
    let name = include_dirs
        .iter()
        .find_map(|dir| path.strip_prefix(dir).ok())?;
    let text = CString::new(fs::read(path).ok()?.strip_prefix(MARK)?).ok()?;
    Some(Refused {
        copy: File {
            name: c_string(name.to_str()?),
            text,
        },
        folder: path.parent()?.to_owned(),
    })
}
