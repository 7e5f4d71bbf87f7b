//! Products of bare addresses. Take those from [`DevicePtr`](crate::driver::DevicePtr), on the handle's stream.

use std::ffi::{c_int, c_longlong, c_void};
use std::ptr;

use half::f16;
use hip_libs::rocblas_sys::{
    rocblas_datatype, rocblas_gemm_algo, rocblas_gemm_ex, rocblas_gemm_strided_batched_ex,
};

use super::Result;
pub use super::error::CublasError;
use super::error::check;
use super::sys::cublasComputeType_t::{self, *};
use super::sys::cudaDataType_t::{self, *};
use super::sys::{cublasGemmAlgo_t, cublasHandle_t, cublasOperation_t, cublasStatus_t};

impl cudaDataType_t {
    fn to_rocblas(self) -> rocblas_datatype {
        match self {
            CUDA_R_16F => rocblas_datatype::rocblas_datatype_f16_r,
            CUDA_R_16BF => rocblas_datatype::rocblas_datatype_bf16_r,
            CUDA_R_32F => rocblas_datatype::rocblas_datatype_f32_r,
            CUDA_R_64F => rocblas_datatype::rocblas_datatype_f64_r,
        }
    }
}

/// The type of `alpha` and `beta`, if cuBLAS has such a product.
fn factor_type(
    compute: cublasComputeType_t,
    [a, b, c]: [cudaDataType_t; 3],
) -> Result<cudaDataType_t> {
    let factor = match compute {
        CUBLAS_COMPUTE_16F | CUBLAS_COMPUTE_16F_PEDANTIC => CUDA_R_16F,
        CUBLAS_COMPUTE_64F | CUBLAS_COMPUTE_64F_PEDANTIC => CUDA_R_64F,
        CUBLAS_COMPUTE_32F
        | CUBLAS_COMPUTE_32F_PEDANTIC
        | CUBLAS_COMPUTE_32F_FAST_16F
        | CUBLAS_COMPUTE_32F_FAST_16BF
        | CUBLAS_COMPUTE_32F_FAST_TF32 => CUDA_R_32F,
    };
    let widens = factor == CUDA_R_32F && matches!(a, CUDA_R_16F | CUDA_R_16BF);
    if a == b && (a == factor || widens) && (c == a || c == factor) {
        return Ok(factor);
    }
    let message = format_args!("{compute:?} has no product of {a:?} and {b:?} into {c:?}");
    Err(CublasError::new(
        cublasStatus_t::CUBLAS_STATUS_NOT_SUPPORTED,
        message,
    ))
}

/// `c = alpha * op(a) * op(b) + beta * c` for each of `batch_count` sets of matrices.
///
/// # Safety
/// The handle is live. `alpha` and `beta` point to host values of the compute type. The matrices lie
/// in device memory of their types, which is in order with the handle's stream.
#[allow(clippy::too_many_arguments)]
pub unsafe fn gemm_strided_batched_ex(
    handle: cublasHandle_t,
    transa: cublasOperation_t,
    transb: cublasOperation_t,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: *const c_void,
    a: *const c_void,
    a_type: cudaDataType_t,
    lda: c_int,
    stride_a: c_longlong,
    b: *const c_void,
    b_type: cudaDataType_t,
    ldb: c_int,
    stride_b: c_longlong,
    beta: *const c_void,
    c: *mut c_void,
    c_type: cudaDataType_t,
    ldc: c_int,
    stride_c: c_longlong,
    batch_count: c_int,
    compute_type: cublasComputeType_t,
    _algo: cublasGemmAlgo_t,
) -> Result<()> {
    if handle.is_null() || alpha.is_null() || beta.is_null() {
        let message = "gemm got a null pointer for the handle, alpha or beta";
        return Err(CublasError::new(
            cublasStatus_t::CUBLAS_STATUS_INVALID_VALUE,
            message,
        ));
    }
    let widened: [f32; 2];
    let (compute, [alpha, beta]) = match factor_type(compute_type, [a_type, b_type, c_type])? {
        // Sums in 16 bits are a permission, which is not used.
        CUDA_R_16F => {
            // SAFETY: the caller passes values of the compute type.
            widened = [alpha, beta].map(|factor| unsafe { *factor.cast::<f16>() }.to_f32());
            (
                CUDA_R_32F,
                widened
                    .each_ref()
                    .map(|factor| ptr::from_ref(factor).cast()),
            )
        }
        factor => (factor, [alpha, beta]),
    };
    let [op_a, op_b] = [transa, transb].map(cublasOperation_t::to_rocblas);
    let [input, output, compute] = [a_type, c_type, compute].map(cudaDataType_t::to_rocblas);
    let any = rocblas_gemm_algo::rocblas_gemm_algo_standard;
    // SAFETY: rocBLAS has cuBLAS's contract, with `c` as the output too.
    let status = unsafe {
        (*handle).enqueue("gemm", |raw| match batch_count {
            // The libraries have less to decide for a single product.
            1 => rocblas_gemm_ex(
                raw, op_a, op_b, m, n, k, alpha, a, input, lda, b, input, ldb, beta, c, output,
                ldc, c, output, ldc, compute, any, 0, 0,
            ),
            count => rocblas_gemm_strided_batched_ex(
                raw, op_a, op_b, m, n, k, alpha, a, input, lda, stride_a, b, input, ldb, stride_b,
                beta, c, output, ldc, stride_c, c, output, ldc, stride_c, count, compute, any, 0,
                0,
            ),
        })
    }?;
    let call = format_args!(
        "gemm of {a_type:?} with m {m}, n {n}, k {k}, lda {lda}, ldb {ldb}, ldc {ldc} and a batch of {batch_count}"
    );
    check(status, call)
}

/// As [`gemm_strided_batched_ex`], for one set of matrices.
///
/// # Safety
/// As there.
#[allow(clippy::too_many_arguments)]
pub unsafe fn gemm_ex(
    handle: cublasHandle_t,
    transa: cublasOperation_t,
    transb: cublasOperation_t,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: *const c_void,
    a: *const c_void,
    a_type: cudaDataType_t,
    lda: c_int,
    b: *const c_void,
    b_type: cudaDataType_t,
    ldb: c_int,
    beta: *const c_void,
    c: *mut c_void,
    c_type: cudaDataType_t,
    ldc: c_int,
    compute: cublasComputeType_t,
    algo: cublasGemmAlgo_t,
) -> Result<()> {
    // SAFETY: the contracts are the same.
    unsafe {
        gemm_strided_batched_ex(
            handle, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
            c_type, ldc, 0, 1, compute, algo,
        )
    }
}
