//! What goes into hiprtc, and what comes out.

use std::ffi::CString;
use std::path::PathBuf;

use super::reads::Reads;
use crate::{Error, ErrorKind, Result};

/// Everything that hiprtc is given.
pub(super) struct Program {
    pub(super) source: CString,
    pub(super) headers: Vec<(CString, CString)>,
    pub(super) options: Vec<CString>,
    pub(super) name_expressions: Vec<CString>,
    pub(super) relocatable: bool,
}

/// What hiprtc answered.
#[derive(Default)]
pub(super) struct Output {
    /// The call that failed and its status; empty on success.
    pub(super) failure: String,
    pub(super) log: String,
    pub(super) binary: Vec<u8>,
    /// One symbol for each name expression.
    pub(super) symbols: Vec<String>,
    /// What the outcome depends on in the file system, if that is known.
    pub(super) reads: Option<Reads>,
    /// The files that the compiler read, as far as they are known.
    pub(super) files: Vec<PathBuf>,
}

impl Output {
    /// Collects what `calls` produces, and its failure if it has one.
    pub(super) fn of(calls: impl FnOnce(&mut Self) -> Result<(), String>) -> Self {
        let mut output = Self::default();
        output.failure = calls(&mut output).err().unwrap_or_default();
        output
    }

    pub(super) fn checked(self) -> Result<Self> {
        if self.failure.is_empty() {
            return Ok(self);
        }
        Err(Error::new(ErrorKind::Compile, &self.failure).with_log(&self.log))
    }
}
