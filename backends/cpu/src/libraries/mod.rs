//! Stand-ins for ROCm's libraries, for the calls that hip-libs makes.

#[cfg(feature = "blas")]
mod blas;
#[cfg(feature = "collectives")]
mod collectives;
#[cfg(any(feature = "blas", feature = "fft"))]
mod element;
#[cfg(feature = "fft")]
mod fft;
#[cfg(feature = "linear")]
mod linear;
#[cfg(any(
    feature = "blas",
    feature = "collectives",
    feature = "fft",
    feature = "linear",
    feature = "rand"
))]
#[cfg_attr(not(feature = "blas"), allow(dead_code))]
mod memory;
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
    #[cfg(feature = "rand")]
    &rand::REPLACEMENT,
];
