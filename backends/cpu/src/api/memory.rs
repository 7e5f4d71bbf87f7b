//! Allocation.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use hip_backend_common::arguments::{offer, require, store};
use hip_backend_common::call::call;
use hip_backend_common::checks;
use hip_sys::{hipError_t, hipMemoryType, hipPointerAttribute_t, hipStream_t};

use super::stream;
use crate::Result;
use crate::runtime::device::Device;
use crate::runtime::memory::{self, Kind, Region};
use crate::runtime::stream::Stream;
use crate::runtime::{capture_rules, queue};

/// What AMD's runtime rounds rows to.
const PITCH_ALIGNMENT: usize = 256;
/// `hipCpuDeviceId`.
const HOST: c_int = -1;

/// Stores a new allocation, or null on failure.
///
/// # Safety
/// `output` is null or writable.
unsafe fn store_new(output: *mut *mut c_void, new: impl FnOnce() -> Result<usize>) -> Result<()> {
    // SAFETY: as the caller promises.
    unsafe {
        store(output, || Ok(ptr::null_mut()))?;
        store(output, || new().map(|address| address as _))
    }
}

/// # Safety
/// As for [`store_new`].
unsafe fn allocate(
    output: *mut *mut c_void,
    device: &'static Device,
    kind: Kind,
    bytes: usize,
    flags: c_uint,
) -> Result<()> {
    // SAFETY: as the caller promises.
    unsafe { store_new(output, || memory::allocate(device, kind, bytes, flags)) }
}

fn device_for_allocation() -> Result<&'static Device> {
    capture_rules::refuse_if_strict().and(Device::current())
}

/// The stream of a stream-ordered allocation or free, neither of which can be captured here.
fn stream_for_pool(handle: hipStream_t) -> Result<Arc<Stream>> {
    let stream = stream::resolve(handle)?;
    stream.capture.refuse()?;
    if capture_rules::null_stream_is_blocked() {
        return Err(hipError_t::hipErrorStreamCaptureUnsupported);
    }
    Ok(stream)
}

fn free(pointer: *mut c_void, kinds: &[Kind]) -> Result<()> {
    capture_rules::refuse_if_strict()?;
    if pointer.is_null() {
        return Ok(());
    }
    queue::wait_for_all()?;
    memory::claim(pointer as usize, kinds)?.release()
}

pub(super) unsafe extern "C" fn hipMalloc(output: *mut *mut c_void, bytes: usize) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { allocate(output, device_for_allocation()?, Kind::Device, bytes, 0) })
}

pub(super) unsafe extern "C" fn hipMallocPitch(
    output: *mut *mut c_void,
    pitch: *mut usize,
    width: usize,
    height: usize,
) -> hipError_t {
    call(|| {
        let (padded, bytes) = checks::pitched(width, height, PITCH_ALIGNMENT)?;
        // SAFETY: the caller passes places for the results.
        unsafe {
            store(pitch, || Ok(padded))?;
            allocate(output, device_for_allocation()?, Kind::Device, bytes, 0)
        }
    })
}

pub(super) unsafe extern "C" fn hipMallocManaged(
    output: *mut *mut c_void,
    bytes: usize,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        require(
            bytes > 0
                && matches!(
                    flags,
                    hip_sys::hipMemAttachGlobal | hip_sys::hipMemAttachHost
                ),
        )?;
        // SAFETY: the caller passes a place for the result.
        unsafe {
            allocate(
                output,
                device_for_allocation()?,
                Kind::Managed,
                bytes,
                flags,
            )
        }
    })
}

pub(super) unsafe extern "C" fn hipHostMalloc(
    output: *mut *mut c_void,
    bytes: usize,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        checks::pinned_flags(flags)?;
        // SAFETY: the caller passes a place for the result.
        unsafe { allocate(output, device_for_allocation()?, Kind::Pinned, bytes, flags) }
    })
}

pub(super) unsafe extern "C" fn hipMallocAsync(
    output: *mut *mut c_void,
    bytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    call(|| {
        let stream = stream_for_pool(stream)?;
        // SAFETY: the caller passes a place for the result.
        unsafe { store_new(output, || stream.allocate(bytes)) }
    })
}

pub(super) unsafe extern "C" fn hipFree(pointer: *mut c_void) -> hipError_t {
    call(|| free(pointer, &[Kind::Device, Kind::Managed, Kind::Pinned]))
}

pub(super) unsafe extern "C" fn hipHostFree(pointer: *mut c_void) -> hipError_t {
    call(|| free(pointer, &[Kind::Pinned]))
}

pub(super) unsafe extern "C" fn hipFreeAsync(
    pointer: *mut c_void,
    stream: hipStream_t,
) -> hipError_t {
    call(|| {
        let stream = stream_for_pool(stream)?;
        if pointer.is_null() {
            return Ok(());
        }
        let kinds = [Kind::Device, Kind::Managed];
        stream.free(memory::claim(pointer as usize, &kinds)?)
    })
}

