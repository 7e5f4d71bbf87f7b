//! The arithmetic that the host shares with `kernels/common.hip`.

use half::{bf16, f16};
use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
use num_traits::Float;

use crate::Bool;

/// The two types that arithmetic is done in.
pub trait Real: Float + Scalar + bytemuck::Pod + Send + Sync {
    /// Bits of the significand, without the leading one.
    const FRACTION_BITS: u32;
    /// The bits of 1.
    const ONE_BITS: u64;

    /// The value of a scalar, rounded to nearest.
    fn of<S: Scalar>(value: S) -> Self;
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;

    /// The greatest power of two that does not exceed the magnitude; 0 for a subnormal.
    #[inline]
    fn binade(self) -> Self {
        Self::with_bits(self.bits() & Self::infinity().bits())
    }
}

macro_rules! reals {
    ($($real:ty, $convert:ident;)*) => {$(
        impl Real for $real {
            const FRACTION_BITS: u32 = <$real>::MANTISSA_DIGITS - 1;
            const ONE_BITS: u64 = <$real>::to_bits(1.0) as u64;

            #[inline]
            fn of<S: Scalar>(value: S) -> Self {
                value.$convert()
            }
            #[inline]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }
            #[inline]
            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
        }
    )*};
}

reals! {
    f32, as_f32;
    f64, as_f64;
}

/// A real element, or one part of a complex one.
pub trait Scalar: Copy + PartialOrd {
    /// The type that random fills compute in.
    type Work: Real;
    const LOWEST: Self;
    const HIGHEST: Self;

    fn as_f32(self) -> f32;
    fn as_f64(self) -> f64;
    /// The value of an integer. Floats give 0.
    fn as_integer(self) -> i128;
    /// The low bits of `value`, for an integer.
    fn wrapped(value: u64) -> Self;
    /// Floats round to nearest even, and those of 8 bits saturate. Integers truncate and saturate.
    fn from_work(value: Self::Work) -> Self;
    /// As [`convert::from_f64`](crate::convert::from_f64) says.
    fn nearest(value: f64) -> Self;
    /// The next value above or below, if there is one.
    fn neighbour(self, above: bool) -> Option<Self>;
}

macro_rules! floats {
    ($($float:ty, $work:ty, $widen:expr, $narrow:expr, $to_work:expr;)*) => {$(
        impl Scalar for $float {
            type Work = $work;
            const LOWEST: Self = <$float>::MIN;
            const HIGHEST: Self = <$float>::MAX;

            #[inline]
            fn as_f32(self) -> f32 {
                $widen(self) as f32
            }
            #[inline]
            fn as_f64(self) -> f64 {
                $widen(self).into()
            }
            #[inline]
            fn as_integer(self) -> i128 {
                0
            }
            #[inline]
            fn wrapped(value: u64) -> Self {
                Self::from_bits(value as _)
            }
            #[inline]
            fn from_work(value: $work) -> Self {
                $narrow(value)
            }
            #[inline]
            fn nearest(value: f64) -> Self {
                $narrow($to_work(value))
            }
            fn neighbour(self, above: bool) -> Option<Self> {
                let next = if self.as_f64() == 0.0 {
                    if above { Self::from_bits(1) } else { -Self::from_bits(1) }
                } else if above == self.is_sign_positive() {
                    Self::from_bits(self.to_bits().wrapping_add(1))
                } else {
                    Self::from_bits(self.to_bits() - 1)
                };
                self.is_finite().then_some(next)
            }
        }
    )*};
}

floats! {
    f16, f32, widen_f16, narrow_f16, round_to_odd;
    bf16, f32, widen_bf16, bf16::from_f32, round_to_odd;
    f32, f32, std::convert::identity, std::convert::identity, f64::as_f32;
    f64, f64, std::convert::identity, std::convert::identity, std::convert::identity;
}

macro_rules! byte_floats {
    ($($float:ty),*) => {$(
        impl Scalar for $float {
            type Work = f32;
            const LOWEST: Self = <$float>::MIN;
            const HIGHEST: Self = <$float>::MAX;

            /// Unlike `to_f32` this has no call, so loops over it vectorise.
            #[inline]
            fn as_f32(self) -> f32 {
                let (bits, fraction) = (u32::from(self.to_bits()), Self::MANTISSA_BITS);
                let (code, rebias) = (bits & 0x7f, (127 - Self::EXPONENT_BIAS) as u32);
                let magnitude = if code >> fraction == 0 {
                    code as i32 as f32 * f32::from_bits((rebias + 1 - fraction) << 23)
                } else if code <= Self::MAX.to_bits().into() {
                    f32::from_bits((code << (23 - fraction)) + (rebias << 23))
                } else if Self::has_inf() && code == Self::INFINITY.to_bits().into() {
                    f32::INFINITY
                } else {
                    f32::NAN
                };
                match bits == Self::NAN.to_bits().into() {
                    true => f32::NAN,
                    false => f32::from_bits(magnitude.to_bits() | (bits & 0x80) << 24),
                }
            }
            #[inline]
            fn as_f64(self) -> f64 {
                self.as_f32().into()
            }
            #[inline]
            fn as_integer(self) -> i128 {
                0
            }
            #[inline]
            fn wrapped(value: u64) -> Self {
                Self::from_bits(value as u8)
            }
            #[inline]
            fn from_work(value: f32) -> Self {
                Self::from_f32(value.clamp(Self::MIN.as_f32(), Self::MAX.as_f32()))
            }
            fn nearest(value: f64) -> Self {
                let (value, largest) = (round_to_odd(value), Self::MAX.as_f32());
                let midpoint = largest + largest.binade() / (2 << Self::MANTISSA_BITS) as f32;
                // `from_f32` takes this tie past the range even where the largest value is even.
                let is_even = Self::MAX.to_bits().is_multiple_of(2);
                match value.abs() == midpoint && is_even {
                    true => Self::from_work(value),
                    false => Self::from_f32(value),
                }
            }
            fn neighbour(self, above: bool) -> Option<Self> {
                let end = if above { Self::MAX } else { Self::MIN };
                let next = if above { self.next_up() } else { self.next_down() };
                (self.is_finite() && self != end).then_some(next)
            }
        }
    )*};
}

