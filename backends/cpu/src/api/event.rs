//! Events.

use std::ffi::c_uint;
use std::sync::Arc;

use hip_sys::{hipError_t, hipEvent_t, hipStream_t};

use super::handles::Handles;
use super::status::{call, require, store};
use super::stream;
use crate::runtime::event::Event;

static EVENTS: Handles<Event, hipError_t> = Handles::new(hipError_t::hipErrorInvalidHandle);

/// Blocking waits, no timing, and the three choices of fence.
const KNOWN_FLAGS: c_uint =
    hip_sys::hipEventBlockingSync | hip_sys::hipEventDisableTiming | 0xe000_0000;

pub(super) unsafe extern "C" fn hipEventCreate(event: *mut hipEvent_t) -> hipError_t {
    // SAFETY: the contract is the same.
    unsafe { hipEventCreateWithFlags(event, hip_sys::hipEventDefault) }
}

pub(super) unsafe extern "C" fn hipEventCreateWithFlags(
    event: *mut hipEvent_t,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        require(flags & !KNOWN_FLAGS == 0)?;
        let is_timed = flags & hip_sys::hipEventDisableTiming == 0;
        // SAFETY: the caller passes a place for the result.
        unsafe { store(event, || Ok(EVENTS.insert(Arc::new(Event::new(is_timed))))) }
    })
}

pub(super) unsafe extern "C" fn hipEventDestroy(event: hipEvent_t) -> hipError_t {
    call(|| EVENTS.remove(event).map(drop))
}

pub(super) unsafe extern "C" fn hipEventRecord(
    event: hipEvent_t,
    stream: hipStream_t,
) -> hipError_t {
    call(|| EVENTS.get(event)?.record(&stream::resolve(stream)?))
}

pub(super) unsafe extern "C" fn hipStreamWaitEvent(
    stream: hipStream_t,
    event: hipEvent_t,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        require(flags == 0)?;
        EVENTS.get(event)?.hold(&stream::resolve(stream)?)
    })
}

pub(super) unsafe extern "C" fn hipEventQuery(event: hipEvent_t) -> hipError_t {
    call(|| EVENTS.get(event)?.query())
}

pub(super) unsafe extern "C" fn hipEventSynchronize(event: hipEvent_t) -> hipError_t {
    call(|| EVENTS.get(event)?.synchronize())
}

pub(super) unsafe extern "C" fn hipEventElapsedTime(
    milliseconds: *mut f32,
    start: hipEvent_t,
    end: hipEvent_t,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe {
        store(milliseconds, || {
            EVENTS.get(end)?.milliseconds_since(&*EVENTS.get(start)?)
        })
    })
}
