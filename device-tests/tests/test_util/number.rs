//! Conversions that let a test be generic over element types.

use hiptensor_test_util::{Complex, Element, bf16, f16};

pub trait Number: Element {
    /// Takes the real part, and the imaginary one if it has one.
    fn from_parts(part: impl FnMut() -> f64) -> Self;
    fn parts(self) -> Vec<f64>;
    fn integer(self) -> Option<i128> {
        None
    }
    fn of(value: f64) -> Self {
        Self::from_parts(|| value)
    }
}

macro_rules! floats {
    ($($float:ty: $narrow:expr),*) => {$(
        impl Number for $float {
            fn from_parts(mut part: impl FnMut() -> f64) -> Self {
                $narrow(part())
            }
            fn parts(self) -> Vec<f64> {
                vec![self.into()]
            }
        }

        impl Number for Complex<$float> {
            fn from_parts(mut part: impl FnMut() -> f64) -> Self {
                Complex::new($narrow(part()), $narrow(part()))
            }
            fn parts(self) -> Vec<f64> {
                vec![self.re.into(), self.im.into()]
            }
        }
    )*};
}

floats!(f16: f16::from_f64, bf16: bf16::from_f64, f32: |value| value as f32, f64: f64::from);

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            fn from_parts(mut part: impl FnMut() -> f64) -> Self {
                part() as Self
            }
            fn parts(self) -> Vec<f64> {
                vec![self as f64]
            }
            fn integer(self) -> Option<i128> {
                Some(self.into())
            }
        }
    )*};
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64);
