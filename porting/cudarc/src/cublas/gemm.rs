//! Products of matrices in slices.

use std::ffi::{c_int, c_longlong};
use std::ptr;

use half::{bf16, f16};

use super::result::gemm_strided_batched_ex;
use super::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t, cudaDataType_t};
use super::{CudaBlas, Result};
use crate::driver::{DevicePtr, DevicePtrMut};

/// The shape and factors of `c = alpha * op(a) * op(b) + beta * c`.
#[derive(Clone, Copy, Debug)]
pub struct GemmConfig<T> {
    /// What `op` does to `a`.
    pub transa: cublasOperation_t,
    /// What `op` does to `b`.
    pub transb: cublasOperation_t,
    /// The rows of `c`.
    pub m: c_int,
    /// The columns of `c`.
    pub n: c_int,
    /// The length of each sum.
    pub k: c_int,
    /// The product's factor.
    pub alpha: T,
    /// The elements from one stored column of `a` to the next.
    pub lda: c_int,
    /// The same for `b`.
    pub ldb: c_int,
    /// The factor of `c`. If it is zero, `c` is not read.
    pub beta: T,
    /// The elements from one column of `c` to the next.
    pub ldc: c_int,
}

/// Several products of one shape.
#[derive(Clone, Copy, Debug)]
pub struct StridedBatchedConfig<T> {
    /// Each product.
    pub gemm: GemmConfig<T>,
    /// How many there are.
    pub batch_size: c_int,
    /// The elements from one matrix of `a` to the next.
    pub stride_a: c_longlong,
    /// The same for `b`.
    pub stride_b: c_longlong,
    /// The same for `c`.
    pub stride_c: c_longlong,
}

/// Matrix products of `f32` and `f64`, and of `f16` and `bf16` with sums in `f32`.
pub trait Gemm<T> {
    /// Queues one product.
    ///
    /// # Safety
    /// Each matrix lies within its slice.
    unsafe fn gemm<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        config: GemmConfig<T>,
        a: &A,
        b: &B,
        c: &mut C,
    ) -> Result<()> {
        let config = StridedBatchedConfig {
            gemm: config,
            batch_size: 1,
            stride_a: 0,
            stride_b: 0,
            stride_c: 0,
        };
        // SAFETY: the caller's promise.
        unsafe { self.gemm_strided_batched(config, a, b, c) }
    }

    /// Queues a batch of products.
    ///
    /// # Safety
    /// Each matrix lies within its slice, and those of `c` do not overlap.
    unsafe fn gemm_strided_batched<A: DevicePtr<T>, B: DevicePtr<T>, C: DevicePtrMut<T>>(
        &self,
        config: StridedBatchedConfig<T>,
        a: &A,
        b: &B,
        c: &mut C,
    ) -> Result<()>;
}

macro_rules! gemms {
    ($($type:ty: $data:ident, $factor:ty, $compute:ident;)*) => {$(
        impl Gemm<$type> for CudaBlas {
            unsafe fn gemm_strided_batched<A: DevicePtr<$type>, B: DevicePtr<$type>, C: DevicePtrMut<$type>>(
                &self,
                config: StridedBatchedConfig<$type>,
                a: &A,
                b: &B,
                c: &mut C,
            ) -> Result<()> {
                let StridedBatchedConfig { gemm, batch_size, stride_a, stride_b, stride_c } = config;
                let (alpha, beta) = (<$factor>::from(gemm.alpha), <$factor>::from(gemm.beta));
                let (a, _reading_a) = a.device_ptr(self.stream());
                let (b, _reading_b) = b.device_ptr(self.stream());
                let (c, _writing_c) = c.device_ptr_mut(self.stream());
                let data = cudaDataType_t::$data;
                // SAFETY: the types agree, the memory is lent to the stream, and the caller vouches for the shape.
                unsafe {
                    gemm_strided_batched_ex(
                        *self.handle(), gemm.transa, gemm.transb, gemm.m, gemm.n, gemm.k,
                        ptr::from_ref(&alpha).cast(),
                        a as _, data, gemm.lda, stride_a,
                        b as _, data, gemm.ldb, stride_b,
                        ptr::from_ref(&beta).cast(),
                        c as _, data, gemm.ldc, stride_c,
                        batch_size, cublasComputeType_t::$compute, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
                    )
                }
            }
        }
    )*};
}
gemms! {
    f16: CUDA_R_16F, f32, CUBLAS_COMPUTE_32F;
    bf16: CUDA_R_16BF, f32, CUBLAS_COMPUTE_32F;
    f32: CUDA_R_32F, f32, CUBLAS_COMPUTE_32F;
    f64: CUDA_R_64F, f64, CUBLAS_COMPUTE_64F;
}
