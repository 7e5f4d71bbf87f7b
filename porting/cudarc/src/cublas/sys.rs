//! cuBLAS's types. An enum has only the variants that are served, and there are no C functions.

pub use super::handle::cublasContext;

/// What [`CudaBlas::handle`](super::CudaBlas::handle) gives, for the functions of [`result`](super::result).
#[allow(non_camel_case_types)]
pub type cublasHandle_t = *mut cublasContext;

c_enums! {
    /// The class of a [`CublasError`](super::result::CublasError).
    cublasStatus_t {
        CUBLAS_STATUS_SUCCESS = 0,
        CUBLAS_STATUS_NOT_INITIALIZED = 1,
        CUBLAS_STATUS_ALLOC_FAILED = 3,
        CUBLAS_STATUS_INVALID_VALUE = 7,
        CUBLAS_STATUS_EXECUTION_FAILED = 13,
        CUBLAS_STATUS_NOT_SUPPORTED = 15,
    }

    /// Whether a matrix is used as it is stored, or transposed.
    cublasOperation_t {
        CUBLAS_OP_N = 0,
        CUBLAS_OP_T = 1,
        CUBLAS_OP_C = 2,
    }

    /// Where `alpha` and `beta` are. Asking for the device is an error.
    cublasPointerMode_t {
        CUBLAS_POINTER_MODE_HOST = 0,
        CUBLAS_POINTER_MODE_DEVICE = 1,
    }

    /// The type of a matrix's elements.
    cudaDataType_t = cudaDataType {
        CUDA_R_32F = 0,
        CUDA_R_64F = 1,
        CUDA_R_16F = 2,
        CUDA_R_16BF = 14,
    }

    /// The type of `alpha` and `beta`, and the least precision of the sums. Those are never made in
    /// less than `f32`.
    cublasComputeType_t {
        CUBLAS_COMPUTE_16F = 64,
        CUBLAS_COMPUTE_16F_PEDANTIC = 65,
        CUBLAS_COMPUTE_32F = 68,
        CUBLAS_COMPUTE_32F_PEDANTIC = 69,
        CUBLAS_COMPUTE_64F = 70,
        CUBLAS_COMPUTE_64F_PEDANTIC = 71,
        CUBLAS_COMPUTE_32F_FAST_16F = 74,
        CUBLAS_COMPUTE_32F_FAST_16BF = 75,
        CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
    }

    /// Both leave the choice of an algorithm to the library.
    cublasGemmAlgo_t {
        CUBLAS_GEMM_DFALT = -1,
        CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    }
}

impl cublasGemmAlgo_t {
    /// Another name for `CUBLAS_GEMM_DFALT`.
    pub const CUBLAS_GEMM_DEFAULT: Self = Self::CUBLAS_GEMM_DFALT;
    /// Another name for `CUBLAS_GEMM_DEFAULT_TENSOR_OP`.
    pub const CUBLAS_GEMM_DFALT_TENSOR_OP: Self = Self::CUBLAS_GEMM_DEFAULT_TENSOR_OP;
}
