use std::fmt;
use std::path::{Path, PathBuf};

/// Why no usable install was found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No variable names an install and none of the usual places holds one.
    #[non_exhaustive]
    NotFound {
        /// The places searched, in order.
        tried: Vec<PathBuf>,
    },
    /// A variable names a place that holds no install.
    #[non_exhaustive]
    BadPath {
        /// `ROCM_PATH` or `HIP_PATH`.
        variable: &'static str,
        /// Its value.
        path: PathBuf,
        /// The places searched below it. Empty if it is not a folder.
        tried: Vec<PathBuf>,
    },
    /// An install lacks a piece.
    #[non_exhaustive]
    Missing {
        /// What is missing.
        piece: String,
        /// The places searched, in order.
        tried: Vec<PathBuf>,
    },
    /// A file of the install cannot be used.
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
}

impl Error {
    #[doc(hidden)]
    pub fn damaged(path: &Path, reason: impl ToString) -> Self {
        Self::Damaged {
            path: path.to_owned(),
            reason: reason.to_string(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tried = match self {
            Self::NotFound { tried } => {
                f.write_str("no ROCm install was found (set ROCM_PATH to name one)")?;
                tried
            }
            Self::BadPath {
                variable,
                path,
                tried,
            } => {
                let fault = if tried.is_empty() {
                    "is not a folder"
                } else {
                    "holds neither the HIP runtime (libamdhip64) nor its headers"
                };
                write!(f, "{variable} names {}, which {fault}", path.display())?;
                tried
            }
            Self::Missing { piece, tried } => {
                write!(f, "the ROCm install lacks {piece}")?;
                tried
            }
            Self::Damaged { path, reason } => {
                return write!(f, "{} is damaged: {reason}", path.display());
            }
        };
        for (index, path) in tried.iter().enumerate() {
            let lead = if index == 0 { "; tried " } else { ", " };
            write!(f, "{lead}{}", path.display())?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
