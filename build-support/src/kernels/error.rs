use std::path::{Path, PathBuf};
use std::{fmt, io};

use hip_discovery as discovery;

/// Why kernels were not built.
///
/// `Debug` prints the same text as `Display`, so a build script that unwraps or returns this shows
/// the compiler's messages line by line.
#[non_exhaustive]
pub enum Error {
    /// The name, a target or the list of files is wrong.
    Setting(String),
    /// `ROCM_PATH` or `HIP_PATH` is wrong.
    Install(discovery::Error),
    /// There is no HIP compiler.
    #[non_exhaustive]
    NoCompiler {
        /// The programs that were looked for.
        tried: Vec<PathBuf>,
    },
    /// A file could not be read, written or run.
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The compiler failed.
    #[non_exhaustive]
    Compile {
        /// The compiler.
        compiler: PathBuf,
        /// The target that it was compiling for.
        target: String,
        /// Its messages, with file and line.
        log: String,
    },
}

impl Error {
    pub(super) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io {
            path: path.to_owned(),
            error,
        }
    }
}

#[doc(hidden)]
impl From<hip_compile::Error> for Error {
    /// The caller fills in the compiler and the target.
    fn from(error: hip_compile::Error) -> Self {
        match error {
            hip_compile::Error::Input(problem) => Self::Setting(problem),
            hip_compile::Error::Io(error) => Self::Setting(error.to_string()),
            hip_compile::Error::Compile { cause, log } => Self::Compile {
                compiler: PathBuf::new(),
                target: String::new(),
                log: format!("{log}({cause})"),
            },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting(problem) => f.write_str(problem),
            Self::Install(error) => write!(f, "{error}"),
            Self::NoCompiler { tried } => {
                f.write_str(
                    "no HIP compiler was found. Install ROCm's hipcc, name a compiler in HIPCXX, \
                     or build with embed_source(true). Tried:",
                )?;
                tried
                    .iter()
                    .try_for_each(|program| write!(f, "\n  {}", program.display()))
            }
            Self::Io { path, error } => write!(f, "{}: {error}", path.display()),
            Self::Compile {
                compiler,
                target,
                log,
            } => {
                write!(
                    f,
                    "{} failed for {target}:\n{}",
                    compiler.display(),
                    log.trim_end()
                )
            }
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
