//! Copies and fills. Addresses are unified, so the driver finds each copy's direction itself.

use std::ffi::{c_int, c_void};
use std::ptr;

use hip_backend_common::arguments::require;
use hip_backend_common::call::Status;
use hip_backend_common::checks::{self, Direction};
use hip_sys::{hipError_t, hipMemcpyKind, hipStream_t};

use crate::context::with_context;
use crate::driver::Cuda;
use crate::sys::cuda::{CU_MEMORYTYPE_UNIFIED, CUDA_MEMCPY2D, CUdeviceptr};

impl Cuda {
    /// The driver would take an address that it does not know for the host's, and follow it.
    ///
    /// # Safety
    /// `stream` is live.
    unsafe fn check_sides(
        &self,
        to: *mut c_void,
        from: *mut c_void,
        direction: Direction,
        stream: hipStream_t,
    ) -> Status {
        require(!to.is_null() && !from.is_null())?;
        let is_known = |side| self.describe(side).map(|found| found.is_known());
        let is_plausible = match (direction.to_device, direction.from_device) {
            (false, false) => true,
            (true, false) => is_known(to)?,
            (false, true) => is_known(from)?,
            (true, true) => is_known(to)? || is_known(from)?,
        };
        if is_plausible {
            return Ok(());
        }
        // Memory that a capture allocated does not exist until its graph runs.
        // SAFETY: the caller's promise.
        require(unsafe { self.is_capturing(stream) }?)
    }
}

/// Waits for a call that was queued on the null stream. CUDA's own blocking copies may return
/// before the data has arrived, and AMD's do not.
fn wait_for(queued: hipError_t) -> hipError_t {
    if queued != hipError_t::hipSuccess {
        return queued;
    }
    // SAFETY: the null stream always exists.
    unsafe { crate::stream::hipStreamSynchronize(ptr::null_mut()) }
}

pub(crate) unsafe extern "C" fn hipMemcpy(
    to: *mut c_void,
    from: *mut c_void,
    bytes: usize,
    kind: hipMemcpyKind,
) -> hipError_t {
    // SAFETY: the caller's memory stays valid until the wait is over.
    wait_for(unsafe { hipMemcpyAsync(to, from, bytes, kind, ptr::null_mut()) })
}

pub(crate) unsafe extern "C" fn hipMemcpyAsync(
    to: *mut c_void,
    from: *mut c_void,
    bytes: usize,
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        let direction = checks::direction(kind)?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for both ranges and the stream.
        unsafe {
            cuda.check_sides(to, from, direction, stream)?;
            cuda.driver
                .cuMemcpyAsync(to as CUdeviceptr, from as CUdeviceptr, bytes, stream.cast())
        }
    })
}

hip_backend_common::directed_copies!();

pub(crate) unsafe extern "C" fn hipMemcpy2DAsync(
    to: *mut c_void,
    to_pitch: usize,
    from: *mut c_void,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        checks::direction(kind)?;
        if width == 0 || height == 0 {
            return Ok(());
        }
        require(!to.is_null() && !from.is_null())?;
        if width > to_pitch.min(from_pitch) {
            return Err(hipError_t::hipErrorInvalidPitchValue);
        }
        let copy = CUDA_MEMCPY2D {
            srcMemoryType: CU_MEMORYTYPE_UNIFIED,
            srcDevice: from as CUdeviceptr,
            srcPitch: from_pitch,
            dstMemoryType: CU_MEMORYTYPE_UNIFIED,
            dstDevice: to as CUdeviceptr,
            dstPitch: to_pitch,
            WidthInBytes: width,
            Height: height,
            ..Default::default()
        };
        // SAFETY: the caller vouches for both rectangles and the stream.
        unsafe { cuda.driver.cuMemcpy2DAsync_v2(&copy, stream.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipMemcpyPeerAsync(
    to: *mut c_void,
    to_device: c_int,
    from: *mut c_void,
    from_device: c_int,
    bytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        let to_context = cuda.context(cuda.device(to_device)?)?;
        let from_context = cuda.context(cuda.device(from_device)?)?;
        require(bytes == 0 || !(to.is_null() || from.is_null()))?;
        let (to, from, stream) = (to as CUdeviceptr, from as CUdeviceptr, stream.cast());
        // SAFETY: the caller vouches for both ranges and the stream.
        unsafe {
            match bytes {
                0 => Ok(()),
                // Unlike a copy between contexts, this one can be captured.
                _ if to_device == from_device => cuda.driver.cuMemcpyAsync(to, from, bytes, stream),
                _ => {
                    cuda.driver
                        .cuMemcpyPeerAsync(to, to_context, from, from_context, bytes, stream)
                }
            }
        }
    })
}

pub(crate) unsafe extern "C" fn hipMemset(
    to: *mut c_void,
    value: c_int,
    bytes: usize,
) -> hipError_t {
    // SAFETY: the caller vouches for the range.
    wait_for(unsafe { hipMemsetAsync(to, value, bytes, ptr::null_mut()) })
}

pub(crate) unsafe extern "C" fn hipMemsetAsync(
    to: *mut c_void,
    value: c_int,
    bytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        if bytes == 0 {
            return Ok(());
        }
        require(!to.is_null())?;
        // SAFETY: the caller vouches for the range and the stream.
        unsafe {
            cuda.driver
                .cuMemsetD8Async(to as CUdeviceptr, value as u8, bytes, stream.cast())
        }
    })
}
