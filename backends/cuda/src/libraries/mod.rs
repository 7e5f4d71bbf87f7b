//! NVIDIA's libraries in the place of ROCm's, for the calls that hip-libs makes.

#[cfg(feature = "blas")]
mod blas;
#[cfg(feature = "collectives")]
mod collectives;
#[cfg(feature = "fft")]
mod fft;
#[cfg(any(
    feature = "blas",
    feature = "collectives",
    feature = "fft",
    feature = "markers",
    feature = "rand"
))]
mod lazy;
#[cfg(feature = "linear")]
mod linear;
#[cfg(feature = "markers")]
mod markers;
#[cfg(feature = "rand")]
mod rand;

use hip_sys::backend::Replacement;

pub(crate) static ALL: &[&Replacement] = &[
    #[cfg(feature = "blas")]
    &blas::REPLACEMENT,
    #[cfg(feature = "collectives")]
    &collectives::REPLACEMENT,
    #[cfg(feature = "fft")]
    &fft::REPLACEMENT,
    #[cfg(feature = "linear")]
    &linear::REPLACEMENT,
    #[cfg(feature = "markers")]
    &markers::REPLACEMENT,
    #[cfg(feature = "rand")]
    &rand::REPLACEMENT,
];
