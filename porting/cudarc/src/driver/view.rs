//! Borrowed ranges of device memory.
//!
//! Views have no destructor, so that a borrow ends at a view's last use, as callers expect.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use super::memory::Memory;
use super::sys::CUdeviceptr;
use super::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};

/// Some elements of a [`CudaSlice`], for reading.
pub struct CudaView<'a, T> {
    memory: Memory<'a>,
    len: usize,
    stream: &'a Arc<CudaStream>,
    elements: PhantomData<fn() -> T>,
}

/// Some elements of a [`CudaSlice`], for reading and writing.
pub struct CudaViewMut<'a, T>(pub(super) CudaView<'a, T>, PhantomData<fn(T)>);

#[inline]
fn within(bounds: impl RangeBounds<usize>, len: usize) -> Option<Range<usize>> {
    let start = match bounds.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(start) => start.checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let end = match bounds.end_bound() {
        Bound::Included(end) => end.checked_add(1)?,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (start <= end && end <= len).then_some(start..end)
}

impl<'a, T> CudaView<'a, T> {
    /// `memory` has the size of `len` elements.
    #[inline]
    pub(super) fn new(memory: Memory<'a>, len: usize, stream: &'a Arc<CudaStream>) -> Self {
        Self {
            memory,
            len,
            stream,
            elements: PhantomData,
        }
    }

    #[inline]
    fn part(&self, range: Range<usize>) -> Self {
        let bytes = range.start * size_of::<T>()..range.end * size_of::<T>();
        Self::new(self.memory.part(bytes), range.len(), self.stream)
    }

    #[inline]
    pub(super) fn mutable(self) -> CudaViewMut<'a, T> {
        CudaViewMut(self, PhantomData)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A view of a range. It panics if that is out of bounds.
    #[track_caller]
    pub fn slice(&self, bounds: impl RangeBounds<usize>) -> Self {
        let bounds = (bounds.start_bound().cloned(), bounds.end_bound().cloned());
        match self.try_slice(bounds) {
            Some(view) => view,
            None => panic!("{bounds:?} is no range within {} elements", self.len),
        }
    }

    /// A view of a range, unless that is out of bounds.
    pub fn try_slice(&self, bounds: impl RangeBounds<usize>) -> Option<Self> {
        within(bounds, self.len).map(|range| self.part(range))
    }

    /// Views of the elements before `mid` and of the rest. It panics if there are fewer than `mid`.
    #[track_caller]
    pub fn split_at(&self, mid: usize) -> (Self, Self) {
        (self.slice(..mid), self.slice(mid..))
    }

    /// As [`split_at`](Self::split_at), unless there are fewer than `mid` elements.
    pub fn try_split_at(&self, mid: usize) -> Option<(Self, Self)> {
        self.try_slice(..mid).zip(self.try_slice(mid..))
    }

    /// Views of `size` elements each. It panics unless `size` divides the length.
    #[track_caller]
    pub fn chunks_exact(&self, size: usize) -> impl Iterator<Item = Self> + use<'a, T> {
        let (whole, len) = (self.slice(..), self.len);
        assert!(
            len.checked_rem(size) == Some(0),
            "{len} elements are no whole number of chunks of {size}"
        );
        (0..len)
            .step_by(size)
            .map(move |start| whole.part(start..start + size))
    }

    /// A view of the first bytes as `len` elements of `S`, unless there are too few.
    ///
    /// # Safety
    /// Those bytes are valid elements of `S`, and aligned for it.
    pub unsafe fn transmute<S>(&self, len: usize) -> Option<CudaView<'a, S>> {
        let bytes = within(..len.checked_mul(size_of::<S>())?, self.memory.bytes)?;
        Some(CudaView::new(self.memory.part(bytes), len, self.stream))
    }

    /// As [`DevicePtr::device_ptr`], with a guard that outlives the view.
    pub fn view_ptr(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.memory.lend(stream, false)
    }
}

impl<'a, T> CudaViewMut<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives up the right to write.
    pub fn into_view(self) -> CudaView<'a, T> {
        self.0
    }

    /// As [`CudaView::chunks_exact`], for writing.
    #[track_caller]
    pub fn chunks_exact_mut(self, size: usize) -> impl Iterator<Item = Self> {
        self.0.chunks_exact(size).map(CudaView::mutable)
    }

    /// As [`DevicePtr::device_ptr`], with a guard that outlives the view.
    pub fn view_ptr(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.view_ptr(stream)
    }

    /// As [`DevicePtrMut::device_ptr_mut`], with a guard that outlives the view.
    pub fn view_ptr_mut(self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.0.memory.lend(stream, true)
    }
}

