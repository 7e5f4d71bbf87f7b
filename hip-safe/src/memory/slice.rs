//! The type that all device memory dereferences to.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::{fmt, ptr};

use super::{Allocation, View, ViewMut};
use crate::current::Handle;
use crate::{Error, Pod, Result, Stream};

/// Elements on a device: to [`Buffer`](super::Buffer) and [`View`] what `[T]` is to `Vec<T>`.
///
/// Write functions against `&DeviceSlice<T>` or `&mut DeviceSlice<T>` and they take any of them.
#[repr(C)]
pub struct DeviceSlice<T> {
    span: Span<T>,
    // Unsized, so that `mem::swap` cannot move a span out from under its owner.
    _unsized: [()],
}

pub(super) struct Span<T> {
    start: Handle<T>,
    len: usize,
    pub(super) allocation: Arc<Allocation>,
}

impl<T> Span<T> {
    pub(super) fn whole(allocation: Arc<Allocation>, len: usize) -> Self {
        Self {
            start: Handle::new(allocation.address().cast()),
            len,
            allocation,
        }
    }

    pub(super) fn as_slice(&self) -> &DeviceSlice<T> {
        let wide = ptr::slice_from_raw_parts(ptr::from_ref(self).cast::<()>(), 0);
        // SAFETY: a `DeviceSlice` is a span followed by nothing.
        unsafe { &*(wide as *const DeviceSlice<T>) }
    }

    pub(super) fn as_mut_slice(&mut self) -> &mut DeviceSlice<T> {
        let wide = ptr::slice_from_raw_parts_mut(ptr::from_mut(self).cast::<()>(), 0);
        // SAFETY: a `DeviceSlice` is a span followed by nothing.
        unsafe { &mut *(wide as *mut DeviceSlice<T>) }
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            let len = self.len;
            return Err(Error::invalid_input(format!(
                "{start}..{end} is no range within {len} elements"
            )));
        }
        Ok(Self {
            start: Handle::new(self.start.get().wrapping_add(start as usize)),
            len: (end - start) as usize,
            allocation: self.allocation.clone(),
        })
    }
}

impl<T> DeviceSlice<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The stream that orders all safe access to this memory.
    pub fn stream(&self) -> &Stream {
        self.span.allocation.stream()
    }

    /// The device address of the first element, for kernels and other libraries.
    pub fn as_ptr(&self) -> *const T {
        self.span.start.get()
    }

    /// The device address of the first element, for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.span.start.get()
    }

    pub(super) fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    pub(crate) fn allocation(&self) -> &Arc<Allocation> {
        &self.span.allocation
    }
}

impl<T: Pod> DeviceSlice<T> {
    /// A view of some of the elements.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.span.part(range).map(View::new)
    }

    /// A mutable view of some of the elements.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.span.part(range).map(ViewMut::new)
    }

    /// Mutable views of the elements before `middle` and of the rest.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        Ok((
            ViewMut::new(self.span.part(..middle)?),
            ViewMut::new(self.span.part(middle..)?),
        ))
    }
}

impl<T> AsRef<Self> for DeviceSlice<T> {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl<T> AsMut<Self> for DeviceSlice<T> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl<T> fmt::Debug for DeviceSlice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), self.stream().device().ordinal());
        write!(
            f,
            "[{element}; {}] at {:?} on device {device}",
            self.len(),
            self.as_ptr()
        )
    }
}

/// Makes a type with a `span` field dereference to `DeviceSlice<T>`; with `mut`, mutably too.
macro_rules! device_slice_of {
    (mut $owner:ty) => {
        $crate::memory::slice::device_slice_of!($owner);

        impl<T> std::ops::DerefMut for $owner {
            fn deref_mut(&mut self) -> &mut Self::Target {
                self.span.as_mut_slice()
            }
        }

        impl<T> AsMut<$crate::DeviceSlice<T>> for $owner {
            fn as_mut(&mut self) -> &mut $crate::DeviceSlice<T> {
                self
            }
        }
    };
    ($owner:ty) => {
        impl<T> std::ops::Deref for $owner {
            type Target = $crate::DeviceSlice<T>;

            fn deref(&self) -> &Self::Target {
                self.span.as_slice()
            }
        }

        impl<T> AsRef<$crate::DeviceSlice<T>> for $owner {
            fn as_ref(&self) -> &$crate::DeviceSlice<T> {
                self
            }
        }

        impl<T> std::fmt::Debug for $owner {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.span.as_slice().fmt(f)
            }
        }
    };
}
pub(super) use device_slice_of;
