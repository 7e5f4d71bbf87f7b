//! Page-locked host memory.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, ptr};

use super::{byte_size, slice_start};
use crate::current::Handle;
use crate::error::hip;
use crate::{Device, Pod, Result};

/// Host memory that devices copy at full speed and in the background. It is a slice to the host.
pub struct PinnedBuffer<T> {
    pub(super) pages: Arc<Pages>,
    mapped: Handle<c_void>,
    len: usize,
    elements: PhantomData<T>,
}

pub(super) struct Pages {
    host: Handle<c_void>,
    device: Device,
}

impl Device {
    /// Pinned memory for `len` elements with all bytes zero (`hipHostMalloc`). Any device can copy it.
    pub fn pinned_zeros<T: Pod>(self, len: usize) -> Result<PinnedBuffer<T>> {
        let bytes = byte_size::<T>(len)?;
        let _current = self.enter()?;
        let (mut host, mut mapped) = (ptr::null_mut(), ptr::null_mut());
        if bytes > 0 {
            let flags = hip_sys::hipHostMallocPortable | hip_sys::hipHostMallocMapped;
            // SAFETY: the pointer is to a local.
            unsafe { hip!(hipHostMalloc(&mut host, bytes, flags)) }
                .map_err(|error| error.during(format_args!("pinning {bytes} bytes")))?;
        }
        let pages = Arc::new(Pages {
            host: Handle::new(host),
            device: self,
        });
        if bytes > 0 {
            // SAFETY: `host` is a fresh pinned allocation of `bytes`.
            unsafe {
                host.write_bytes(0, bytes);
                hip!(hipHostGetDevicePointer(&mut mapped, host, 0))
            }?;
        }
        Ok(PinnedBuffer {
            pages,
            mapped: Handle::new(mapped),
            len,
            elements: PhantomData,
        })
    }

    /// Pinned memory with a copy of `values`.
    pub fn pinned_from<T: Pod>(self, values: &[T]) -> Result<PinnedBuffer<T>> {
        let mut buffer = self.pinned_zeros(values.len())?;
        buffer.copy_from_slice(values);
        Ok(buffer)
    }
}

impl<T> PinnedBuffer<T> {
    /// The address at which kernels reach this memory directly (`hipHostGetDevicePointer`).
    pub fn as_device_ptr(&self) -> *mut T {
        self.mapped.get().cast()
    }
}

impl<T> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is ours and initialised; a copy in flight owns the buffer instead.
        unsafe { std::slice::from_raw_parts(slice_start(self.pages.host.get()), self.len) }
    }
}

impl<T> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(slice_start(self.pages.host.get()), self.len) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let host = self.host;
        if !host.get().is_null() {
            // SAFETY: this is the only owner.
            self.device
                .release(move || unsafe { hip!(hipHostFree(host.get())) });
        }
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "pinned [{}; {}] at {:?}",
            std::any::type_name::<T>(),
            self.len,
            self.pages.host
        )
    }
}
