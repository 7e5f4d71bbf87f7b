//! Norms whose squares overflow or underflow, which rocBLAS does not allow for.
//!
//! The library's result shows whether either has happened, and which. One more pass with a fixed
//! scale then gives the norm, as in Blue's algorithm.

use super::Scalar;

/// The type of a norm.
pub trait Real: Scalar + PartialOrd {
    const C_NAME: &str;
    /// From here up, 2^32 squares that underflow change the sum by less than its rounding does.
    const LEAST_TRUSTED: Self;
    const GREATEST_TRUSTED: Self;
    /// It lifts the least square into the normal range, and `DOWN` keeps 2^32 of the greatest finite.
    const UP: Self;
    const DOWN: Self;

    /// Whether a norm that was computed without scaling is right. NaN is.
    fn is_trusted(self) -> bool {
        !(self < Self::LEAST_TRUSTED || self > Self::GREATEST_TRUSTED)
    }
}

const fn two_to_the(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Real for f32 {
    const C_NAME: &str = "float";
    const LEAST_TRUSTED: Self = two_to_the(-35) as f32;
    const GREATEST_TRUSTED: Self = f32::MAX;
    const UP: Self = two_to_the(90) as f32;
    const DOWN: Self = two_to_the(-90) as f32;
}

impl Real for f64 {
    const C_NAME: &str = "double";
    const LEAST_TRUSTED: Self = two_to_the(-468);
    const GREATEST_TRUSTED: Self = f64::MAX;
    const UP: Self = two_to_the(600);
    const DOWN: Self = two_to_the(-600);
}

pub(super) fn is_narrow<T: Scalar>() -> bool {
    size_of::<T>() < size_of::<T::Real>()
}
