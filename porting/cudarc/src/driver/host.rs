//! The host's side of a copy.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{ptr, slice};

use hip_safe::PinnedBuffer;

use super::memory::size_of_many;
use super::{CudaContext, CudaStream, DeviceRepr, Result, SyncOnDrop, ValidAsZeroBits};

/// Elements in the host's memory. A copy has finished with them when it returns.
pub trait HostSlice<T> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements, for work on `stream`.
    ///
    /// # Safety
    /// That work has finished with them before the borrow ends.
    unsafe fn stream_synced_slice<'a>(
        &'a self,
        stream: &'a CudaStream,
    ) -> (&'a [T], SyncOnDrop<'a>);

    /// The elements, for work on `stream` that writes them.
    ///
    /// # Safety
    /// That work has finished with them before the borrow ends.
    unsafe fn stream_synced_mut_slice<'a>(
        &'a mut self,
        stream: &'a CudaStream,
    ) -> (&'a mut [T], SyncOnDrop<'a>);
}

macro_rules! host_slices {
    ($([$($generics:tt)*] $type:ty: $shared:path, $mutable:path;)*) => {$(
        impl<$($generics)*> HostSlice<T> for $type {
            fn len(&self) -> usize {
                <[T]>::len($shared(self))
            }

            unsafe fn stream_synced_slice<'a>(&'a self, _: &'a CudaStream) -> (&'a [T], SyncOnDrop<'a>) {
                ($shared(self), SyncOnDrop::NOTHING)
            }

            unsafe fn stream_synced_mut_slice<'a>(&'a mut self, _: &'a CudaStream) -> (&'a mut [T], SyncOnDrop<'a>) {
                ($mutable(self), SyncOnDrop::NOTHING)
            }
        }
    )*};
}
host_slices! {
    [T] [T]: AsRef::as_ref, AsMut::as_mut;
    [T] Vec<T>: Vec::as_slice, Vec::as_mut_slice;
    [T, const N: usize] [T; N]: Self::as_slice, Self::as_mut_slice;
    [T] PinnedHostSlice<T>: Self::elements, Self::elements_mut;
}

/// Page-locked elements in the host's memory.
#[derive(Debug)]
pub struct PinnedHostSlice<T> {
    bytes: PinnedBuffer<u8>,
    len: usize,
    context: Arc<CudaContext>,
    elements: PhantomData<T>,
}

impl CudaContext {
    /// Page-locked memory for `len` elements, with all bytes zero.
    ///
    /// # Safety
    /// Unless those bytes are a valid `T`, no element is read before it is written.
    pub unsafe fn alloc_pinned<T: DeviceRepr>(
        self: &Arc<Self>,
        len: usize,
    ) -> Result<PinnedHostSlice<T>> {
        Ok(PinnedHostSlice {
            bytes: self.device.pinned_zeros(size_of_many::<T>(len)?)?,
            len,
            context: self.clone(),
            elements: PhantomData,
        })
    }
}

impl<T> PinnedHostSlice<T> {
    fn elements(&self) -> &[T] {
        let start = if self.bytes.is_empty() {
            ptr::dangling()
        } else {
            self.bytes.as_ptr().cast()
        };
        // SAFETY: the memory is aligned and has this size, and `alloc_pinned`'s caller vouches for the values.
        unsafe { slice::from_raw_parts(start, self.len) }
    }

    fn elements_mut(&mut self) -> &mut [T] {
        let start = if self.bytes.is_empty() {
            ptr::dangling_mut()
        } else {
            self.bytes.as_mut_ptr().cast()
        };
        // SAFETY: as above, and the borrow is exclusive.
        unsafe { slice::from_raw_parts_mut(start, self.len) }
    }

    /// The context that allocated the memory.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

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
}

impl<T: ValidAsZeroBits> PinnedHostSlice<T> {
    /// The elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        Ok(self.elements())
    }

    /// The elements, for writing.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        Ok(self.elements_mut())
    }

    /// The first element's address.
    pub fn as_ptr(&self) -> Result<*const T> {
        Ok(self.elements().as_ptr())
    }

    /// The first element's address, for writing.
    pub fn as_mut_ptr(&mut self) -> Result<*mut T> {
        Ok(self.elements_mut().as_mut_ptr())
    }
}
