use std::fmt;

use hip_discovery as discovery;

/// Why a ROCm library could not be loaded. Its text names the piece and the places tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    kind: LoadErrorKind,
    message: String,
}

/// The class of a [`LoadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LoadErrorKind {
    /// There is no sign of ROCm on this machine.
    NotFound,
    /// `ROCM_PATH` or `HIP_PATH` names a place that holds no install.
    BadPath,
    /// There is an install, but it lacks a library.
    Incomplete,
    /// A library is there, but it is damaged or the system cannot load it.
    Unloadable,
    /// The runtime's ABI is not the one that the bindings describe.
    VersionMismatch,
    /// The program is statically linked, so it can load no shared library.
    StaticProgram,
}

impl LoadError {
    #[doc(hidden)]
    pub fn __new(kind: LoadErrorKind, message: String) -> Self {
        Self { kind, message }
    }

    /// The class of the error.
    pub fn kind(&self) -> LoadErrorKind {
        self.kind
    }

    /// What to do about it, in a sentence.
    pub fn remedy(&self) -> &'static str {
        match self.kind {
            LoadErrorKind::NotFound => {
                "Install ROCm's HIP runtime, or set ROCM_PATH to the root of an install."
            }
            LoadErrorKind::BadPath => {
                "Set the variable to the folder that holds ROCm's lib and include folders, or unset it."
            }
            LoadErrorKind::Incomplete => "Install the package that provides the missing library.",
            LoadErrorKind::Unloadable => {
                "Reinstall the package of the file named. `ldd` on it shows what else it needs."
            }
            LoadErrorKind::StaticProgram => {
                "Build for a -gnu target, without `-C target-feature=+crt-static`."
            }
            LoadErrorKind::VersionMismatch => {
                "Rebuild with this runtime's headers and libclang, or set ROCM_PATH to a matching runtime."
            }
        }
    }
}

#[doc(hidden)]
impl From<discovery::Error> for LoadError {
    fn from(error: discovery::Error) -> Self {
        let kind = match error {
            discovery::Error::NotFound { .. } => LoadErrorKind::NotFound,
            discovery::Error::BadPath { .. } => LoadErrorKind::BadPath,
            discovery::Error::Missing { .. } => LoadErrorKind::Incomplete,
            _ => LoadErrorKind::Unloadable,
        };
        Self::__new(kind, error.to_string())
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for LoadError {}
