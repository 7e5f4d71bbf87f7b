//! Stream-ordered memory and its pools. A HIP pool is the CUDA pool itself.

use std::ffi::{c_int, c_void};

use hip_backend_common::arguments::require;
use hip_backend_common::checks;
use hip_sys::{hipError_t, hipMemAccessDesc, hipMemAccessFlags, hipMemPool_t, hipStream_t};

use crate::context::with_context;
use crate::memory::allocate;
use crate::sys::cuda::*;

pub(crate) unsafe extern "C" fn hipMallocAsync(
    output: *mut *mut c_void,
    bytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result and a live stream.
    unsafe {
        allocate(output, bytes, |cuda, address| {
            cuda.driver.cuMemAllocAsync(address, bytes, stream.cast())
        })
    }
}

pub(crate) unsafe extern "C" fn hipFreeAsync(
    pointer: *mut c_void,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        if pointer.is_null() {
            return Ok(());
        }
        // SAFETY: the caller gives up the memory and passes a live stream.
        unsafe {
            cuda.driver
                .cuMemFreeAsync(pointer as CUdeviceptr, stream.cast())
        }
    })
}

pub(crate) unsafe extern "C" fn hipDeviceGetMemPool(
    pool: *mut hipMemPool_t,
    ordinal: c_int,
) -> hipError_t {
    with_context(|cuda| {
        require(!pool.is_null())?;
        let device = cuda
            .device(ordinal)
            .or(Err(hipError_t::hipErrorInvalidValue))?;
        // SAFETY: the caller passes a place for the result.
        unsafe { cuda.driver.cuDeviceGetMemPool(pool.cast(), device.handle) }
    })
}

pub(crate) unsafe extern "C" fn hipDeviceGetDefaultMemPool(
    pool: *mut hipMemPool_t,
    ordinal: c_int,
) -> hipError_t {
    with_context(|cuda| {
        require(!pool.is_null())?;
        // SAFETY: the caller passes a place for the result.
        unsafe {
            cuda.driver
                .cuDeviceGetDefaultMemPool(pool.cast(), cuda.device(ordinal)?.handle)
        }
    })
}

pub(crate) unsafe extern "C" fn hipMemPoolTrimTo(
    pool: hipMemPool_t,
    kept_bytes: usize,
) -> hipError_t {
    with_context(|cuda| {
        require(!pool.is_null())?;
        // SAFETY: the caller passes a live pool.
        unsafe { cuda.driver.cuMemPoolTrimTo(pool.cast(), kept_bytes) }
    })
}

fn translate(access: &hipMemAccessDesc) -> CUmemAccessDesc {
    let location = CUmemLocation {
        kind: CU_MEM_LOCATION_TYPE_DEVICE,
        id: access.location.id,
    };
    let flags = match access.flags {
        hipMemAccessFlags::hipMemAccessFlagsProtRead => CU_MEM_ACCESS_FLAGS_PROT_READ,
        hipMemAccessFlags::hipMemAccessFlagsProtReadWrite => CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        _ => CU_MEM_ACCESS_FLAGS_PROT_NONE,
    };
    CUmemAccessDesc { location, flags }
}

pub(crate) unsafe extern "C" fn hipMemPoolSetAccess(
    pool: hipMemPool_t,
    list: *mut hipMemAccessDesc,
    count: usize,
) -> hipError_t {
    with_context(|cuda| {
        require(!pool.is_null())?;
        // SAFETY: the caller passes that many descriptions.
        let list = unsafe { checks::pool_access(list, count, cuda.devices.len()) }?;
        let list: Vec<_> = list.iter().map(translate).collect();
        // SAFETY: the caller passes a live pool, and the list has `count` entries.
        unsafe {
            cuda.driver
                .cuMemPoolSetAccess(pool.cast(), list.as_ptr(), count)
        }
    })
}
