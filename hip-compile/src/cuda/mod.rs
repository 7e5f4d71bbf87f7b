//! CUDA's dialect of device code.
//!
//! NVRTC has it built in. Any other toolchain speaks HIP, so HIP's names that mean something else in
//! CUDA are moved aside while its headers are read, and the headers in `include/cuda` then define them.

mod headers;
mod names;
mod options;
mod source;

use std::path::Path;

pub(crate) use headers::{FILES, headers, note_for_failure, prelude};
pub(crate) use names::{PATTERNS, renaming_option};
pub(crate) use options::Options;
pub use source::Source;

/// The value of `__CUDA_ARCH__`, unless an option such as `-arch=sm_80` sets another or the GPU is NVIDIA's.
pub const ARCH: u32 = 890;

/// Tells a toolchain that [has CUDA built in](crate::Toolchain::has_cuda) to leave HIP out.
pub const OPTION: &str = "--cuda-dialect";

/// Whether a folder has the CUDA toolkit's headers. A program for NVRTC has to name it, but the dialect brings
/// or finds its own, and so leaves such a folder out.
pub fn is_toolkit_folder(folder: &Path) -> bool {
    ["cuda_fp16.hpp", "cuda/std/limits"]
        .iter()
        .any(|name| folder.join(name).is_file())
}

/// The language of a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// HIP, as AMD's compiler takes it.
    #[default]
    Hip,
    /// CUDA, with its headers, its values, warps of 32 lanes, and the options of nvcc and NVRTC.
    Cuda,
}
