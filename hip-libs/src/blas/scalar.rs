//! The element types, and what rocBLAS calls them.

use bytemuck::Pod;
use half::{bf16, f16};
use num_complex::Complex;
use rocblas_sys::rocblas_datatype;

use super::norm::Real;

/// An element of a vector or matrix: `f16`, `bf16`, `f32`, `f64`, or a `Complex` of the last two.
pub trait Scalar: Pod + Sealed {
    /// The type of `alpha` and `beta`, of a dot product, and of the sums in a gemm: `f32` for the 16-bit types.
    type Compute: Scalar;
    /// The type of a norm: the real type of `Compute`.
    type Real: Scalar + Real;
}

/// What a product of matrices of `T` can be stored as: `T`, or `f32` for the 16-bit types.
pub trait ProductOf<T: Scalar>: Scalar {}

impl<T: Scalar> ProductOf<T> for T {}
impl ProductOf<f16> for f32 {}
impl ProductOf<bf16> for f32 {}

pub trait Sealed {
    const TYPE: rocblas_datatype;
    const IS_COMPLEX: bool;
}

macro_rules! scalars {
    ($($type:ty: $compute:ty, $real:ty, $name:ident;)*) => {$(
        impl Scalar for $type {
            type Compute = $compute;
            type Real = $real;
        }

        impl Sealed for $type {
            const TYPE: rocblas_datatype = rocblas_datatype::$name;
            const IS_COMPLEX: bool = size_of::<$type>() > size_of::<$real>();
        }
    )*};
}

scalars! {
    f16: f32, f32, rocblas_datatype_f16_r;
    bf16: f32, f32, rocblas_datatype_bf16_r;
    f32: f32, f32, rocblas_datatype_f32_r;
    f64: f64, f64, rocblas_datatype_f64_r;
    Complex<f32>: Self, f32, rocblas_datatype_f32_c;
    Complex<f64>: Self, f64, rocblas_datatype_f64_c;
}
