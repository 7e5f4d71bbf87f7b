//! Devices.

use std::ffi::{c_int, c_uint};

use hip_backend_common::arguments::{require, require_or, store};
use hip_backend_common::call::call;
use hip_backend_common::checks;
use hip_backend_common::launch::MAX_GRID;
use hip_backend_common::texts::c_chars;
use hip_sys::{hipDeviceProp_t, hipError_t};

use crate::runtime::device::Device;
use crate::runtime::{capture_rules, queue};
use crate::{MAX_BLOCK_THREADS, MAX_SHARED_BYTES, TARGET};

/// A core runs one block at a time, so more would only make launches with more coroutines.
pub(super) const THREADS_PER_CORE: c_int = MAX_BLOCK_THREADS as c_int;

pub(super) unsafe extern "C" fn hipInit(flags: c_uint) -> hipError_t {
    call(|| Device::all().and(require(flags == 0)))
}

pub(super) unsafe extern "C" fn hipGetDeviceCount(count: *mut c_int) -> hipError_t {
    call(|| {
        let devices = Device::all();
        // SAFETY: the caller passes a place for the result.
        unsafe { store(count, || Ok(devices.map_or(0, <[_]>::len) as c_int)) }
            .and(devices.map(drop))
    })
}

pub(super) unsafe extern "C" fn hipGetDevice(ordinal: *mut c_int) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(ordinal, || Ok(Device::current()?.ordinal)) })
}

pub(super) unsafe extern "C" fn hipSetDevice(ordinal: c_int) -> hipError_t {
    call(|| Device::get(ordinal).map(Device::make_current))
}

pub(super) unsafe extern "C" fn hipSetDeviceFlags(flags: c_uint) -> hipError_t {
    call(|| {
        *Device::current()?.schedule.lock() = checks::device_flags(flags)?;
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipGetDeviceFlags(flags: *mut c_uint) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(flags, || Ok(*Device::current()?.schedule.lock())) })
}

pub(super) unsafe extern "C" fn hipDeviceSynchronize() -> hipError_t {
    call(|| {
        capture_rules::refuse_if_any(hipError_t::hipErrorStreamCaptureUnsupported)?;
        let device = Device::current()?;
        queue::wait_for(device)?;
        device.faults.report_own()
    })
}

pub(super) unsafe extern "C" fn hipDeviceCanAccessPeer(
    can: *mut c_int,
    ordinal: c_int,
    peer: c_int,
) -> hipError_t {
    let differ = || {
        Ok(c_int::from(
            Device::get(ordinal)?.ordinal != Device::get(peer)?.ordinal,
        ))
    };
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(can, differ) })
}

pub(super) unsafe extern "C" fn hipDeviceEnablePeerAccess(
    peer: c_int,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        require(flags == 0)?;
        let device = Device::current()?;
        if Device::get(peer)?.ordinal == device.ordinal {
            return Err(hipError_t::hipErrorInvalidDevice);
        }
        let is_new = device.peers.lock().insert(peer);
        require_or(is_new, hipError_t::hipErrorPeerAccessAlreadyEnabled)
    })
}

pub(super) unsafe extern "C" fn hipGetDeviceProperties(
    output: *mut hipDeviceProp_t,
    ordinal: c_int,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(output, || Device::get(ordinal).map(properties)) })
}

fn properties(device: &Device) -> hipDeviceProp_t {
    let settings = device.settings;
    hipDeviceProp_t {
        name: c_chars(&format!(
            "CPU device ({}, {} cores) as {}",
            std::env::consts::ARCH,
            settings.cores,
            settings.target
        )),
        gcnArchName: c_chars(TARGET),
        totalGlobalMem: settings.memory,
        sharedMemPerBlock: MAX_SHARED_BYTES,
        maxSharedMemoryPerMultiProcessor: MAX_SHARED_BYTES,
        warpSize: settings.wavefront as c_int,
        maxThreadsPerBlock: MAX_BLOCK_THREADS as c_int,
        maxThreadsDim: [MAX_BLOCK_THREADS as c_int; 3],
        maxGridSize: MAX_GRID.map(|blocks| blocks as c_int),
        multiProcessorCount: settings.cores as c_int,
        maxThreadsPerMultiProcessor: THREADS_PER_CORE,
        managedMemory: 1,
        canMapHostMemory: 1,
        concurrentKernels: 1,
        integrated: 1,
        pciDeviceID: device.ordinal,
        ..Default::default()
    }
}
