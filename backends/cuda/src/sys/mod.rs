//! The parts of NVIDIA's C interfaces that the back end uses.
#![allow(non_camel_case_types)]

pub(crate) mod codes;
#[cfg(feature = "blas")]
pub(crate) mod cublas;
#[cfg(feature = "linear")]
pub(crate) mod cublas_lt;
pub(crate) mod cuda;
#[cfg(feature = "fft")]
pub(crate) mod cufft;
#[cfg(feature = "rand")]
pub(crate) mod curand;
mod declare;
#[cfg(test)]
mod header_check;
pub(crate) mod nvrtc;
#[cfg(test)]
mod spelling;