/// Gives a type that can be written its views of both kinds.
macro_rules! views_of {
    ($($owner:ty),*) => {$(
        impl<T> $owner {
            /// A view of all elements.
            pub fn as_view(&self) -> CudaView<'_, T> {
                CudaView::new(self.memory(), self.len(), self.stream())
            }

            /// A mutable view of all elements.
            pub fn as_view_mut(&mut self) -> CudaViewMut<'_, T> {
                self.as_view().mutable()
            }

            /// A view of a range. It panics if that is out of bounds.
            #[track_caller]
            pub fn slice(&self, bounds: impl RangeBounds<usize>) -> CudaView<'_, T> {
                self.as_view().slice(bounds)
            }

            /// A view of a range, unless that is out of bounds.
            pub fn try_slice(&self, bounds: impl RangeBounds<usize>) -> Option<CudaView<'_, T>> {
                self.as_view().try_slice(bounds)
            }

            /// As [`slice`](Self::slice), for writing.
            #[track_caller]
            pub fn slice_mut(&mut self, bounds: impl RangeBounds<usize>) -> CudaViewMut<'_, T> {
                self.slice(bounds).mutable()
            }

            /// As [`try_slice`](Self::try_slice), for writing.
            pub fn try_slice_mut(&mut self, bounds: impl RangeBounds<usize>) -> Option<CudaViewMut<'_, T>> {
                self.try_slice(bounds).map(CudaView::mutable)
            }

            /// As [`CudaView::split_at`].
            #[track_caller]
            pub fn split_at(&self, mid: usize) -> (CudaView<'_, T>, CudaView<'_, T>) {
                self.as_view().split_at(mid)
            }

            /// As [`CudaView::try_split_at`].
            pub fn try_split_at(&self, mid: usize) -> Option<(CudaView<'_, T>, CudaView<'_, T>)> {
                self.as_view().try_split_at(mid)
            }

            /// As [`split_at`](Self::split_at), for writing.
            #[track_caller]
            pub fn split_at_mut(&mut self, mid: usize) -> (CudaViewMut<'_, T>, CudaViewMut<'_, T>) {
                let (front, back) = self.split_at(mid);
                (front.mutable(), back.mutable())
            }

            /// As [`try_split_at`](Self::try_split_at), for writing.
            pub fn try_split_at_mut(&mut self, mid: usize) -> Option<(CudaViewMut<'_, T>, CudaViewMut<'_, T>)> {
                (mid <= self.len()).then(|| self.split_at_mut(mid))
            }

            /// As [`CudaView::transmute`].
            ///
            /// # Safety
            /// The bytes are valid elements of `S`, and aligned for it.
            pub unsafe fn transmute<S>(&self, len: usize) -> Option<CudaView<'_, S>> {
                // SAFETY: the caller's promise.
                unsafe { self.as_view().transmute(len) }
            }

            /// As [`transmute`](Self::transmute), for writing.
            ///
            /// # Safety
            /// As there, and what is written is valid as elements of `T`.
            pub unsafe fn transmute_mut<S>(&mut self, len: usize) -> Option<CudaViewMut<'_, S>> {
                // SAFETY: the caller's promise.
                unsafe { self.transmute(len) }.map(CudaView::mutable)
            }
        }
    )*};
}
views_of!(CudaSlice<T>, CudaViewMut<'_, T>);

impl<T> DeviceSlice<T> for CudaView<'_, T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.stream
    }

    fn memory(&self) -> Memory<'_> {
        self.memory
    }
}

impl<T> DeviceSlice<T> for CudaViewMut<'_, T> {
    fn len(&self) -> usize {
        self.0.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream
    }

    fn memory(&self) -> Memory<'_> {
        self.0.memory
    }
}

impl<T> DevicePtr<T> for CudaView<'_, T> {}
impl<T> DevicePtr<T> for CudaViewMut<'_, T> {}
impl<T> DevicePtrMut<T> for CudaViewMut<'_, T> {}

impl<T> fmt::Debug for CudaView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, len) = (std::any::type_name::<T>(), self.len);
        let (address, device) = (self.memory.address(), self.stream.context().ordinal());
        write!(f, "[{element}; {len}] at {address:#x} on device {device}")
    }
}

impl<T> fmt::Debug for CudaViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
