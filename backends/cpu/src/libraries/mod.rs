//! Stand-ins for ROCm's libraries, for the calls that hip-libs makes.

#[cfg(feature = "blas")]
mod blas;
#[cfg(feature = "collectives")]
mod collectives;
#[cfg(any(feature = "blas", feature = "fft"))]
mod element;
#[cfg(feature = "fft")]
mod fft;
#[cfg(any(feature = "blas", feature = "collectives", feature = "fft"))]
mod memory;

use hip_sys::backend::Replacement;

pub(crate) static ALL: &[&Replacement] = &[
    #[cfg(feature = "blas")]
    &blas::REPLACEMENT,
    #[cfg(feature = "collectives")]
    &collectives::REPLACEMENT,
    #[cfg(feature = "fft")]
    &fft::REPLACEMENT,
];
