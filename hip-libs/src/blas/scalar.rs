//! The element types, and what rocBLAS calls them.

use std::ffi::c_int;

use bytemuck::Pod;
use half::{bf16, f16};
use num_complex::Complex;
use rocblas_sys::{rocblas_datatype, rocblas_handle, rocblas_operation, rocblas_status};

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

/// The arguments of a gemv, whose pointers are to elements of one type.
pub struct Gemv {
    pub(super) handle: rocblas_handle,
    pub(super) operation: rocblas_operation,
    pub(super) stored: [c_int; 2],
    pub(super) alpha: *const (),
    pub(super) a: (*const (), c_int),
    pub(super) x: (*const (), c_int),
    pub(super) beta: *const (),
    pub(super) y: (*mut (), c_int),
}

pub trait Sealed {
    const TYPE: rocblas_datatype;
    const IS_COMPLEX: bool;
    /// rocBLAS has one only where `Compute` is the type itself.
    const GEMV: Option<unsafe fn(Gemv) -> rocblas_status>;
}

macro_rules! gemv {
    () => {
        None
    };
    ($function:ident) => {
        Some(|args: Gemv| {
            let ([m, n], alpha, beta) = (args.stored, args.alpha.cast(), args.beta.cast());
            let ((a, lda), (x, incx), (y, incy)) = (args.a, args.x, args.y);
            let (a, x, y, gemv) = (a.cast(), x.cast(), y.cast(), rocblas_sys::$function);
            let (handle, op) = (args.handle, args.operation);
            // SAFETY: whoever calls the pointer keeps the C function's contract.
            unsafe { gemv(handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy) }
        })
    };
}

macro_rules! scalars {
    ($($type:ty: $compute:ty, $real:ty, $name:ident $(, $gemv:ident)?;)*) => {$(
        impl Scalar for $type {
            type Compute = $compute;
            type Real = $real;
        }

        impl Sealed for $type {
            const TYPE: rocblas_datatype = rocblas_datatype::$name;
            const IS_COMPLEX: bool = size_of::<$type>() > size_of::<$real>();
            const GEMV: Option<unsafe fn(Gemv) -> rocblas_status> = gemv!($($gemv)?);
        }
    )*};
}

scalars! {
    f16: f32, f32, rocblas_datatype_f16_r;
    bf16: f32, f32, rocblas_datatype_bf16_r;
    f32: f32, f32, rocblas_datatype_f32_r, rocblas_sgemv;
    f64: f64, f64, rocblas_datatype_f64_r, rocblas_dgemv;
    Complex<f32>: Self, f32, rocblas_datatype_f32_c, rocblas_cgemv;
    Complex<f64>: Self, f64, rocblas_datatype_f64_c, rocblas_zgemv;
}
