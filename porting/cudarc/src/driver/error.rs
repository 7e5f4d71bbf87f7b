//! The driver's error, and CUDA's status for each of hip-safe's errors.

use std::fmt::Display;

use hip_safe::ErrorKind;
use hip_safe::hip_sys::hipError_t;

use super::sys::CUresult;

status_error! {
    /// A failure of a device, a stream, a copy or a module.
    DriverError(CUresult)
}

impl DriverError {
    pub(super) fn invalid_value(message: impl Display) -> Self {
        Self::new(CUresult::CUDA_ERROR_INVALID_VALUE, message)
    }
}

impl From<hip_safe::Error> for DriverError {
    #[cold]
    fn from(error: hip_safe::Error) -> Self {
        let status = match (error.kind(), error.code()) {
            (ErrorKind::Unavailable, _) => CUresult::CUDA_ERROR_NOT_INITIALIZED,
            (ErrorKind::NoDevice, _) if hip_safe::Device::count().is_ok_and(|count| count > 0) => {
                CUresult::CUDA_ERROR_INVALID_DEVICE
            }
            (ErrorKind::NoDevice, _) => CUresult::CUDA_ERROR_NO_DEVICE,
            (ErrorKind::OutOfMemory, _) => CUresult::CUDA_ERROR_OUT_OF_MEMORY,
            (ErrorKind::InvalidInput, _) | (_, Some(hipError_t::hipErrorInvalidValue)) => {
                CUresult::CUDA_ERROR_INVALID_VALUE
            }
            (ErrorKind::InvalidState, _) => CUresult::CUDA_ERROR_ILLEGAL_STATE,
            (ErrorKind::NotSupported, _) => CUresult::CUDA_ERROR_NOT_SUPPORTED,
            (ErrorKind::NotFound, _) => CUresult::CUDA_ERROR_NOT_FOUND,
            (ErrorKind::WrongTarget, _) => CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
            (ErrorKind::Compile | ErrorKind::TimedOut, _) => CUresult::CUDA_ERROR_INVALID_PTX,
            (ErrorKind::Io, _) => CUresult::CUDA_ERROR_FILE_NOT_FOUND,
            (_, Some(hipError_t::hipErrorIllegalAddress)) => CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
            (_, Some(hipError_t::hipErrorAssert)) => CUresult::CUDA_ERROR_ASSERT,
            _ if error.is_device_fault() => CUresult::CUDA_ERROR_LAUNCH_FAILED,
            _ => CUresult::CUDA_ERROR_UNKNOWN,
        };
        Self::new(status, error)
    }
}