byte_floats!(f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz);

/// The f32 that rounds to any narrower type as `value` itself would.
#[inline]
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(truncated | 1)
}

/// From the exponent of an f16 to that of an f32.
const REBIAS: u32 = (127 - 15) << 23;

/// Unlike `f16::to_f32` this has no call or branch, so loops over it vectorise.
#[inline]
fn widen_f16(value: f16) -> f32 {
    let bits = u32::from(value.to_bits());
    let shifted = (bits & 0x7fff) << 13;
    let magnitude = match bits & 0x7c00 {
        0 => (bits & 0x3ff) as i32 as f32 / (1 << 24) as f32,
        0x7c00 => f32::from_bits(shifted + 2 * REBIAS),
        _ => f32::from_bits(shifted + REBIAS),
    };
    f32::from_bits(magnitude.to_bits() | (bits & 0x8000) << 16)
}

/// The same for `f16::from_f32`.
#[inline]
fn narrow_f16(value: f32) -> f16 {
    let bits = value.abs().to_bits();
    let code = if value.is_nan() {
        0x7e00 | bits >> 13 & 0x3ff
    } else if value.abs() < f16::MIN_POSITIVE.to_f32_const() {
        // The last place of 0.5 is the smallest f16.
        (value.abs() + 0.5).to_bits() - 0.5f32.to_bits()
    } else {
        ((bits - REBIAS + 0xfff + (bits >> 13 & 1)) >> 13).min(0x7c00)
    };
    f16::from_bits((code | value.to_bits() >> 16 & 0x8000) as u16)
}

#[inline]
fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Scalar for $integer {
            type Work = f64;
            const LOWEST: Self = <$integer>::MIN;
            const HIGHEST: Self = <$integer>::MAX;

            #[inline]
            fn as_f32(self) -> f32 {
                self as f32
            }
            #[inline]
            fn as_f64(self) -> f64 {
                self as f64
            }
            #[inline]
            fn as_integer(self) -> i128 {
                self.into()
            }
            #[inline]
            fn wrapped(value: u64) -> Self {
                value as Self
            }
            #[inline]
            fn from_work(value: f64) -> Self {
                value as Self
            }
            #[inline]
            fn nearest(value: f64) -> Self {
                value.round_ties_even() as Self
            }
            fn neighbour(self, above: bool) -> Option<Self> {
                if above { self.checked_add(1) } else { self.checked_sub(1) }
            }
        }
    )*};
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64);

impl Scalar for Bool {
    type Work = f64;
    const LOWEST: Self = Self::FALSE;
    const HIGHEST: Self = Self::TRUE;

    #[inline]
    fn as_f32(self) -> f32 {
        self.0.into()
    }
    #[inline]
    fn as_f64(self) -> f64 {
        self.0.into()
    }
    #[inline]
    fn as_integer(self) -> i128 {
        self.0.into()
    }
    #[inline]
    fn wrapped(value: u64) -> Self {
        Self(value as u8)
    }
    #[inline]
    fn from_work(value: f64) -> Self {
        (value >= 1.0).into()
    }
    #[inline]
    fn nearest(value: f64) -> Self {
        (value != 0.0).into()
    }
    fn neighbour(self, above: bool) -> Option<Self> {
        (bool::from(self) != above).then_some(above.into())
    }
}

/// Runs `work` with the processor's wide and fused instructions, where it has them. Only code that
/// is inlined into it gets them, so give the closure `#[inline(always)]`.
#[inline]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has the features that the function is compiled for.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// As [`vectorised`] with vectors of 64 bytes. Where there are none, it does not run `work`.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn widely_vectorised<R>(work: impl FnOnce() -> R) -> Option<R> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        #[target_feature(enable = "avx512f")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has the feature that the function is compiled for.
        return Some(unsafe { with_avx512(work) });
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f32_narrows_as_in_the_half_crate() {
        // Every tie and every f16, with the values next to each.
        for point in (0..=u32::MAX).step_by(1 << 12) {
            for value in [point.wrapping_sub(1), point, point + 1].map(f32::from_bits) {
                assert_eq!(narrow_f16(value).to_bits(), f16::from_f32(value).to_bits());
            }
        }
    }

    #[test]
    fn every_f16_widens_as_in_the_half_crate() {
        for value in (0..=u16::MAX).map(f16::from_bits) {
            let (ours, theirs) = (widen_f16(value), value.to_f32());
            assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan());
        }
    }
}
