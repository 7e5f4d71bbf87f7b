//! The stand-ins compute in the widest type, whatever the device's memory holds.

use num_complex::{Complex, Complex64};

pub(super) trait Element: bytemuck::Pod {
    fn widen(self) -> Complex64;
    fn narrow(value: Complex64) -> Self;
}

macro_rules! elements {
    ($($real:ty),*) => {$(
        impl Element for $real {
            fn widen(self) -> Complex64 {
                f64::from(self).into()
            }
            fn narrow(value: Complex64) -> Self {
                value.re as _
            }
        }

        impl Element for Complex<$real> {
            fn widen(self) -> Complex64 {
                Complex64::new(self.re.into(), self.im.into())
            }
            fn narrow(value: Complex64) -> Self {
                Self::new(value.re as _, value.im as _)
            }
        }
    )*};
}

elements!(f32, f64);
