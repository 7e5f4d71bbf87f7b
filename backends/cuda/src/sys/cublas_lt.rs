//! Fused and 8-bit products, from `cublasLt.h`.

use std::ffi::{c_int, c_void};

use hip_sys::hipDataType;
use hipblaslt_sys::{hipblasLtEpilogue_t, hipblasStatus_t, rocm7};

use super::cublas::*;
use super::cuda::CUstream;
use super::declare::declare;

type In = *const c_void;
type Out = *mut c_void;

/// The types that the two libraries number alike, by NVIDIA's names. NVIDIA has no FNUZ floats.
pub(crate) const SHARED_TYPES: [(&str, hipDataType); 7] = [
    ("CUDA_R_16F", hipDataType::HIP_R_16F),
    ("CUDA_R_16BF", rocm7::HIP_R_16BF),
    ("CUDA_R_32F", hipDataType::HIP_R_32F),
    ("CUDA_R_8I", rocm7::HIP_R_8I),
    ("CUDA_R_32I", rocm7::HIP_R_32I),
    ("CUDA_R_8F_E4M3", rocm7::HIP_R_8F_E4M3),
    ("CUDA_R_8F_E5M2", rocm7::HIP_R_8F_E5M2),
];

/// The same for the epilogues. NVIDIA has no SiLU.
pub(crate) const SHARED_EPILOGUES: [(&str, hipblasLtEpilogue_t); 6] = {
    use hipblasLtEpilogue_t as Hip;
    [
        ("CUBLASLT_EPILOGUE_DEFAULT", Hip::HIPBLASLT_EPILOGUE_DEFAULT),
        ("CUBLASLT_EPILOGUE_BIAS", Hip::HIPBLASLT_EPILOGUE_BIAS),
        ("CUBLASLT_EPILOGUE_RELU", Hip::HIPBLASLT_EPILOGUE_RELU),
        (
            "CUBLASLT_EPILOGUE_RELU_BIAS",
            Hip::HIPBLASLT_EPILOGUE_RELU_BIAS,
        ),
        ("CUBLASLT_EPILOGUE_GELU", Hip::HIPBLASLT_EPILOGUE_GELU),
        (
            "CUBLASLT_EPILOGUE_GELU_BIAS",
            Hip::HIPBLASLT_EPILOGUE_GELU_BIAS,
        ),
    ]
};

declare! {
    handles {
        cublasLtHandle_t = cublasLtContext;
        cublasLtMatmulDesc_t = cublasLtMatmulDescOpaque_t;
        cublasLtMatrixLayout_t = cublasLtMatrixLayoutOpaque_t;
        cublasLtMatmulPreference_t = cublasLtMatmulPreferenceOpaque_t;
    }
    enums {
        cublasLtMatrixLayoutAttribute_t {
            CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 5,
            CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 6,
        }
        cublasLtMatmulDescAttributes_t {
            CUBLASLT_MATMUL_DESC_TRANSA = 3,
            CUBLASLT_MATMUL_DESC_TRANSB = 4,
            CUBLASLT_MATMUL_DESC_EPILOGUE = 7,
            CUBLASLT_MATMUL_DESC_BIAS_POINTER = 8,
            CUBLASLT_MATMUL_DESC_A_SCALE_POINTER = 17,
            CUBLASLT_MATMUL_DESC_B_SCALE_POINTER = 18,
            CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE = 26,
        }
        cublasLtMatmulPreferenceAttributes_t {
            CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1,
            CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK = 3,
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES = 5,
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES = 6,
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES = 7,
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES = 8,
        }
    }
    constants {
        CUBLAS_COMPUTE_32I: u32 = 72;
        CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE: u32 = 2;
    }
    structs {
        cublasLtMatmulAlgo_t {
            data: [u64; 8],
        }
        cublasLtMatmulHeuristicResult_t {
            algo: cublasLtMatmulAlgo_t,
            workspace_bytes as workspaceSize: usize,
            state: cublasStatus_t,
            waves as wavesCount: f32,
            reserved: [c_int; 4],
        }
    }
    functions Functions, cublasStatus_t, hipblasStatus_t, from_cublas {
        fn cublasLtCreate(handle: *mut cublasLtHandle_t);
        fn cublasLtDestroy(handle: cublasLtHandle_t);
        fn cublasLtMatrixLayoutCreate(layout: *mut cublasLtMatrixLayout_t, kind: cudaDataType,
            rows: u64, columns: u64, stride: i64);
        fn cublasLtMatrixLayoutDestroy(layout: cublasLtMatrixLayout_t);
        fn cublasLtMatrixLayoutSetAttribute(layout: cublasLtMatrixLayout_t,
            attribute: cublasLtMatrixLayoutAttribute_t, value: In, bytes: usize);
        fn cublasLtMatmulDescCreate(operation: *mut cublasLtMatmulDesc_t, sums: cublasComputeType_t,
            factors: cudaDataType);
        fn cublasLtMatmulDescDestroy(operation: cublasLtMatmulDesc_t);
        fn cublasLtMatmulDescSetAttribute(operation: cublasLtMatmulDesc_t,
            attribute: cublasLtMatmulDescAttributes_t, value: In, bytes: usize);
        fn cublasLtMatmulDescGetAttribute(operation: cublasLtMatmulDesc_t,
            attribute: cublasLtMatmulDescAttributes_t, value: Out, bytes: usize, written: *mut usize);
        fn cublasLtMatmulPreferenceCreate(preference: *mut cublasLtMatmulPreference_t);
        fn cublasLtMatmulPreferenceDestroy(preference: cublasLtMatmulPreference_t);
        fn cublasLtMatmulPreferenceSetAttribute(preference: cublasLtMatmulPreference_t,
            attribute: cublasLtMatmulPreferenceAttributes_t, value: In, bytes: usize);
        fn cublasLtMatmulAlgoGetHeuristic(handle: cublasLtHandle_t, operation: cublasLtMatmulDesc_t,
            a: cublasLtMatrixLayout_t, b: cublasLtMatrixLayout_t, c: cublasLtMatrixLayout_t,
            d: cublasLtMatrixLayout_t, preference: cublasLtMatmulPreference_t, wanted: c_int,
            results: *mut cublasLtMatmulHeuristicResult_t, found: *mut c_int);
        fn cublasLtMatmul(handle: cublasLtHandle_t, operation: cublasLtMatmulDesc_t, alpha: In,
            a: In, a_layout: cublasLtMatrixLayout_t, b: In, b_layout: cublasLtMatrixLayout_t, beta: In,
            c: In, c_layout: cublasLtMatrixLayout_t, d: Out, d_layout: cublasLtMatrixLayout_t,
            algorithm: *const cublasLtMatmulAlgo_t, workspace: Out, workspace_bytes: usize, stream: CUstream);
    }
}

fn from_cublas(code: u32) -> hipblasStatus_t {
    match cublasStatus_t(code) {
        CUBLAS_STATUS_ALLOC_FAILED => hipblasStatus_t::HIPBLAS_STATUS_ALLOC_FAILED,
        CUBLAS_STATUS_INVALID_VALUE => hipblasStatus_t::HIPBLAS_STATUS_INVALID_VALUE,
        CUBLAS_STATUS_ARCH_MISMATCH => hipblasStatus_t::HIPBLAS_STATUS_ARCH_MISMATCH,
        CUBLAS_STATUS_NOT_SUPPORTED => hipblasStatus_t::HIPBLAS_STATUS_NOT_SUPPORTED,
        _ => hipblasStatus_t::HIPBLAS_STATUS_INTERNAL_ERROR,
    }
}
