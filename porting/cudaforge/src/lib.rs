#![doc = include_str!("../README.md")]

mod builder;
mod entry_points;
mod library;
mod modules;
mod targets;

use std::path::Path;
use std::{fmt, io};

pub use builder::KernelBuilder;
pub use modules::PtxOutput;

/// The result of a build.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a build failed. `Debug` prints the same text as `Display`, so that a build script shows it line by line.
pub struct Error(String);

impl Error {
    fn of(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }

    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self(format!("{}: {cause}", path.display()))
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::of(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// A compute capability.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuArch {
    /// 89 for 8.9.
    pub base: usize,
}

impl GpuArch {
    /// 89 for 8.9.
    pub fn base(&self) -> usize {
        self.base
    }
}

/// The compute capability that the stand-in for cudarc reports for every device.
pub fn detect_compute_cap() -> Result<GpuArch> {
    let base = hip_compile::cuda::ARCH as usize / 10;
    Ok(GpuArch { base })
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
