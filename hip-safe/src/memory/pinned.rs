//! Page-locked host memory.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, ptr};

use super::registered::Registration;
use super::{Allocation, Buffer, Owner, byte_size, slice_start, within};
use crate::current::Handle;
use crate::error::hip;
use crate::{Device, ErrorKind, Pod, Result, Stream, cleanup};

/// Host memory that devices copy at full speed and in the background. It is a slice to the host.
#[doc(alias = "hipHostFree")]
pub struct PinnedBuffer<T> {
    pub(super) pages: Arc<Pages>,
    /// Where the devices that pinned the pages see their start.
    mapped: Handle<c_void>,
    /// In elements, from the start of the pages.
    first: usize,
    len: usize,
    elements: PhantomData<T>,
}

/// Pinned memory, or a null pointer for none.
pub(crate) struct Pages {
    pub(super) host: Handle<c_void>,
    pub(super) bytes: usize,
    pub(super) device: Device,
    /// Present for a user's memory.
    pub(super) registration: Option<Registration>,
}

/// Pinned bytes whose free has not run yet. Nothing else stops them from exhausting the host.
static UNFREED_BYTES: AtomicUsize = AtomicUsize::new(0);
const MOST_UNFREED_BYTES: usize = 1 << 30;

/// Lets postponed frees catch up before more is pinned.
pub(super) fn make_room() {
    if UNFREED_BYTES.load(Ordering::Relaxed) > MOST_UNFREED_BYTES {
        cleanup::wait(cleanup::PATIENTLY);
    }
}

impl Pages {
    /// Memory that is not initialised, and that any device can copy.
    pub(super) fn allocate(device: Device, bytes: usize) -> Result<Self> {
        let _current = device.enter()?;
        make_room();
        let mut host = ptr::null_mut();
        if bytes > 0 {
            let flags = hip_sys::hipHostMallocPortable | hip_sys::hipHostMallocMapped;
            // SAFETY: the pointer is to a local.
            let allocate = || unsafe { hip!(hipHostMalloc(&mut host, bytes, flags)) };
            cleanup::retry_on(ErrorKind::OutOfMemory, allocate)
                .map_err(|error| error.during(format_args!("pinning {bytes} bytes")))?;
        }
        Ok(Self {
            host: Handle::new(host),
            bytes,
            device,
            registration: None,
        })
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.host.get().cast()
    }
}

/// The address at which `device` sees pinned memory. It is an error for any other memory.
pub(super) fn mapped_address(device: Device, host: *mut c_void) -> Result<*mut c_void> {
    let _current = device.enter()?;
    let mut mapped = ptr::null_mut();
    if !host.is_null() {
        // SAFETY: the function only looks the address up, and the other pointer is to a local.
        unsafe { hip!(hipHostGetDevicePointer(&mut mapped, host, 0)) }?;
    }
    Ok(mapped)
}

impl Device {
    /// Pinned memory for `len` elements with all bytes zero. Any device can copy it.
    #[doc(alias = "hipHostMalloc")]
    pub fn pinned_zeros<T: Pod>(self, len: usize) -> Result<PinnedBuffer<T>> {
        let bytes = byte_size::<T>(len)?;
        let pages = Pages::allocate(self, bytes)?;
        if bytes > 0 {
            // SAFETY: it is a fresh allocation of `bytes`.
            unsafe { pages.start().write_bytes(0, bytes) };
        }
        let mapped = mapped_address(self, pages.host.get())?;
        Ok(PinnedBuffer::new(pages, mapped, len))
    }

    /// Pinned memory with a copy of `values`.
    pub fn pinned_from<T: Pod>(self, values: &[T]) -> Result<PinnedBuffer<T>> {
        let mut buffer = self.pinned_zeros(values.len())?;
        buffer.copy_from_slice(values);
        Ok(buffer)
    }
}

