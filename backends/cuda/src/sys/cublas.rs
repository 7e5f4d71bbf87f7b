//! Linear algebra, from `cublas_api.h`.

use std::ffi::{c_int, c_void};

use hip_sys::{double2, float2};
use rocblas_sys::{rocblas_bfloat16, rocblas_half, rocblas_status};

use super::cuda::CUstream;
use super::declare::declare;

type In = *const c_void;
type Out = *mut c_void;

declare! {
    handles {
        cublasHandle_t = cublasContext;
    }
    enums {
        cublasStatus_t {
            CUBLAS_STATUS_ALLOC_FAILED = 3,
            CUBLAS_STATUS_INVALID_VALUE = 7,
            CUBLAS_STATUS_ARCH_MISMATCH = 8,
            CUBLAS_STATUS_NOT_SUPPORTED = 15,
        }
        cublasOperation_t {
            CUBLAS_OP_N = 0,
            CUBLAS_OP_T = 1,
            CUBLAS_OP_C = 2,
        }
        cublasPointerMode_t {
            CUBLAS_POINTER_MODE_HOST = 0,
            CUBLAS_POINTER_MODE_DEVICE = 1,
        }
        cublasMath_t {
            CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
        }
        cublasComputeType_t {
            CUBLAS_COMPUTE_16F = 64,
            CUBLAS_COMPUTE_32F = 68,
            CUBLAS_COMPUTE_64F = 70,
        }
        cublasGemmAlgo_t {}
        cudaDataType {
            CUDA_R_32F = 0,
            CUDA_R_64F = 1,
            CUDA_R_16F = 2,
            CUDA_C_32F = 4,
            CUDA_C_64F = 5,
            CUDA_R_16BF = 14,
        }
    }
    constants {
        CUBLAS_GEMM_DEFAULT: c_int = -1;
    }
    structs {}
    functions Functions, cublasStatus_t, rocblas_status, from_cublas {
        fn cublasCreate_v2(handle: *mut cublasHandle_t);
        fn cublasDestroy_v2(handle: cublasHandle_t);
        fn cublasSetStream_v2(handle: cublasHandle_t, stream: CUstream);
        fn cublasSetWorkspace_v2(handle: cublasHandle_t, workspace: Out, bytes: usize);
        fn cublasSetPointerMode_v2(handle: cublasHandle_t, mode: cublasPointerMode_t);
        fn cublasSetMathMode(handle: cublasHandle_t, mode: cublasMath_t);
        fn cublasSgemm_v2(handle: cublasHandle_t, op_a: cublasOperation_t, op_b: cublasOperation_t,
            m: c_int, n: c_int, k: c_int, alpha: *const f32, a: *const f32, lda: c_int,
            b: *const f32, ldb: c_int, beta: *const f32, c: *mut f32, ldc: c_int);
        fn cublasGemmEx(handle: cublasHandle_t, op_a: cublasOperation_t, op_b: cublasOperation_t,
            m: c_int, n: c_int, k: c_int, alpha: In,
            a: In, a_type: cudaDataType, lda: c_int,
            b: In, b_type: cudaDataType, ldb: c_int, beta: In,
            c: Out, c_type: cudaDataType, ldc: c_int,
            compute: cublasComputeType_t, algorithm: cublasGemmAlgo_t);
        fn cublasGemmStridedBatchedEx(handle: cublasHandle_t, op_a: cublasOperation_t,
            op_b: cublasOperation_t, m: c_int, n: c_int, k: c_int, alpha: In,
            a: In, a_type: cudaDataType, lda: c_int, stride_a: i64,
            b: In, b_type: cudaDataType, ldb: c_int, stride_b: i64, beta: In,
            c: Out, c_type: cudaDataType, ldc: c_int, stride_c: i64, count: c_int,
            compute: cublasComputeType_t, algorithm: cublasGemmAlgo_t);
        fn cublasSgemv_v2(handle: cublasHandle_t, op: cublasOperation_t, m: c_int, n: c_int,
            alpha: *const f32, a: *const f32, lda: c_int, x: *const f32, incx: c_int,
            beta: *const f32, y: *mut f32, incy: c_int);
        fn cublasDgemv_v2(handle: cublasHandle_t, op: cublasOperation_t, m: c_int, n: c_int,
            alpha: *const f64, a: *const f64, lda: c_int, x: *const f64, incx: c_int,
            beta: *const f64, y: *mut f64, incy: c_int);
        fn cublasCgemv_v2(handle: cublasHandle_t, op: cublasOperation_t, m: c_int, n: c_int,
            alpha: *const float2, a: *const float2, lda: c_int, x: *const float2, incx: c_int,
            beta: *const float2, y: *mut float2, incy: c_int);
        fn cublasZgemv_v2(handle: cublasHandle_t, op: cublasOperation_t, m: c_int, n: c_int,
            alpha: *const double2, a: *const double2, lda: c_int, x: *const double2, incx: c_int,
            beta: *const double2, y: *mut double2, incy: c_int);
        fn cublasHSHgemvStridedBatched(handle: cublasHandle_t, op: cublasOperation_t, m: c_int, n: c_int,
            alpha: *const f32, a: *const rocblas_half, lda: c_int, stride_a: i64,
            x: *const rocblas_half, incx: c_int, stride_x: i64,
            beta: *const f32, y: *mut rocblas_half, incy: c_int, stride_y: i64, count: c_int);
        fn cublasTSTgemvStridedBatched(handle: cublasHandle_t, op: cublasOperation_t, m: c_int, n: c_int,
            alpha: *const f32, a: *const rocblas_bfloat16, lda: c_int, stride_a: i64,
            x: *const rocblas_bfloat16, incx: c_int, stride_x: i64,
            beta: *const f32, y: *mut rocblas_bfloat16, incy: c_int, stride_y: i64, count: c_int);
        fn cublasDotEx(handle: cublasHandle_t, n: c_int, x: In, x_type: cudaDataType, incx: c_int,
            y: In, y_type: cudaDataType, incy: c_int, result: Out, result_type: cudaDataType,
            execution: cudaDataType);
        fn cublasDotcEx(handle: cublasHandle_t, n: c_int, x: In, x_type: cudaDataType, incx: c_int,
            y: In, y_type: cudaDataType, incy: c_int, result: Out, result_type: cudaDataType,
            execution: cudaDataType);
        fn cublasAxpyEx(handle: cublasHandle_t, n: c_int, alpha: In, alpha_type: cudaDataType,
            x: In, x_type: cudaDataType, incx: c_int, y: Out, y_type: cudaDataType, incy: c_int,
            execution: cudaDataType);
        fn cublasScalEx(handle: cublasHandle_t, n: c_int, alpha: In, alpha_type: cudaDataType,
            x: Out, x_type: cudaDataType, incx: c_int, execution: cudaDataType);
        fn cublasNrm2Ex(handle: cublasHandle_t, n: c_int, x: In, x_type: cudaDataType, incx: c_int,
            result: Out, result_type: cudaDataType, execution: cudaDataType);
    }
}

#[cfg(test)]
super::spelling::spell!(rocblas_half => "__half", rocblas_bfloat16 => "__nv_bfloat16");

fn from_cublas(code: u32) -> rocblas_status {
    match cublasStatus_t(code) {
        CUBLAS_STATUS_ALLOC_FAILED => rocblas_status::rocblas_status_memory_error,
        CUBLAS_STATUS_INVALID_VALUE => rocblas_status::rocblas_status_invalid_value,
        CUBLAS_STATUS_ARCH_MISMATCH | CUBLAS_STATUS_NOT_SUPPORTED => {
            rocblas_status::rocblas_status_not_implemented
        }
        _ => rocblas_status::rocblas_status_internal_error,
    }
}
