//! Events. A HIP event is the CUDA event itself.

use std::ffi::c_uint;

use hip_sys::{hipError_t, hipEvent_t, hipStream_t};

use crate::context::with_context;
use crate::status::require;

/// The flags that choose which of AMD's caches an event flushes. CUDA has no such choice.
const RELEASE_SCOPE_FLAGS: c_uint = 0xe000_0000;

pub(crate) unsafe extern "C" fn hipEventCreate(event: *mut hipEvent_t) -> hipError_t {
    // SAFETY: the contracts are the same.
    unsafe { hipEventCreateWithFlags(event, hip_sys::hipEventDefault) }
}

pub(crate) unsafe extern "C" fn hipEventCreateWithFlags(
    event: *mut hipEvent_t,
    flags: c_uint,
) -> hipError_t {
    with_context(|cuda| {
        require(!event.is_null())?;
        // SAFETY: the caller passes a place for the result. The other flags have CUDA's values.
        unsafe {
            cuda.driver
                .cuEventCreate(event.cast(), flags & !RELEASE_SCOPE_FLAGS)
        }
    })
}

pub(crate) unsafe extern "C" fn hipEventDestroy(event: hipEvent_t) -> hipError_t {
    // SAFETY: the caller gives up a live event.
    with_context(|cuda| unsafe { cuda.driver.cuEventDestroy_v2(event.cast()) })
}

pub(crate) unsafe extern "C" fn hipEventRecord(
    event: hipEvent_t,
    stream: hipStream_t,
) -> hipError_t {
    // SAFETY: the caller passes a live event and stream.
    with_context(|cuda| unsafe { cuda.driver.cuEventRecord(event.cast(), stream.cast()) })
}

pub(crate) unsafe extern "C" fn hipEventQuery(event: hipEvent_t) -> hipError_t {
    // SAFETY: the caller passes a live event.
    with_context(|cuda| unsafe { cuda.driver.cuEventQuery(event.cast()) })
}

pub(crate) unsafe extern "C" fn hipEventSynchronize(event: hipEvent_t) -> hipError_t {
    // SAFETY: the caller passes a live event.
    with_context(|cuda| unsafe { cuda.driver.cuEventSynchronize(event.cast()) })
}

pub(crate) unsafe extern "C" fn hipEventElapsedTime(
    milliseconds: *mut f32,
    start: hipEvent_t,
    end: hipEvent_t,
) -> hipError_t {
    with_context(|cuda| {
        require(!milliseconds.is_null())?;
        // SAFETY: the caller passes a place for the result and live events.
        unsafe {
            cuda.driver
                .cuEventElapsedTime(milliseconds, start.cast(), end.cast())
        }
    })
}