/// See [`hip_sys::backend::Reissue`].
pub(crate) fn reissue(
    address: *mut c_void,
    bytes: usize,
    stream: Option<hipStream_t>,
) -> Result<*mut c_void> {
    let stream = stream.map(stream::resolve).transpose()?;
    let (old, new) = memory::successor(address as usize, bytes)?;
    let start = new.start;
    match stream {
        Some(stream) => stream.replace(old, new)?,
        // The error has been announced, and no stream could take it.
        None => drop(old.replace_with(&new)),
    }
    Ok(start as _)
}

pub(super) unsafe extern "C" fn hipHostRegister(
    host: *mut c_void,
    bytes: usize,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        let device = device_for_allocation()?;
        checks::registration(host, bytes, flags)?;
        memory::register(device, host as usize, bytes, flags)
    })
}

pub(super) unsafe extern "C" fn hipHostUnregister(host: *mut c_void) -> hipError_t {
    call(|| {
        capture_rules::refuse_if_strict()?;
        require(!host.is_null())?;
        queue::wait_for_all()?;
        memory::claim(host as usize, &[Kind::Registered])
            .map_err(|_| hipError_t::hipErrorHostMemoryNotRegistered)?
            .release()
    })
}

/// The devices and the host have the same memory, so nothing moves.
pub(super) unsafe extern "C" fn hipMemPrefetchAsync(
    pointer: *mut c_void,
    bytes: usize,
    device: c_int,
    stream: hipStream_t,
) -> hipError_t {
    call(|| {
        capture_rules::refuse_if_strict()?;
        require(!pointer.is_null() && bytes > 0)?;
        stream::resolve(stream)?;
        let room =
            memory::find(pointer.addr()).map(|region| region.start + region.bytes - pointer.addr());
        require(room.is_none_or(|room| bytes <= room))?;
        if device != HOST {
            Device::get(device)?;
            // A device without `pageableMemoryAccess` takes only memory that it knows.
            room.ok_or(hipError_t::hipErrorNotSupported)?;
        }
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipHostGetDevicePointer(
    output: *mut *mut c_void,
    host: *mut c_void,
    flags: c_uint,
) -> hipError_t {
    call(|| {
        require(
            flags == 0
                && memory::holding(host as usize)
                    .is_some_and(|region| matches!(region.kind, Kind::Pinned | Kind::Registered)),
        )?;
        // SAFETY: the caller passes a place for the result.
        unsafe { store(output, || Ok(host)) }
    })
}

pub(super) unsafe extern "C" fn hipMemGetInfo(free: *mut usize, total: *mut usize) -> hipError_t {
    call(|| {
        let device = Device::current()?;
        // SAFETY: the caller passes null or a place for each result.
        unsafe {
            offer(free, device.free_bytes());
            offer(total, device.settings.memory);
        }
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipPointerGetAttributes(
    output: *mut hipPointerAttribute_t,
    pointer: *mut c_void,
) -> hipError_t {
    call(|| {
        let region = memory::holding(pointer as usize);
        let memory_type = memory_type(region.as_deref())?;
        let unknown = hipPointerAttribute_t {
            device: -2,
            ..Default::default()
        };
        let attributes = region.map_or(unknown, |region| hipPointerAttribute_t {
            device: region.device.ordinal,
            devicePointer: pointer,
            hostPointer: if matches!(region.kind, Kind::Pinned | Kind::Registered | Kind::Managed) {
                pointer
            } else {
                ptr::null_mut()
            },
            isManaged: c_int::from(region.kind == Kind::Managed),
            allocationFlags: region.flags,
            ..unknown
        });
        // SAFETY: the caller passes a place for the result. Its first field is the memory type, which
        // has three names across HIP's versions.
        unsafe { store(output, || Ok(attributes)).and(store(output.cast(), || Ok(memory_type))) }
    })
}

fn memory_type(region: Option<&Region>) -> Result<hipMemoryType> {
    match region.map(|region| region.kind) {
        Some(Kind::Pinned | Kind::Registered) => Ok(hipMemoryType::hipMemoryTypeHost),
        #[cfg(hip_at_least = "5.3")]
        Some(Kind::Managed) => Ok(hipMemoryType::hipMemoryTypeManaged),
        Some(_) => Ok(hipMemoryType::hipMemoryTypeDevice),
        #[cfg(hip_at_least = "6.0")]
        None => Ok(hipMemoryType::hipMemoryTypeUnregistered),
        #[cfg(not(hip_at_least = "6.0"))]
        None => Err(hipError_t::hipErrorInvalidValue),
    }
}
