//! Streams. A HIP stream is the CUDA stream itself; the special handles have the same values.

use std::ffi::{c_int, c_uint, c_void};

use hip_backend_common::arguments::{require, require_or};
use hip_backend_common::call::Status;
use hip_backend_common::checks;
use hip_sys::{hipError_t, hipEvent_t, hipHostFn_t, hipStream_t, hipStreamCallback_t};

use crate::context::with_context;
use crate::driver::Cuda;
use crate::sys::codes::from_cuda;
use crate::sys::cuda::{CU_STREAM_CAPTURE_STATUS_NONE, CUresult, CUstream};

impl Cuda {
    /// # Safety
    /// `stream` is live.
    pub unsafe fn is_capturing(&self, stream: hipStream_t) -> Status<bool> {
        let mut capture = CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the caller's promise, and the output is a local.
        unsafe { self.driver.cuStreamIsCapturing(stream.cast(), &mut capture) }?;
        Ok(capture != CU_STREAM_CAPTURE_STATUS_NONE)
    }
}

/// Whether it is null or `hipStreamLegacy`, which older headers lack.
pub(crate) fn is_null_stream(stream: hipStream_t) -> bool {
    stream.addr() <= 1
}

pub(crate) unsafe extern "C" fn hipStreamCreateWithPriority(
    stream: *mut hipStream_t,
    flags: c_uint,
    priority: c_int,
) -> hipError_t {
    with_context(|cuda| {
        require(!stream.is_null() && flags & !hip_sys::hipStreamNonBlocking == 0)?;
        // SAFETY: the caller passes a place for the result. The flag has CUDA's value, and the
        // driver clamps the priority as AMD's runtime does.
        unsafe {
            cuda.driver
                .cuStreamCreateWithPriority(stream.cast(), flags, priority)
        }
    })
}

pub(crate) unsafe extern "C" fn hipStreamGetPriority(
    stream: hipStream_t,
    priority: *mut c_int,
) -> hipError_t {
    with_context(|cuda| {
        require(!priority.is_null())?;
        // SAFETY: the caller passes a live stream and a place for the result.
        unsafe { cuda.driver.cuStreamGetPriority(stream.cast(), priority) }
    })
}

pub(crate) unsafe extern "C" fn hipDeviceGetStreamPriorityRange(
    least: *mut c_int,
    greatest: *mut c_int,
) -> hipError_t {
    // SAFETY: each of the caller's places is null or valid, and the driver skips a null one.
    with_context(|cuda| unsafe { cuda.driver.cuCtxGetStreamPriorityRange(least, greatest) })
}

pub(crate) unsafe extern "C" fn hipStreamDestroy(stream: hipStream_t) -> hipError_t {
    with_context(|cuda| {
        let is_special = is_null_stream(stream) || stream == hip_sys::hipStreamPerThread;
        require_or(!is_special, hipError_t::hipErrorInvalidHandle)?;
        // SAFETY: the caller gives up a live stream.
        unsafe { cuda.driver.cuStreamDestroy_v2(stream.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipStreamSynchronize(stream: hipStream_t) -> hipError_t {
    // SAFETY: the caller passes a live stream.
    with_context(|cuda| unsafe { cuda.driver.cuStreamSynchronize(stream.cast()) })
}

pub(crate) unsafe extern "C" fn hipStreamQuery(stream: hipStream_t) -> hipError_t {
    // SAFETY: the caller passes a live stream.
    with_context(|cuda| unsafe { cuda.driver.cuStreamQuery(stream.cast()) })
}

pub(crate) unsafe extern "C" fn hipStreamWaitEvent(
    stream: hipStream_t,
    event: hipEvent_t,
    flags: c_uint,
) -> hipError_t {
    with_context(|cuda| {
        let is_external = checks::wait_flags(flags)?;
        checks::handle(event)?;
        // SAFETY: the caller passes a live stream and event.
        unsafe {
            require_or(
                !is_external || cuda.is_capturing(stream)?,
                hipError_t::hipErrorInvalidHandle,
            )?;
            cuda.driver
                .cuStreamWaitEvent(stream.cast(), event.cast(), flags)
        }
    })
}

pub(crate) unsafe extern "C" fn hipLaunchHostFunc(
    stream: hipStream_t,
    function: hipHostFn_t,
    data: *mut c_void,
) -> hipError_t {
    with_context(|cuda| {
        require(function.is_some())?;
        // SAFETY: the caller vouches for the stream, the function and its data.
        unsafe { cuda.driver.cuLaunchHostFunc(stream.cast(), function, data) }
    })
}

struct Callback {
    function: unsafe extern "C" fn(hipStream_t, hipError_t, *mut c_void),
    data: *mut c_void,
}

/// # Safety
/// `callback` came from `Box::into_raw` and is passed here once.
unsafe extern "C" fn relay(stream: CUstream, code: CUresult, callback: *mut c_void) {
    let code = if code.0 == 0 {
        hipError_t::hipSuccess
    } else {
        from_cuda(code.0)
    };
    // SAFETY: the box is ours by the contract, and whoever added the callback vouched for it.
    unsafe {
        let callback = Box::from_raw(callback.cast::<Callback>());
        (callback.function)(stream.cast(), code, callback.data);
    }
}

pub(crate) unsafe extern "C" fn hipStreamAddCallback(
    stream: hipStream_t,
    function: hipStreamCallback_t,
    data: *mut c_void,
    flags: c_uint,
) -> hipError_t {
    with_context(|cuda| {
        require(flags == 0)?;
        let function = function.ok_or(hipError_t::hipErrorInvalidValue)?;
        let callback = Box::into_raw(Box::new(Callback { function, data }));
        // SAFETY: the driver calls `relay` once if this succeeds; otherwise the box is still ours.
        unsafe {
            cuda.driver
                .cuStreamAddCallback(stream.cast(), Some(relay), callback.cast(), 0)
                .inspect_err(|_| drop(Box::from_raw(callback)))
        }
    })
}