impl Stream {
    /// Turns pinned memory into a buffer of this stream. It stays in the host's memory.
    ///
    /// That is how a graph copies from and to the host: a replay could come while the host holds a
    /// slice, so the host uses the buffer's copies instead, which are ordered on the stream.
    ///
    /// A copy from one such buffer to another, or from pinned memory, makes the host wait. A capture
    /// refuses to [`zero`](crate::DeviceSlice::zero) one.
    ///
    /// ```
    /// # let device = hip_safe::Device::new(0)?;
    /// # let stream = device.stream()?;
    /// let mut input = stream.map(device.pinned_zeros::<u32>(2)?)?;
    /// let mut on_device = stream.zeros(2)?;
    /// let graph = stream.capture(|| on_device.copy_from(&input))?;
    /// for step in 0..3 {
    ///     input.copy_from_host(&[step, 10 * step])?;
    ///     graph.launch()?;
    ///     assert_eq!(on_device.to_vec()?, [step, 10 * step]);
    /// }
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "hipHostGetDevicePointer")]
    pub fn map<T: Pod>(&self, pinned: PinnedBuffer<T>) -> Result<Buffer<T>> {
        let pages = mapped_address(self.device(), pinned.pages.host.get())?;
        let start = pages.cast::<T>().wrapping_add(pinned.first).cast();
        let allocation = Allocation::adopt(self, start, Owner::Host(pinned.pages));
        Ok(Buffer::new(allocation, pinned.len))
    }
}

impl<T> PinnedBuffer<T> {
    /// All of `pages`, which hold `len` initialised elements.
    pub(super) fn new(pages: Pages, mapped: *mut c_void, len: usize) -> Self {
        Self {
            pages: Arc::new(pages),
            mapped: Handle::new(mapped),
            first: 0,
            len,
            elements: PhantomData,
        }
    }

    /// The address at which kernels reach this memory directly.
    #[doc(alias = "hipHostGetDevicePointer")]
    pub fn as_device_ptr(&self) -> *mut T {
        self.mapped.get().cast::<T>().wrapping_add(self.first)
    }

    /// Splits off the elements from `at` on, so that each part can be in a transfer of its own.
    /// The memory is freed with its last part.
    ///
    /// ```
    /// # let device = hip_safe::Device::new(0)?;
    /// let mut front = device.pinned_from(&[1, 2, 3])?;
    /// let back = front.split_off(1)?;
    /// assert_eq!((&front[..], &back[..]), (&[1][..], &[2, 3][..]));
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    pub fn split_off(&mut self, at: usize) -> Result<Self> {
        let len = within(at.., self.len)?.len();
        self.len = at;
        Ok(Self {
            pages: self.pages.clone(),
            first: self.first + at,
            len,
            ..*self
        })
    }

    /// The first element's address, without a reference to memory that a copy may be writing.
    pub(super) fn start(&self) -> *mut T {
        slice_start::<T>(self.pages.host.get()).wrapping_add(self.first)
    }

    /// Gives up the elements for good, because a copy that cannot be waited for may write them.
    pub(super) fn abandon(&mut self) {
        std::mem::forget(self.pages.clone());
        self.len = 0;
    }
}

impl<T> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is ours and initialised; a copy in flight owns the buffer instead.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.len) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let (host, bytes, device) = (self.host, self.bytes, self.device);
        let registration = self.registration.take();
        if registration.is_none() && host.get().is_null() {
            return;
        }
        UNFREED_BYTES.fetch_add(bytes, Ordering::Relaxed);
        device.release(move || {
            cleanup::before_free(|_| true);
            UNFREED_BYTES.fetch_sub(bytes, Ordering::Relaxed);
            match registration {
                Some(registration) => registration.end(device, host),
                // SAFETY: this is the only owner.
                None => unsafe { hip!(hipHostFree(host.get())) },
            }
        });
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = std::any::type_name::<T>();
        write!(f, "pinned [{element}; {}] at {:?}", self.len, self.start())
    }
}
