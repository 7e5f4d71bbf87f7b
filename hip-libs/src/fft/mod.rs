//! Fourier transforms, through hipFFT: [`Fft`] for complex signals and [`RealFft`] for real ones.
//!
//! A signal is dense and row-major, with 1 to 3 lengths, and the signals of a batch follow each other.
//! As in FFTW, neither direction is scaled: a forward and an inverse transform multiply a signal by
//! the product of its lengths. Transforms queue their work and can be captured. Planning is slow,
//! so keep a plan. It waits up to 10 s for a moment when no stream of the process captures.

mod complex;
mod plan;
mod real;

use bytemuck::Pod;
use hipfft_sys::hipfftType;

pub use self::complex::Fft;
pub use self::real::RealFft;

/// The precision of a transform: `f32` or `f64`.
pub trait Precision: Pod + sealed::Kinds {}

impl Precision for f32 {}
impl Precision for f64 {}

mod sealed {
    use super::hipfftType;

    pub trait Kinds {
        const COMPLEX: hipfftType;
        const FROM_REAL: hipfftType;
        const TO_REAL: hipfftType;
    }

    impl Kinds for f32 {
        const COMPLEX: hipfftType = hipfftType::HIPFFT_C2C;
        const FROM_REAL: hipfftType = hipfftType::HIPFFT_R2C;
        const TO_REAL: hipfftType = hipfftType::HIPFFT_C2R;
    }

    impl Kinds for f64 {
        const COMPLEX: hipfftType = hipfftType::HIPFFT_Z2Z;
        const FROM_REAL: hipfftType = hipfftType::HIPFFT_D2Z;
        const TO_REAL: hipfftType = hipfftType::HIPFFT_Z2D;
    }
}
