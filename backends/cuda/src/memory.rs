//! Allocating and freeing device memory.

use std::ffi::c_void;
use std::ptr;

use hip_backend_common::arguments::{offer, store};
use hip_backend_common::call::{Status, call};
use hip_backend_common::checks;
use hip_sys::hipError_t;

use crate::context::with_context;
use crate::driver::Cuda;
use crate::sys::cuda::CUdeviceptr;

/// What `cuMemAllocPitch` rounds rows to, and a multiple of what AMD's runtime does.
const PITCH_ALIGNMENT: usize = 512;

/// Allocates as HIP does: no bytes give a null pointer, and so does a failure.
///
/// # Safety
/// `output` is null or valid for a write.
pub(crate) unsafe fn allocate(
    output: *mut *mut c_void,
    bytes: usize,
    allocator: impl FnOnce(&Cuda, &mut CUdeviceptr) -> Status,
) -> hipError_t {
    with_context(|cuda| {
        // SAFETY: the caller's promise.
        unsafe { store(output, || Ok(ptr::null_mut())) }?;
        if bytes > isize::MAX as usize {
            return Err(hipError_t::hipErrorOutOfMemory);
        }
        let mut address = 0;
        if bytes > 0 {
            // The other arguments were checked, so it is the size that the driver calls invalid.
            allocator(cuda, &mut address).map_err(|code| match code {
                hipError_t::hipErrorInvalidValue => hipError_t::hipErrorOutOfMemory,
                other => other,
            })?;
        }
        // SAFETY: the caller's promise.
        unsafe { store(output, || Ok(address as *mut c_void)) }
    })
}

pub(crate) unsafe extern "C" fn hipMalloc(output: *mut *mut c_void, bytes: usize) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    unsafe {
        allocate(output, bytes, |cuda, address| {
            cuda.driver.cuMemAlloc_v2(address, bytes)
        })
    }
}

pub(crate) unsafe extern "C" fn hipMallocPitch(
    output: *mut *mut c_void,
    pitch: *mut usize,
    width: usize,
    height: usize,
) -> hipError_t {
    // SAFETY: the caller passes places for the results.
    call(|| unsafe {
        let (row, bytes) = checks::pitched(width, height, PITCH_ALIGNMENT)?;
        store(pitch, || Ok(row))?;
        hipMalloc(output, bytes).result()
    })
}

impl Cuda {
    /// Waits for the device as freeing does, which leaves relaxed captures alone where
    /// `cuCtxSynchronize` would invalidate them. NVIDIA only says that freeing may wait.
    pub fn wait_by_freeing(&self) -> Status {
        let (driver, mut device_byte, mut host_byte) = (&self.driver, 0, ptr::null_mut());
        // SAFETY: the outputs are locals, and nothing else knows the bytes.
        unsafe {
            match driver.cuMemAlloc_v2(&mut device_byte, 1) {
                Ok(()) => driver.cuMemFree_v2(device_byte),
                // A full device must still be able to free.
                Err(hipError_t::hipErrorOutOfMemory) => {
                    driver.cuMemHostAlloc(&mut host_byte, 1, 0)?;
                    driver.cuMemFreeHost(host_byte)
                }
                failure => failure,
            }
        }
    }
}

pub(crate) unsafe extern "C" fn hipFree(pointer: *mut c_void) -> hipError_t {
    with_context(|cuda| {
        if pointer.is_null() {
            return Ok(());
        }
        let found = cuda.describe(pointer)?;
        if found.is_on_host() {
            // SAFETY: the caller gives up the memory.
            return unsafe { cuda.free_pinned(pointer) };
        }
        // The driver never waits before it frees memory from a pool.
        if found.is_from_pool() {
            cuda.wait_by_freeing()?;
        }
        // SAFETY: the caller gives up the memory. The driver refuses an address not its own.
        unsafe { cuda.driver.cuMemFree_v2(pointer as CUdeviceptr) }
    })
}

pub(crate) unsafe extern "C" fn hipMemGetInfo(free: *mut usize, total: *mut usize) -> hipError_t {
    with_context(|cuda| {
        let (mut free_bytes, mut total_bytes) = (0, 0);
        // SAFETY: the driver writes to locals, and each of the caller's places is null or valid.
        unsafe {
            cuda.driver
                .cuMemGetInfo_v2(&mut free_bytes, &mut total_bytes)?;
            offer(free, free_bytes);
            offer(total, total_bytes);
        }
        Ok(())
    })
}
