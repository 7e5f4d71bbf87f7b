//! Copies and fills.

use std::ffi::{c_int, c_void};
use std::ptr;

use hip_backend_common::call::call;
use hip_backend_common::checks::{self, Direction};
use hip_sys::{hipError_t, hipMemcpyKind, hipStream_t};

use super::stream;
use crate::Result;
use crate::runtime::device::Device;
use crate::runtime::operation::{Operation, Rows};
use crate::runtime::{capture_rules, default_streams};

/// Submits a copy between two sides, each an address and a pitch.
///
/// # Safety
/// The contract is that of `hipMemcpy2DAsync`.
unsafe fn copy(
    to: (*mut c_void, usize),
    from: (*mut c_void, usize),
    size: [usize; 2],
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> Result<()> {
    let Direction {
        from_device,
        to_device,
    } = checks::direction(kind)?;
    let stream = stream::resolve(stream)?;
    if size.contains(&0) {
        return Ok(());
    }
    // SAFETY: a copy of pageable memory ends before this returns. In a capture the caller must keep
    // that memory for the graph.
    let (to, from) = unsafe {
        (
            Rows::new(to.0 as usize, to.1, size, to_device)?.writable()?,
            Rows::new(from.0 as usize, from.1, size, from_device)?,
        )
    };
    let must_wait = (to.is_pageable() || from.is_pageable()) && stream.capture.get().is_none();
    let operation = Operation::Copy { to, from };
    if must_wait {
        stream.run_now(operation)
    } else {
        stream.submit(operation)
    }
}

fn fill(to: *mut c_void, value: c_int, bytes: usize, stream: hipStream_t) -> Result<()> {
    let stream = stream::resolve(stream)?;
    if bytes == 0 {
        return Ok(());
    }
    // SAFETY: only memory that the device knows is accepted.
    let to = unsafe { Rows::new(to as usize, bytes, [bytes, 1], true) }?.writable()?;
    stream.submit(Operation::Fill {
        to,
        value: value as u8,
    })
}

/// Submits work to the null stream and waits for it.
fn synchronously(submit: impl FnOnce(hipStream_t) -> Result<()>) -> hipError_t {
    call(|| {
        capture_rules::refuse_if_any(hipError_t::hipErrorStreamCaptureImplicit)?;
        submit(ptr::null_mut())?;
        default_streams::null(Device::current()?).synchronize()
    })
}

pub(super) unsafe extern "C" fn hipMemcpy(
    to: *mut c_void,
    from: *mut c_void,
    bytes: usize,
    kind: hipMemcpyKind,
) -> hipError_t {
    // SAFETY: the contract is the same, for one row.
    synchronously(|stream| unsafe { copy((to, bytes), (from, bytes), [bytes, 1], kind, stream) })
}

pub(super) unsafe extern "C" fn hipMemcpyAsync(
    to: *mut c_void,
    from: *mut c_void,
    bytes: usize,
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> hipError_t {
    // SAFETY: the contract is the same, for one row.
    call(|| unsafe { copy((to, bytes), (from, bytes), [bytes, 1], kind, stream) })
}

hip_backend_common::directed_copies!();

pub(super) unsafe extern "C" fn hipMemcpy2DAsync(
    to: *mut c_void,
    to_pitch: usize,
    from: *mut c_void,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> hipError_t {
    // SAFETY: the contract is the same.
    call(|| unsafe {
        copy(
            (to, to_pitch),
            (from, from_pitch),
            [width, height],
            kind,
            stream,
        )
    })
}

pub(super) unsafe extern "C" fn hipMemcpyPeerAsync(
    to: *mut c_void,
    to_device: c_int,
    from: *mut c_void,
    from_device: c_int,
    bytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    call(|| {
        Device::get(to_device).and(Device::get(from_device))?;
        let kind = hipMemcpyKind::hipMemcpyDeviceToDevice;
        // SAFETY: between devices, only memory that they know is accepted.
        unsafe { hipMemcpyAsync(to, from, bytes, kind, stream) }.result()
    })
}

pub(super) unsafe extern "C" fn hipMemset(
    to: *mut c_void,
    value: c_int,
    bytes: usize,
) -> hipError_t {
    synchronously(|stream| fill(to, value, bytes, stream))
}

pub(super) unsafe extern "C" fn hipMemsetAsync(
    to: *mut c_void,
    value: c_int,
    bytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    call(|| fill(to, value, bytes, stream))
}
