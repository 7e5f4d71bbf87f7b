//! Making a hipBLASLt handle, which ends the process if one of its own HIP calls fails.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use hip_safe::Device;
use hip_safe::hip_sys::{hipMemGetInfo, hipStreamSynchronize};
use hipblaslt_sys::{hipblasLtCreate, hipblasLtDestroy, hipblasLtGetVersion, rocm7};

use crate::error::checked;
use crate::handle::Handle;
use crate::{Error, ErrorKind, Result};

/// A handle of ROCm 7.2 allocates 25 MiB.
const LEAST_FREE_BYTES: usize = 64 << 20;

pub(super) fn create_handle(device: Device) -> Result<Arc<Handle<c_void>>> {
    let create = |raw: &mut _| {
        require_memory()?;
        // SAFETY: the output is the caller's local.
        unsafe { checked!(hipblasLtCreate(raw)) }?;
        // The library clears its counters on the null stream, for which ours do not wait.
        // SAFETY: no stream captures. A failure stays with the device, and its next work reports it.
        _ = unsafe { hipStreamSynchronize(ptr::null_mut()) };
        Ok(())
    };
    // SAFETY: that is how a handle ends.
    let handle = unsafe { Handle::new(device, create, |raw| _ = hipblasLtDestroy(raw)) }?;
    let mut version = 0;
    // SAFETY: the handle is live, and the output is a local.
    let ask = || unsafe { checked!(hipblasLtGetVersion(handle.raw(), &mut version)) };
    device.with_current(ask)??;
    // Before 1.0 it ignores an epilogue that it does not know, and has one type for both kinds of fp8.
    let (major, minor) = (
        version / rocm7::MAJOR_FACTOR,
        version % rocm7::MAJOR_FACTOR / 100,
    );
    if major != rocm7::MAJOR {
        let message = format_args!(
            "hipBLASLt is version {major}.{minor}, and this program needs {}.x. Version 1.0 came with ROCm 7",
            rocm7::MAJOR
        );
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    Ok(handle)
}

/// It asks the runtime itself, since hip-safe's cached memory is of no use to the library.
fn require_memory() -> Result<()> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: the outputs are locals.
    unsafe { checked!(hipMemGetInfo(&mut free, &mut total)) }?;
    if free < LEAST_FREE_BYTES {
        let message = format_args!(
            "the device has {} MiB free, and hipBLASLt needs {}",
            free >> 20,
            LEAST_FREE_BYTES >> 20
        );
        return Err(Error::new(ErrorKind::Device, message));
    }
    Ok(())
}
