//! Borrowed ranges of device memory.

use std::marker::PhantomData;

use super::slice::{Span, device_slice_of};
use super::{Allocation, Owner};
use crate::{Pod, Stream};

/// A borrowed range of device memory. Its methods are those of [`DeviceSlice`](super::DeviceSlice).
pub struct View<'a, T> {
    span: Span<T>,
    borrow: PhantomData<&'a ()>,
}

/// A mutably borrowed range of device memory. Its methods are those of
/// [`DeviceSlice`](super::DeviceSlice).
pub struct ViewMut<'a, T> {
    span: Span<T>,
    borrow: PhantomData<&'a mut ()>,
}

device_slice_of!(View<'_, T>);
device_slice_of!(mut ViewMut<'_, T>);

fn foreign<T>(stream: &Stream, start: *mut T, len: usize) -> Span<T> {
    Span::whole(Allocation::adopt(stream, start.cast(), Owner::Caller), len)
}

impl<T: Pod> View<'_, T> {
    pub(super) fn new(span: Span<T>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    /// Borrows device memory that another library owns.
    ///
    /// # Safety
    /// `start` is aligned and points to `len` initialised elements that `stream`'s device can read.
    /// They stay valid until all work given the view has finished, replays of a graph included, and
    /// any other writes to them are ordered with `stream`.
    pub unsafe fn from_raw(stream: &Stream, start: *const T, len: usize) -> Self {
        Self::new(foreign(stream, start.cast_mut(), len))
    }
}

impl<T: Pod> ViewMut<'_, T> {
    pub(super) fn new(span: Span<T>) -> Self {
        Self {
            span,
            borrow: PhantomData,
        }
    }

    /// Mutably borrows device memory that another library owns.
    ///
    /// # Safety
    /// As for [`View::from_raw`]; also, the elements are writable and any other reads of them are
    /// ordered with `stream`.
    pub unsafe fn from_raw(stream: &Stream, start: *mut T, len: usize) -> Self {
        Self::new(foreign(stream, start, len))
    }
}
