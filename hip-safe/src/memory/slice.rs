//! The type that all device memory dereferences to.

use std::ops::{Range, RangeBounds};
use std::sync::Arc;
use std::{fmt, ptr};

use super::{Allocation, Use, View, ViewMut};
use crate::current::Handle;
use crate::stream::Region;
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
        let range = super::within(range, self.len)?;
        Ok(Self {
            start: Handle::new(self.start.get().wrapping_add(range.start)),
            len: range.len(),
            allocation: self.allocation.clone(),
        })
    }

    pub(super) fn cast<U>(&self) -> Result<Span<U>> {
        let (bytes, start) = (self.len * size_of::<T>(), self.start.get().cast::<U>());
        let name = std::any::type_name::<U>();
        if bytes.checked_rem(size_of::<U>()) != Some(0) {
            return Err(Error::invalid_input(format!(
                "{bytes} bytes are no whole number of {name}, whose size is {}",
                size_of::<U>()
            )));
        }
        if !start.is_aligned() {
            return Err(Error::invalid_input(format!(
                "the address {start:?} is not aligned for {name}, which needs a multiple of {}",
                align_of::<U>()
            )));
        }
        Ok(Span {
            start: Handle::new(start),
            len: bytes / size_of::<U>(),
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

    pub(super) fn allocation(&self) -> &Arc<Allocation> {
        &self.span.allocation
    }

    #[inline]
    pub(crate) fn reading(&self) -> Use<'_> {
        self.used(false)
    }

    #[inline]
    pub(crate) fn writing(&mut self) -> Use<'_> {
        self.used(true)
    }

    #[inline]
    fn used(&self, writes: bool) -> Use<'_> {
        self.using(0..self.len(), writes)
    }

    #[inline]
    pub(crate) fn using(&self, range: Range<usize>, writes: bool) -> Use<'_> {
        let start = self.as_ptr().wrapping_add(range.start).addr();
        Use {
            allocation: self.allocation(),
            region: Region::new(start, range.len() * size_of::<T>(), writes),
        }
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

    /// As [`slice_mut`](Self::slice_mut), for a layer that keeps track of borrows by itself. Work on
    /// the view is ordered with all other work on its bytes.
    ///
    /// # Safety
    /// The host holds no reference into the memory, as it can into managed memory, and no work was
    /// promised that these elements stay as they are.
    pub unsafe fn slice_mut_shared(
        &self,
        range: impl RangeBounds<usize>,
    ) -> Result<ViewMut<'_, T>> {
        self.span.part(range).map(ViewMut::new)
    }

    /// Mutable views of the elements before `middle` and of the rest.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        Ok((
            ViewMut::new(self.span.part(..middle)?),
            ViewMut::new(self.span.part(middle..)?),
        ))
    }

    /// A view of the same bytes as elements of `U`, as for a tensor whose type is known at run time.
    ///
    /// ```
    /// # let stream = hip_safe::Device::new(0)?.stream()?;
    /// use half::f16;
    ///
    /// let mut bytes = stream.zeros::<u8>(4)?;
    /// bytes.cast_mut::<f16>()?.copy_from_host(&[f16::ONE, f16::NEG_ONE])?;
    /// assert_eq!(bytes.cast::<u16>()?.to_vec()?, [0x3c00, 0xbc00]);
    /// assert!(bytes.slice(1..3)?.cast::<f16>().is_err());
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// The bytes are no whole number of `U`, or their address is not aligned for it.
    pub fn cast<U: Pod>(&self) -> Result<View<'_, U>> {
        self.span.cast().map(View::new)
    }

    /// A mutable view of the same bytes as elements of `U`, checked as by [`cast`](Self::cast).
    pub fn cast_mut<U: Pod>(&mut self) -> Result<ViewMut<'_, U>> {
        self.span.cast().map(ViewMut::new)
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
