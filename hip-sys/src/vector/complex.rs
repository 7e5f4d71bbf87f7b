//! The types and inline functions of `hip_complex.h`.

use super::{double2, float2};

/// A complex number: `x` is the real part and `y` the imaginary one.
///
/// As in C++ it is a [`float2`], so `*` works lane by lane. [`hipCmulf`] is the complex product.
pub type hipFloatComplex = float2;
/// Like [`hipFloatComplex`], in double precision.
pub type hipDoubleComplex = double2;
/// Another name for [`hipFloatComplex`].
pub type hipComplex = hipFloatComplex;

macro_rules! complex {
    ($complex:ident, $real:ty: $make:ident $re:ident $im:ident $conj:ident $sqabs:ident $abs:ident
     $add:ident $sub:ident $mul:ident $div:ident $fma:ident) => {
        /// A complex number from its parts.
        #[inline]
        pub const fn $make(real: $real, imaginary: $real) -> $complex {
            $complex {
                x: real,
                y: imaginary,
            }
        }

        /// The real part.
        #[inline]
        pub const fn $re(z: $complex) -> $real {
            z.x
        }

        /// The imaginary part.
        #[inline]
        pub const fn $im(z: $complex) -> $real {
            z.y
        }

        /// The conjugate.
        #[inline]
        pub const fn $conj(z: $complex) -> $complex {
            $make(z.x, -z.y)
        }

        /// The square of the magnitude.
        #[inline]
        pub const fn $sqabs(z: $complex) -> $real {
            z.x * z.x + z.y * z.y
        }

        /// The magnitude. As in HIP, it overflows where its square does.
        #[inline]
        pub fn $abs(z: $complex) -> $real {
            $sqabs(z).sqrt()
        }

        /// `p + q`
        #[inline]
        pub fn $add(p: $complex, q: $complex) -> $complex {
            p + q
        }

        /// `p - q`
        #[inline]
        pub fn $sub(p: $complex, q: $complex) -> $complex {
            p - q
        }

        /// The complex product `p * q`.
        #[inline]
        pub const fn $mul(p: $complex, q: $complex) -> $complex {
            $make(p.x * q.x - p.y * q.y, p.x * q.y + p.y * q.x)
        }

        /// The complex quotient `p / q`.
        #[inline]
        pub fn $div(p: $complex, q: $complex) -> $complex {
            $mul(p, $conj(q)) / $sqabs(q)
        }

        /// The complex `p * q + r`, rounded at each step as in HIP.
        #[inline]
        pub const fn $fma(p: $complex, q: $complex, r: $complex) -> $complex {
            $make((p.x * q.x + r.x) - p.y * q.y, (p.y * q.x + r.y) + p.x * q.y)
        }

        // By value only: num-complex's alignment is smaller, so a reference cannot be cast.
        #[cfg(feature = "num-complex")]
        impl From<num_complex::Complex<$real>> for $complex {
            #[inline]
            fn from(z: num_complex::Complex<$real>) -> Self {
                $make(z.re, z.im)
            }
        }

        #[cfg(feature = "num-complex")]
        impl From<$complex> for num_complex::Complex<$real> {
            #[inline]
            fn from(z: $complex) -> Self {
                Self::new(z.x, z.y)
            }
        }
    };
}

complex! { hipFloatComplex, f32:
    make_hipFloatComplex hipCrealf hipCimagf hipConjf hipCsqabsf hipCabsf
    hipCaddf hipCsubf hipCmulf hipCdivf hipCfmaf
}
complex! { hipDoubleComplex, f64:
    make_hipDoubleComplex hipCreal hipCimag hipConj hipCsqabs hipCabs
    hipCadd hipCsub hipCmul hipCdiv hipCfma
}

pub use self::make_hipFloatComplex as make_hipComplex;

/// Rounds both parts to single precision.
#[inline]
pub fn hipComplexDoubleToFloat(z: hipDoubleComplex) -> hipFloatComplex {
    z.cast()
}

/// Widens both parts to double precision.
#[inline]
pub fn hipComplexFloatToDouble(z: hipFloatComplex) -> hipDoubleComplex {
    z.cast()
}
