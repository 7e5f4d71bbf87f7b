//! Products of a matrix and a vector.

use std::ffi::c_int;

use hip_libs::rocblas_sys::{rocblas_dgemv, rocblas_sgemv};

use super::error::check;
use super::sys::cublasOperation_t;
use super::{CudaBlas, Result};
use crate::driver::{DevicePtr, DevicePtrMut};

/// The shape and factors of `y = alpha * op(a) * x + beta * y`.
#[derive(Clone, Copy, Debug)]
pub struct GemvConfig<T> {
    /// What `op` does to `a`.
    pub trans: cublasOperation_t,
    /// The rows of `a` as it is stored.
    pub m: c_int,
    /// Its columns.
    pub n: c_int,
    /// The product's factor.
    pub alpha: T,
    /// The elements from one column of `a` to the next.
    pub lda: c_int,
    /// The step from one element of `x` to the next.
    pub incx: c_int,
    /// The factor of `y`. If it is zero, `y` is not read.
    pub beta: T,
    /// The step from one element of `y` to the next.
    pub incy: c_int,
}

/// Products of a matrix and a vector, of `f32` and `f64`.
pub trait Gemv<T> {
    /// Queues one product.
    ///
    /// # Safety
    /// The matrix and both vectors lie within their slices.
    unsafe fn gemv<A: DevicePtr<T>, X: DevicePtr<T>, Y: DevicePtrMut<T>>(
        &self,
        config: GemvConfig<T>,
        a: &A,
        x: &X,
        y: &mut Y,
    ) -> Result<()>;
}

macro_rules! gemvs {
    ($($type:ty: $gemv:ident;)*) => {$(
        impl Gemv<$type> for CudaBlas {
            unsafe fn gemv<A: DevicePtr<$type>, X: DevicePtr<$type>, Y: DevicePtrMut<$type>>(
                &self,
                config: GemvConfig<$type>,
                a: &A,
                x: &X,
                y: &mut Y,
            ) -> Result<()> {
                let GemvConfig { trans, m, n, alpha, lda, incx, beta, incy } = config;
                let (a, _reading_a) = a.device_ptr(self.stream());
                let (x, _reading_x) = x.device_ptr(self.stream());
                let (y, _writing_y) = y.device_ptr_mut(self.stream());
                // SAFETY: the memory is lent to the stream, and the caller vouches for the shape.
                let status = self.context().enqueue("gemv", |raw| unsafe {
                    $gemv(raw, trans.to_rocblas(), m, n, &alpha, a as _, lda, x as _, incx, &beta, y as _, incy)
                })?;
                check(status, format_args!("gemv with {config:?}"))
            }
        }
    )*};
}
gemvs! {
    f32: rocblas_sgemv;
    f64: rocblas_dgemv;
}
