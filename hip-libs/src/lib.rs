#![cfg_attr(feature = "blas", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "blas"),
    doc = "ROCm's libraries, safe. Each has a feature."
)]

#[cfg(feature = "blas")]
pub mod blas;
#[cfg(any(
    feature = "blas",
    feature = "collectives",
    feature = "fft",
    feature = "rand"
))]
mod captures;
#[cfg(feature = "collectives")]
pub mod collectives;
#[cfg_attr(not(all(feature = "blas", feature = "collectives")), allow(unused))]
mod error;
#[cfg(feature = "fft")]
pub mod fft;
#[cfg(any(feature = "blas", feature = "fft", feature = "rand"))]
mod handle;
#[cfg(any(
    feature = "blas",
    feature = "collectives",
    feature = "fft",
    feature = "rand"
))]
mod locking;
#[cfg(feature = "markers")]
pub mod markers;
#[cfg(feature = "rand")]
pub mod rand;

pub use error::{Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use hip_safe;
#[cfg(feature = "linear")]
pub use hipblaslt_sys;
#[cfg(feature = "fft")]
pub use hipfft_sys;
pub use num_complex::Complex;
#[cfg(feature = "collectives")]
pub use rccl_sys;
#[cfg(feature = "blas")]
pub use rocblas_sys;
#[cfg(feature = "rand")]
pub use rocrand_sys;
#[cfg(feature = "markers")]
pub use roctx_sys;
