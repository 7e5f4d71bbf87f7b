//! Managed memory.
//!
//! HIP lets the host use it while kernels work on other memory. On a CUDA device without
//! concurrent managed access that is a segmentation fault, so there pinned memory stands in.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint, c_void};

use hip_backend_common::arguments::require;
use hip_backend_common::call::{Status, call};
use hip_sys::{hipError_t, hipStream_t};
use parking_lot::{Mutex, MutexGuard};

use crate::context::with_context;
use crate::driver::Cuda;
use crate::memory::allocate;
use crate::sys::cuda::*;

/// The start and size of each pinned allocation that stands in for a managed one.
fn stand_ins() -> MutexGuard<'static, BTreeMap<usize, usize>> {
    static STAND_INS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
    STAND_INS.lock()
}

/// The bytes from `pointer` to the end of the stand-in that it points into.
fn rest_of_stand_in(pointer: *mut c_void) -> Option<usize> {
    let (&start, &bytes) = stand_ins().range(..=pointer as usize).next_back()?;
    let offset = pointer as usize - start;
    (offset < bytes).then(|| bytes - offset)
}

pub(crate) fn is_stand_in(pointer: *mut c_void) -> bool {
    rest_of_stand_in(pointer).is_some()
}

/// Runs `free` on pinned memory. A stand-in is forgotten first, since another thread may be given
/// its address before `free` has returned.
pub(crate) fn forget_while_freeing(pointer: *mut c_void, free: impl FnOnce() -> Status) -> Status {
    let forgotten = stand_ins().remove_entry(&(pointer as usize));
    free().inspect_err(|_| stand_ins().extend(forgotten))
}

impl Cuda {
    /// Every device counts: managed memory belongs to all of them.
    fn has_concurrent_managed_access(&self) -> Status<bool> {
        for device in &self.devices {
            if self.attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(crate) unsafe extern "C" fn hipMallocManaged(
    output: *mut *mut c_void,
    bytes: usize,
    flags: c_uint,
) -> hipError_t {
    if bytes == 0 || ![hip_sys::hipMemAttachGlobal, hip_sys::hipMemAttachHost].contains(&flags) {
        return call(|| Err(hipError_t::hipErrorInvalidValue));
    }
    let allocator = |cuda: &Cuda, address: &mut CUdeviceptr| {
        if cuda.has_concurrent_managed_access()? {
            // SAFETY: the output is a reference. The two flags have CUDA's values.
            return unsafe { cuda.driver.cuMemAllocManaged(address, bytes, flags) };
        }
        cuda.allocate_pinned(address, bytes, 0)?;
        stand_ins().insert(*address as usize, bytes);
        Ok(())
    };
    // SAFETY: the caller passes a place for the result.
    unsafe { allocate(output, bytes, allocator) }
}

pub(crate) unsafe extern "C" fn hipMemPrefetchAsync(
    pointer: *mut c_void,
    bytes: usize,
    device: c_int,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        require(!pointer.is_null() && bytes > 0)?;
        let to = match device {
            hip_sys::hipCpuDeviceId => CU_DEVICE_CPU,
            ordinal => cuda.device(ordinal)?.handle,
        };
        match rest_of_stand_in(pointer) {
            // Pinned memory stays where it is.
            Some(rest) => require(bytes <= rest),
            // SAFETY: the caller passes a live stream, and the driver checks the range.
            None => unsafe {
                cuda.driver
                    .cuMemPrefetchAsync(pointer as CUdeviceptr, bytes, to, stream.cast())
            },
        }
    })
}
