//! Pinned host memory, allocated by the driver or registered with it.

use std::ffi::{c_uint, c_void};
use std::ptr;

use hip_backend_common::arguments::{require, store};
use hip_backend_common::call::{Status, call};
use hip_backend_common::checks;
use hip_sys::hipError_t;

use crate::context::with_context;
use crate::driver::Cuda;
use crate::managed;
use crate::memory::allocate;
use crate::sys::cuda::*;

impl Cuda {
    /// Allocates memory that every device sees, as AMD's pinned memory is whatever the flags.
    pub fn allocate_pinned(
        &self,
        address: &mut CUdeviceptr,
        bytes: usize,
        flags: c_uint,
    ) -> Status {
        let flags = flags | CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: an address is as wide as a pointer.
        unsafe {
            self.driver
                .cuMemHostAlloc(ptr::from_mut(address).cast(), bytes, flags)
        }
    }

    /// # Safety
    /// The caller gives up the memory.
    pub unsafe fn free_pinned(&self, pointer: *mut c_void) -> Status {
        // SAFETY: the caller's promise. The driver refuses an address not its own.
        managed::forget_while_freeing(pointer, || unsafe { self.driver.cuMemFreeHost(pointer) })
    }
}

pub(crate) unsafe extern "C" fn hipHostMalloc(
    output: *mut *mut c_void,
    bytes: usize,
    flags: c_uint,
) -> hipError_t {
    if let Err(code) = checks::pinned_flags(flags) {
        return call(|| Err(code));
    }
    let flags = match flags & hip_sys::hipHostMallocWriteCombined {
        0 => 0,
        _ => CU_MEMHOSTALLOC_WRITECOMBINED,
    };
    // SAFETY: the caller passes a place for the result.
    unsafe {
        allocate(output, bytes, |cuda, address| {
            cuda.allocate_pinned(address, bytes, flags)
        })
    }
}

pub(crate) unsafe extern "C" fn hipHostFree(pointer: *mut c_void) -> hipError_t {
    with_context(|cuda| {
        if pointer.is_null() {
            return Ok(());
        }
        // SAFETY: the caller gives up the memory.
        unsafe { cuda.free_pinned(pointer) }
    })
}

pub(crate) unsafe extern "C" fn hipHostRegister(
    host: *mut c_void,
    bytes: usize,
    flags: c_uint,
) -> hipError_t {
    with_context(|cuda| {
        checks::registration(host, bytes, flags)?;
        // On AMD every device sees it, whatever the flags.
        let mut cuda_flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
        if flags & hip_sys::hipHostRegisterIoMemory != 0 {
            cuda_flags |= CU_MEMHOSTREGISTER_IOMEMORY;
        }
        // SAFETY: the caller keeps the range alive until it is unregistered.
        unsafe { cuda.driver.cuMemHostRegister_v2(host, bytes, cuda_flags) }
    })
}

pub(crate) unsafe extern "C" fn hipHostUnregister(host: *mut c_void) -> hipError_t {
    with_context(|cuda| {
        require(!host.is_null())?;
        // AMD's runtime waits for the device here.
        cuda.wait_by_freeing()?;
        // SAFETY: the driver refuses an address that is not registered.
        unsafe { cuda.driver.cuMemHostUnregister(host) }
    })
}

pub(crate) unsafe extern "C" fn hipHostGetDevicePointer(
    output: *mut *mut c_void,
    host: *mut c_void,
    flags: c_uint,
) -> hipError_t {
    with_context(|cuda| {
        // SAFETY: the caller passes a place for the result.
        unsafe { store(output, || Ok(ptr::null_mut())) }?;
        // Callers tell pinned memory by this, also where a device can reach pageable memory.
        require(flags == 0 && cuda.describe(host)?.is_known())?;
        // SAFETY: as above, and an address is as wide as a pointer.
        unsafe {
            cuda.driver
                .cuMemHostGetDevicePointer_v2(output.cast(), host, flags)
        }
    })
}
