//! Streams and host callbacks.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use hip_backend_common::arguments::{offer, require, store};
use hip_backend_common::call::call;
use hip_backend_common::handles::Handles;
use hip_sys::{hipError_t, hipStream_t, hipStreamCallback_t, hipStreamPerThread};

use crate::Result;
use crate::runtime::device::Device;
use crate::runtime::operation::Operation;
use crate::runtime::queue::Role;
use crate::runtime::stream::Stream;
use crate::runtime::{capture_rules, default_streams};

static STREAMS: Handles<Stream, hipError_t> = Handles::new(hipError_t::hipErrorInvalidHandle);

/// AMD's range. A lower number is more urgent.
const LEAST_PRIORITY: c_int = 1;
const GREATEST_PRIORITY: c_int = -1;

pub(crate) fn resolve(handle: hipStream_t) -> Result<Arc<Stream>> {
    match handle.addr() {
        // Null and `hipStreamLegacy`, which older headers lack.
        0 | 1 => Device::current().map(default_streams::null),
        _ if handle == hipStreamPerThread => Device::current().map(default_streams::per_thread),
        _ => STREAMS.get(handle),
    }
}

pub(super) unsafe extern "C" fn hipStreamCreateWithPriority(
    stream: *mut hipStream_t,
    flags: c_uint,
    priority: c_int,
) -> hipError_t {
    call(|| {
        let priority = priority.clamp(GREATEST_PRIORITY, LEAST_PRIORITY);
        let role = match flags {
            hip_sys::hipStreamDefault => Role::Blocking,
            hip_sys::hipStreamNonBlocking => Role::NonBlocking,
            _ => return Err(hipError_t::hipErrorInvalidValue),
        };
        let create = || {
            let new = Stream::new(Device::current()?, role, priority);
            // So that one stream too many fails here, and not at some use or free.
            new.queue.start()?;
            Ok(STREAMS.insert(new))
        };
        // SAFETY: the caller passes a place for the result.
        unsafe { store(stream, create) }
    })
}

pub(super) unsafe extern "C" fn hipStreamGetPriority(
    stream: hipStream_t,
    priority: *mut c_int,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(priority, || Ok(resolve(stream)?.priority)) })
}

pub(super) unsafe extern "C" fn hipDeviceGetStreamPriorityRange(
    least: *mut c_int,
    greatest: *mut c_int,
) -> hipError_t {
    call(|| {
        Device::current()?;
        // SAFETY: the caller passes null or a place for each result.
        unsafe {
            offer(least, LEAST_PRIORITY);
            offer(greatest, GREATEST_PRIORITY);
        }
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipStreamDestroy(stream: hipStream_t) -> hipError_t {
    call(|| STREAMS.remove(stream).map(|stream| stream.close()))
}

pub(super) unsafe extern "C" fn hipStreamSynchronize(stream: hipStream_t) -> hipError_t {
    call(|| resolve(stream)?.synchronize())
}

pub(super) unsafe extern "C" fn hipStreamQuery(stream: hipStream_t) -> hipError_t {
    call(|| resolve(stream)?.query())
}

pub(super) unsafe extern "C" fn hipStreamAddCallback(
    stream: hipStream_t,
    function: hipStreamCallback_t,
    data: *mut c_void,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        require(flags == 0)?;
        let function = function.ok_or(hipError_t::hipErrorInvalidValue)?;
        let (handle, data) = (stream.addr(), data as usize);
        // SAFETY: the caller passes a function that takes this data on any thread.
        let callback = move |status| unsafe {
            function(ptr::without_provenance_mut(handle), status, data as _)
        };
        let stream = resolve(stream)?;
        stream.capture.refuse()?;
        if stream.queue.role == Role::Null && capture_rules::null_stream_is_blocked() {
            capture_rules::refuse_if_any(hipError_t::hipErrorStreamCaptureImplicit)?;
        }
        stream.submit(Operation::Callback(Arc::new(callback)))
    })
}

#[cfg(hip_at_least = "5.3")]
pub(super) unsafe extern "C" fn hipLaunchHostFunc(
    stream: hipStream_t,
    function: hip_sys::hipHostFn_t,
    data: *mut c_void,
) -> hipError_t {
    call(|| {
        let function = function.ok_or(hipError_t::hipErrorInvalidValue)?;
        let data = data as usize;
        // SAFETY: the caller passes a function that takes this data on any thread.
        let callback = move |_| unsafe { function(data as _) };
        resolve(stream)?.submit(Operation::Callback(Arc::new(callback)))
    })
}
