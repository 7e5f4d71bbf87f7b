//! What goes into a compiler, and what comes out.

use std::ffi::CString;
use std::io;
use std::path::{Path, PathBuf};

use crate::Deadline;

/// A compiler for one target.
pub trait Toolchain {
    /// The caller's own error.
    type Error: From<Error>;

    /// Runs the compiler once. A source that it refuses is an [`Output`] with a failure, and no error.
    fn compile(&self, program: Program, deadline: Deadline) -> Result<Output, Self::Error>;

    /// Text that changes whenever the same input and files could compile differently.
    fn identity(&self) -> String;

    /// The folder with ROCm's headers, if this is AMD's compiler and it has them.
    fn include_dir(&self) -> Option<&Path>;

    /// Whether this is a clang for AMD's GPUs whose log has all that it prints, and so can have its IR.
    fn can_dump_ir(&self) -> bool;

    /// Whether it compiles a source that also has code for the host, and so with the host's library.
    fn takes_host_code(&self) -> bool {
        false
    }

    /// Whether it compiles for NVIDIA's GPUs, and so has the CUDA dialect built in.
    fn has_cuda(&self) -> bool {
        false
    }

    /// The options that the compiler has from elsewhere than the request.
    fn implicit_options(&self) -> Vec<String> {
        Vec::new()
    }

    /// Headers for which an empty file stands in, as all that they declare is built in.
    fn built_in_headers(&self) -> &[&str] {
        &[]
    }
}

/// Everything that a compiler is given.
pub struct Program {
    /// The main file's text.
    pub source: CString,
    /// The name and text of each header in memory. They are searched first.
    pub headers: Vec<(CString, CString)>,
    /// In clang's spelling.
    pub options: Vec<CString>,
    /// The C++ names whose symbols are wanted.
    pub name_expressions: Vec<CString>,
    /// Whether the result is still to be linked.
    pub relocatable: bool,
    /// Whether the source needs the host's C++ library, where there is one.
    pub wants_host_library: bool,
}

/// What a compiler answered.
#[derive(Default)]
pub struct Output {
    /// What failed, in a few words.
    pub failure: Option<String>,
    /// The compiler's messages.
    pub log: String,
    /// The code, or the bitcode.
    pub binary: Vec<u8>,
    /// One symbol for each name expression.
    pub symbols: Vec<String>,
    /// The files that it read, if the compiler tells.
    pub files: Vec<PathBuf>,
}

impl Output {
    /// Turns a failure into an error.
    pub fn checked(self) -> Result<Self, Error> {
        match self.failure {
            None => Ok(self),
            Some(cause) => Err(Error::Compile {
                cause,
                log: self.log,
            }),
        }
    }
}

/// Why there is no code. Each caller turns it into an error of its own.
#[derive(Debug)]
pub enum Error {
    /// The request is wrong.
    Input(String),
    /// The machine failed, or the deadline passed.
    Io(io::Error),
    /// The compiler refused the source or an option.
    Compile {
        /// What failed, in a few words.
        cause: String,
        /// The compiler's messages.
        log: String,
    },
}
