use std::ptr;

use cudarc::cublas::sys::cublasComputeType_t::{self, *};
use cudarc::cublas::sys::cublasOperation_t::*;
use cudarc::cublas::sys::cudaDataType_t::CUDA_R_16F;
use cudarc::cublas::sys::{cublasGemmAlgo_t, cublasPointerMode_t};
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig, Gemv, GemvConfig, StridedBatchedConfig, result};
use cudarc::driver::{DevicePtr, DevicePtrMut, DeviceRepr};
use half::{bf16, f16};

use crate::{Outcome, assert_says, stream};

fn multiplies<T: DeviceRepr + Copy + Into<f64>>(from: fn(f32) -> T) -> Outcome
where
    CudaBlas: Gemm<T>,
{
    // The handle has another stream than the slices.
    let (blas, stream) = (CudaBlas::new(stream())?, stream());
    let a = stream.clone_htod(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(from))?;
    let b = stream.clone_htod(&[1.0, 0.0, 2.0, 0.0, 1.0, 0.0].map(from))?;
    let mut c = stream.clone_htod(&[1.0; 4].map(from))?;
    let gemm = GemmConfig {
        transa: CUBLAS_OP_T,
        transb: CUBLAS_OP_N,
        m: 2,
        n: 1,
        k: 3,
        alpha: from(2.0),
        lda: 3,
        ldb: 3,
        beta: from(3.0),
        ldc: 2,
    };
    let batch = StridedBatchedConfig {
        gemm,
        batch_size: 2,
        stride_a: 0,
        stride_b: 3,
        stride_c: 2,
    };
    // SAFETY: the matrices fit their slices, and the last call is refused.
    unsafe {
        blas.gemm_strided_batched(batch, &a, &b, &mut c)?;
        blas.gemm(gemm, &a, &b, &mut c.slice_mut(2..))?;
        assert_says(
            blas.gemm(GemmConfig { lda: 1, ..gemm }, &a, &b, &mut c),
            "lda 1",
        );
    }
    let c: Vec<f64> = stream.clone_dtoh(&c)?.into_iter().map(T::into).collect();
    assert_eq!(c, [17.0, 35.0, 35.0, 71.0]);
    Ok(())
}

#[test]
fn gemm_honours_its_shape_and_factors_in_every_type() -> Outcome {
    multiplies(f16::from_f32)?;
    multiplies(bf16::from_f32)?;
    multiplies(f32::from)?;
    multiplies(f64::from)
}

/// `alpha * 3 * 5 + beta * 7` in `f16`.
///
/// # Safety
/// `T` is the type that `compute` gives the factors.
unsafe fn half_product<T>(
    compute: cublasComputeType_t,
    [alpha, beta]: [T; 2],
) -> Result<f32, Box<dyn std::error::Error>> {
    let stream = stream();
    let blas = CudaBlas::new(stream.clone())?;
    let upload = |value| stream.clone_htod(&[f16::from_f32(value)]);
    let (a, b, mut c) = (upload(3.0)?, upload(5.0)?, upload(7.0)?);
    let (a, b) = (a.device_ptr(&stream).0, b.device_ptr(&stream).0);
    let (out, half) = (c.device_ptr_mut(&stream).0, CUDA_R_16F);
    let (alpha, beta) = (ptr::from_ref(&alpha).cast(), ptr::from_ref(&beta).cast());
    let (plain, any) = (CUBLAS_OP_N, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT);
    // SAFETY: each matrix is one element, and the caller vouches for the factors.
    unsafe {
        let handle = *blas.handle();
        result::gemm_ex(
            handle, plain, plain, 1, 1, 1, alpha, a as _, half, 1, b as _, half, 1, beta, out as _,
            half, 1, compute, any,
        )
    }?;
    Ok(stream.clone_dtoh(&c)?[0].to_f32())
}

#[test]
fn the_compute_type_says_what_the_factors_are() -> Outcome {
    // SAFETY: the factors are of each compute type.
    unsafe {
        assert_eq!(
            half_product(CUBLAS_COMPUTE_16F, [2.0, -1.0].map(f16::from_f32))?,
            23.0
        );
        assert_eq!(
            half_product(CUBLAS_COMPUTE_32F_FAST_16F, [2f32, -1.0])?,
            23.0
        );
        let refused = half_product(CUBLAS_COMPUTE_64F, [2f64, -1.0]).unwrap_err();
        assert!(
            refused
                .to_string()
                .contains("CUBLAS_COMPUTE_64F has no product")
        );
    }
    let on_device = cublasPointerMode_t::CUBLAS_POINTER_MODE_DEVICE;
    assert_says(
        CudaBlas::new(stream())?.set_pointer_mode(on_device),
        "POINTER_MODE_DEVICE",
    );
    Ok(())
}

#[test]
fn gemv_honours_its_steps_and_factors() -> Outcome {
    let stream = stream();
    let a = stream.clone_htod(&[1f32, 2.0, 3.0, 4.0])?;
    let (x, mut y) = (
        stream.clone_htod(&[1.0, 99.0, 10.0])?,
        stream.clone_htod(&[1.0, 2.0])?,
    );
    let config = GemvConfig {
        trans: CUBLAS_OP_N,
        m: 2,
        n: 2,
        alpha: 2.0,
        lda: 2,
        incx: 2,
        beta: -1.0,
        incy: 1,
    };
    // SAFETY: all three fit their slices.
    unsafe { CudaBlas::new(stream.clone())?.gemv(config, &a, &x, &mut y) }?;
    assert_eq!(stream.clone_dtoh(&y)?, [61.0, 82.0]);
    Ok(())
}
