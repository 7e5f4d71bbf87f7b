//! Events.

use std::ffi::c_uint;
use std::sync::Arc;

use hip_backend_common::arguments::store;
use hip_backend_common::call::call;
use hip_backend_common::checks;
use hip_backend_common::handles::Handles;
use hip_sys::{hipError_t, hipEvent_t, hipStream_t};

use super::stream;
use crate::runtime::device::Device;
use crate::runtime::event::Event;

static EVENTS: Handles<Event, hipError_t> = Handles::new(hipError_t::hipErrorInvalidHandle);

pub(super) unsafe extern "C" fn hipEventCreateWithFlags(
    event: *mut hipEvent_t,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        let is_timed = checks::event_flags(flags)? & hip_sys::hipEventDisableTiming == 0;
        let new = Event::new(Device::current()?, is_timed);
        // SAFETY: the caller passes a place for the result.
        unsafe { store(event, || Ok(EVENTS.insert(Arc::new(new)))) }
    })
}

pub(super) unsafe extern "C" fn hipEventDestroy(event: hipEvent_t) -> hipError_t {
    call(|| {
        checks::handle(event)?;
        let removed = EVENTS.remove(event).map(drop);
        removed.or(Err(hipError_t::hipErrorContextIsDestroyed))
    })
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
        let (is_external, stream) = (checks::wait_flags(flags)?, stream::resolve(stream)?);
        if is_external {
            // It means something only in a capture, and a graph here has no node that waits for an event.
            return Err(match stream.capture.get() {
                Some(_) => hipError_t::hipErrorNotSupported,
                None => hipError_t::hipErrorInvalidHandle,
            });
        }
        EVENTS.get(event)?.enqueue_wait(&stream)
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
