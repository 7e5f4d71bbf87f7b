//! Events. A HIP event is the CUDA event itself.

use std::ffi::c_uint;

use hip_backend_common::arguments::require;
use hip_backend_common::checks;
use hip_sys::{hipError_t, hipEvent_t, hipStream_t};

use crate::context::with_context;

pub(crate) unsafe extern "C" fn hipEventCreateWithFlags(
    event: *mut hipEvent_t,
    flags: c_uint,
) -> hipError_t {
    with_context(|cuda| {
        require(!event.is_null())?;
        // SAFETY: the caller passes a place for the result. The flags that are left have CUDA's values.
        unsafe {
            cuda.driver
                .cuEventCreate(event.cast(), checks::event_flags(flags)?)
        }
    })
}

pub(crate) unsafe extern "C" fn hipEventDestroy(event: hipEvent_t) -> hipError_t {
    with_context(|cuda| {
        checks::handle(event)?;
        // SAFETY: the caller gives up a live event.
        unsafe { cuda.driver.cuEventDestroy_v2(event.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipEventRecord(
    event: hipEvent_t,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        checks::handle(event)?;
        // SAFETY: the caller passes a live event and stream.
        unsafe { cuda.driver.cuEventRecord(event.cast(), stream.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipEventQuery(event: hipEvent_t) -> hipError_t {
    with_context(|cuda| {
        checks::handle(event)?;
        // SAFETY: the caller passes a live event.
        unsafe { cuda.driver.cuEventQuery(event.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipEventSynchronize(event: hipEvent_t) -> hipError_t {
    with_context(|cuda| {
        checks::handle(event)?;
        // SAFETY: the caller passes a live event.
        unsafe { cuda.driver.cuEventSynchronize(event.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipEventElapsedTime(
    milliseconds: *mut f32,
    start: hipEvent_t,
    end: hipEvent_t,
) -> hipError_t {
    with_context(|cuda| {
        require(!milliseconds.is_null())?;
        checks::handle(start).and(checks::handle(end))?;
        // SAFETY: the caller passes a place for the result and live events.
        unsafe {
            cuda.driver
                .cuEventElapsedTime(milliseconds, start.cast(), end.cast())
        }
    })
}
