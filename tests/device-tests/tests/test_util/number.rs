//! Shorthands for tests that are generic over element types.

use hiptensor_test_util::convert::{from_complex, to_complex};
use hiptensor_test_util::{Complex, Element};

pub trait Number: Element {
    /// Takes the real part, and the imaginary one if it has one.
    fn from_parts(mut part: impl FnMut() -> f64) -> Self {
        let re = part();
        let im = Self::DATA_TYPE.is_complex().then(part);
        from_complex(Complex::new(re, im.unwrap_or(0.0)))
    }

    fn of(value: f64) -> Self {
        Self::from_parts(|| value)
    }

    fn parts(self) -> Vec<f64> {
        let Complex { re, im } = to_complex(self);
        [re, im][..1 + usize::from(Self::DATA_TYPE.is_complex())].to_vec()
    }

    /// The exact value of an integer.
    fn integer(self) -> Option<i128> {
        let mut bytes = [if to_complex(self).re < 0.0 { 0xff } else { 0 }; 16];
        bytes[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(&self));
        (Self::DATA_TYPE.is_integer()).then_some(i128::from_le_bytes(bytes))
    }
}

impl<T: Element> Number for T {}
