//! The handle, and the way from it to a stream's rocBLAS.

use std::sync::Arc;

use hip_libs::blas::Blas;
use hip_libs::rocblas_sys::{rocblas_handle, rocblas_operation, rocblas_status};

use super::Result;
use super::error::CublasError;
use super::sys::cublasStatus_t::*;
use super::sys::{cublasHandle_t, cublasOperation_t, cublasPointerMode_t};
use crate::driver::CudaStream;

/// What a [`cublasHandle_t`] points to.
#[allow(non_camel_case_types)]
#[derive(Debug)]
pub struct cublasContext {
    stream: Arc<CudaStream>,
}

/// All handles on a stream share one, as it is slow to make and has much scratch memory.
#[inline]
fn library_of(stream: &CudaStream) -> Result<&Blas> {
    if let Some(blas) = stream.queue.blas.get() {
        return Ok(blas);
    }
    let blas = Blas::new(stream.hip())?;
    Ok(stream.queue.blas.get_or_init(|| blas))
}

/// Makes the library ready now, since a capture could not. If it is missing, only a product says so:
/// candle makes a handle for every device, whether it multiplies or not.
fn prepare(stream: &CudaStream) -> Result<()> {
    match library_of(stream) {
        Err(error) if error.0 != CUBLAS_STATUS_NOT_INITIALIZED => Err(error),
        _ => Ok(()),
    }
}

impl cublasContext {
    /// Adds `call` to the stream. Its memory was declared when its addresses were lent.
    #[inline]
    pub(super) fn enqueue(
        &self,
        name: &str,
        call: impl FnOnce(rocblas_handle) -> rocblas_status,
    ) -> Result<rocblas_status> {
        (self.stream.context().check_err())
            .map_err(|error| CublasError::new(CUBLAS_STATUS_EXECUTION_FAILED, error))?;
        Ok(library_of(&self.stream)?.enqueue(self.stream.hip().work(name), call)?)
    }
}

impl cublasOperation_t {
    pub(super) fn to_rocblas(self) -> rocblas_operation {
        match self {
            Self::CUBLAS_OP_N => rocblas_operation::rocblas_operation_none,
            // All served types are real.
            Self::CUBLAS_OP_T | Self::CUBLAS_OP_C => rocblas_operation::rocblas_operation_transpose,
        }
    }
}

/// Matrix products on one stream. See [`Gemm`](super::Gemm) and [`Gemv`](super::Gemv).
#[derive(Debug)]
pub struct CudaBlas {
    /// It comes from a `Box`, and stays the same when this value moves.
    handle: cublasHandle_t,
}

// SAFETY: it owns its context, which any thread may use, and changes it only under `&mut`.
unsafe impl Send for CudaBlas {}
// SAFETY: as above.
unsafe impl Sync for CudaBlas {}

impl CudaBlas {
    /// A handle whose products go to `stream`.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self> {
        prepare(&stream)?;
        let handle = Box::into_raw(Box::new(cublasContext { stream }));
        Ok(Self { handle })
    }

    /// The handle for the functions of [`result`](super::result), which is valid while this value lives.
    pub fn handle(&self) -> &cublasHandle_t {
        &self.handle
    }

    pub(super) fn context(&self) -> &cublasContext {
        // SAFETY: this value owns it.
        unsafe { &*self.handle }
    }

    pub(super) fn stream(&self) -> &CudaStream {
        &self.context().stream
    }

    /// Sends later products to `stream`.
    ///
    /// # Safety
    /// No other thread is using a copy of the [`handle`](Self::handle).
    pub unsafe fn set_stream(&mut self, stream: Arc<CudaStream>) -> Result<()> {
        prepare(&stream)?;
        // SAFETY: this value owns it, and nothing else is using it.
        unsafe { (*self.handle).stream = stream };
        Ok(())
    }

    /// Accepts only the mode in which `alpha` and `beta` are on the host.
    pub fn set_pointer_mode(&self, mode: cublasPointerMode_t) -> Result<()> {
        if mode == cublasPointerMode_t::CUBLAS_POINTER_MODE_HOST {
            return Ok(());
        }
        let message = format_args!("the stand-in for cudarc does not serve {mode:?}");
        Err(CublasError::new(CUBLAS_STATUS_NOT_SUPPORTED, message))
    }

    /// Always the mode in which `alpha` and `beta` are on the host.
    pub fn get_pointer_mode(&self) -> Result<cublasPointerMode_t> {
        Ok(cublasPointerMode_t::CUBLAS_POINTER_MODE_HOST)
    }
}

impl Drop for CudaBlas {
    fn drop(&mut self) {
        // SAFETY: it came from a `Box`, and this is its only owner.
        drop(unsafe { Box::from_raw(self.handle) });
    }
}
