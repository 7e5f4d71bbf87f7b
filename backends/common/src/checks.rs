//! The checks of arguments that AMD's runtime makes, with its statuses.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use amdgpu_abi::Envelope;
use hip_sys::{hipError_t, hipMemAccessDesc, hipMemAccessFlags, hipMemLocationType, hipMemcpyKind};

use crate::arguments::{c_array, c_text, require, require_or};
use crate::call::Status;

/// For the null handle of an event, a module or a kernel.
#[inline]
pub fn handle<T>(handle: *mut T) -> Status {
    require_or(!handle.is_null(), hipError_t::hipErrorInvalidHandle)
}

/// The name of a kernel or a variable.
///
/// # Safety
/// `name` is null or a C string that lives for `'a`.
pub unsafe fn symbol_name<'a>(name: *const c_char) -> Status<&'a CStr> {
    // SAFETY: as the caller promises.
    let name = unsafe { c_text(name) }?;
    require(!name.is_empty()).map(|()| name)
}

/// Returns whether the flags have `hipEventWaitExternal`, which older headers lack. It has CUDA's value.
pub fn wait_flags(flags: c_uint) -> Status<bool> {
    require(flags <= 1).map(|()| flags == 1)
}

/// The image of `hipModuleLoadData`. AMD's own code objects and bundles are for another device.
///
/// # Safety
/// `image` points to a whole image, which stays as it is for `'a`.
pub unsafe fn envelope<'a>(image: *const u8) -> Status<Envelope<'a>> {
    let signatures: [&[u8]; 3] = [b"\x7fELF", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"];
    // SAFETY: each comparison stops at the first difference.
    let has = |(at, &byte): (usize, &u8)| unsafe { *image.add(at) == byte };
    let is_amds = signatures
        .iter()
        .any(|signature| signature.iter().enumerate().all(has));
    require_or(!is_amds, hipError_t::hipErrorNoBinaryForGpu)?;
    // SAFETY: as the caller promises.
    unsafe { Envelope::from_ptr(image) }.map_err(|_| hipError_t::hipErrorInvalidImage)
}

/// Returns the flags that are kept, which say how the host waits.
pub fn device_flags(flags: c_uint) -> Status<c_uint> {
    let schedule = flags & hip_sys::hipDeviceScheduleMask;
    let ignored = hip_sys::hipDeviceMapHost | hip_sys::hipDeviceLmemResizeToMax;
    require(schedule.count_ones() <= 1 && flags & !ignored == schedule).map(|()| schedule)
}

/// Returns the flags without the choice of which caches the event flushes.
pub fn event_flags(flags: c_uint) -> Status<c_uint> {
    use hip_sys::{hipEventBlockingSync, hipEventDisableTiming, hipEventInterprocess};
    const FENCES: c_uint = 0xe000_0000;
    let rest = flags & !FENCES;
    require(rest & !(hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess) == 0)?;
    require(rest & hipEventInterprocess == 0 || rest & hipEventDisableTiming != 0)?;
    require((flags & FENCES).count_ones() <= 1).map(|()| rest)
}

pub fn pinned_flags(flags: c_uint) -> Status {
    const UNCACHED: c_uint = 0x1000_0000;
    let caching = hip_sys::hipHostMallocCoherent | hip_sys::hipHostMallocNonCoherent | UNCACHED;
    require((flags & caching).count_ones() <= 1)
}

/// For `hipHostRegister`.
pub fn registration(host: *mut c_void, bytes: usize, flags: c_uint) -> Status {
    /// Portable, mapped, I/O, and the two that choose how AMD's devices cache the memory. One of
    /// those has the value of `hipHostRegisterReadOnly`, which AMD ignores.
    const FLAGS: c_uint = 0x8000_000f;
    require(!host.is_null() && bytes > 0 && flags & !FLAGS == 0)?;
    #[cfg(target_os = "linux")]
    require(is_mapped(host.addr(), bytes))?;
    Ok(())
}

#[cfg(target_os = "linux")]
fn is_mapped(start: usize, bytes: usize) -> bool {
    let Some(end) = start.checked_add(bytes) else {
        return false;
    };
    // SAFETY: the function takes any name.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let mut residence = [0; 4096];
    let step = page * residence.len();
    (start - start % page..end).step_by(step).all(|at| {
        let length = step.min(end - at);
        // SAFETY: the kernel does not touch the range, and writes one byte for each of its pages.
        let failed = unsafe { libc::mincore(at as _, length, residence.as_mut_ptr()) } != 0;
        // A sandbox may refuse the call, which says nothing of the range.
        !failed || std::io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM)
    })
}

/// The pitch and the size of an allocation of rows.
pub fn pitched(width: usize, height: usize, alignment: usize) -> Status<(usize, usize)> {
    match width.checked_next_multiple_of(alignment) {
        Some(pitch) => Ok((pitch, pitch.saturating_mul(height))),
        None => require(height == 0).map(|()| (0, 0)),
    }
}

/// Which sides of a copy its kind says are the device's.
#[derive(Clone, Copy)]
pub struct Direction {
    pub from_device: bool,
    pub to_device: bool,
}

#[inline]
pub fn direction(kind: hipMemcpyKind) -> Status<Direction> {
    /// `hipMemcpyDeviceToDeviceNoCU`, which older headers lack.
    const WITHOUT_KERNELS: hipMemcpyKind = hipMemcpyKind(1024);
    let (from_device, to_device) = match kind {
        hipMemcpyKind::hipMemcpyHostToHost | hipMemcpyKind::hipMemcpyDefault => (false, false),
        hipMemcpyKind::hipMemcpyHostToDevice => (false, true),
        hipMemcpyKind::hipMemcpyDeviceToHost => (true, false),
        hipMemcpyKind::hipMemcpyDeviceToDevice | WITHOUT_KERNELS => (true, true),
        _ => return Err(hipError_t::hipErrorInvalidMemcpyDirection),
    };
    Ok(Direction {
        from_device,
        to_device,
    })
}

/// The list of `hipMemPoolSetAccess`, on a machine with that many `devices`.
///
/// # Safety
/// `list` is null or holds `count` descriptions that stay unchanged for `'a`.
pub unsafe fn pool_access<'a>(
    list: *const hipMemAccessDesc,
    count: usize,
    devices: usize,
) -> Status<&'a [hipMemAccessDesc]> {
    require(!list.is_null())?;
    require_or(count <= devices, hipError_t::hipErrorInvalidDevice)?;
    // SAFETY: as the caller promises.
    let list = unsafe { c_array(list, count) }?;
    for access in list {
        require(access.location.type_ == hipMemLocationType::hipMemLocationTypeDevice)?;
        let is_device = (0..devices as c_int).contains(&access.location.id);
        require_or(is_device, hipError_t::hipErrorInvalidDevice)?;
        require(matches!(
            access.flags,
            hipMemAccessFlags::hipMemAccessFlagsProtNone
                | hipMemAccessFlags::hipMemAccessFlagsProtRead
                | hipMemAccessFlags::hipMemAccessFlagsProtReadWrite
        ))?;
    }
    Ok(list)
}
