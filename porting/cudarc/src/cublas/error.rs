//! cuBLAS's error, and its status for each of ours.

use std::fmt::Display;

use hip_libs::ErrorKind;
use hip_libs::rocblas_sys::rocblas_status;

use super::Result;
use super::sys::cublasStatus_t::{self, *};

status_error! {
    /// A failure of a product.
    CublasError(cublasStatus_t)
}

impl From<hip_libs::Error> for CublasError {
    fn from(error: hip_libs::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Unavailable => CUBLAS_STATUS_NOT_INITIALIZED,
            ErrorKind::InvalidInput => CUBLAS_STATUS_INVALID_VALUE,
            _ => CUBLAS_STATUS_EXECUTION_FAILED,
        };
        Self::new(status, error)
    }
}

#[inline]
pub(super) fn check(status: rocblas_status, call: impl Display) -> Result<()> {
    let class = match status {
        // With too little scratch memory a product takes a slower way, and is right.
        rocblas_status::rocblas_status_success | rocblas_status::rocblas_status_perf_degraded => {
            return Ok(());
        }
        rocblas_status::rocblas_status_invalid_size
        | rocblas_status::rocblas_status_invalid_value
        | rocblas_status::rocblas_status_invalid_pointer => CUBLAS_STATUS_INVALID_VALUE,
        rocblas_status::rocblas_status_memory_error => CUBLAS_STATUS_ALLOC_FAILED,
        rocblas_status::rocblas_status_not_implemented => CUBLAS_STATUS_NOT_SUPPORTED,
        _ => CUBLAS_STATUS_EXECUTION_FAILED,
    };
    Err(CublasError::new(
        class,
        format_args!("{call} failed with {status}"),
    ))
}
