//! Owned device memory.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use hip_safe::Buffer;
use parking_lot::Mutex;

use super::memory::{Memory, size_of_many};
use super::sys::CUdeviceptr;
use super::{
    CudaContext, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr, DeviceSlice, DriverError, Result,
    ValidAsZeroBits,
};

/// Leaked buffers that a graph shares, which therefore cannot be handed to the runtime.
static LEAKED: Mutex<BTreeMap<CUdeviceptr, Buffer<u8>>> = Mutex::new(BTreeMap::new());

/// Elements in a device's memory. Dropping it does not wait, and the memory serves its stream's later slices.
pub struct CudaSlice<T> {
    buffer: Buffer<u8>,
    len: usize,
    stream: Arc<CudaStream>,
    elements: PhantomData<fn() -> T>,
}

impl CudaStream {
    #[inline]
    fn slice_of<T>(self: &Arc<Self>, buffer: Buffer<u8>, len: usize) -> CudaSlice<T> {
        CudaSlice {
            buffer,
            len,
            stream: self.clone(),
            elements: PhantomData,
        }
    }

    /// A slice of no elements, whose address is null.
    pub fn null<T>(self: &Arc<Self>) -> Result<CudaSlice<T>> {
        Ok(self.slice_of(self.hip().zeros(0)?, 0))
    }

    /// A slice of `len` elements with whatever the memory held.
    ///
    /// # Safety
    /// No element is read before it is written.
    #[inline]
    pub unsafe fn alloc<T: DeviceRepr>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>> {
        // SAFETY: the caller writes first, and an address for another stream is ordered when it is lent.
        let buffer = unsafe { self.hip().uninit(size_of_many::<T>(len)?) }?;
        Ok(self.slice_of(buffer, len))
    }

    /// A slice of `len` elements with all bytes zero.
    pub fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<CudaSlice<T>> {
        self.zeroed(len)
    }

    pub(super) fn zeroed<T>(self: &Arc<Self>, len: usize) -> Result<CudaSlice<T>> {
        Ok(self.slice_of(self.hip().zeros(size_of_many::<T>(len)?)?, len))
    }

    /// Takes over memory by its address, and frees it when dropped.
    ///
    /// # Safety
    /// `address` came from [`CudaSlice::leak`] or `hipMalloc` on this device, and holds `len` valid
    /// elements. Nothing else frees it, and earlier work on it has finished or is on this stream.
    pub unsafe fn upgrade_device_ptr<T>(
        self: &Arc<Self>,
        address: CUdeviceptr,
        len: usize,
    ) -> CudaSlice<T> {
        let leaked = LEAKED.lock().remove(&address);
        let start = ptr::with_exposed_provenance_mut(address as usize);
        // SAFETY: the caller's promise.
        let adopt = || unsafe { Buffer::from_raw(self.hip(), start, len * size_of::<T>()) };
        self.slice_of(leaked.unwrap_or_else(adopt), len)
    }
}

impl<T> CudaSlice<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The size in bytes.
    pub fn num_bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The stream that allocated the memory.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// That stream's context.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    /// The device's number.
    pub fn ordinal(&self) -> usize {
        self.context().ordinal()
    }

    /// Gives the memory up without freeing it. [`CudaStream::upgrade_device_ptr`] takes it back.
    pub fn leak(self) -> CUdeviceptr {
        let address = self.memory().address();
        if let Err(shared) = self.buffer.into_raw() {
            LEAKED.lock().insert(address, shared);
        }
        address
    }
}

impl<T: DeviceRepr> CudaSlice<T> {
    /// A second slice on the same stream, with the same contents.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(self.stream.slice_of(self.buffer.try_clone()?, self.len))
    }
}

/// It panics where [`try_clone`](CudaSlice::try_clone) fails.
impl<T: DeviceRepr> Clone for CudaSlice<T> {
    fn clone(&self) -> Self {
        self.try_clone().expect("cloning a CudaSlice")
    }
}

impl<T: Clone + Default + DeviceRepr> TryFrom<CudaSlice<T>> for Vec<T> {
    type Error = DriverError;

    fn try_from(slice: CudaSlice<T>) -> Result<Self> {
        slice.stream.clone_dtoh(&slice)
    }
}

impl<T> DeviceSlice<T> for CudaSlice<T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    #[inline]
    fn memory(&self) -> Memory<'_> {
        Memory::whole(&self.buffer).part(0..self.num_bytes())
    }
}

impl<T> DevicePtr<T> for CudaSlice<T> {}
impl<T> DevicePtrMut<T> for CudaSlice<T> {}

impl<T> fmt::Debug for CudaSlice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}
