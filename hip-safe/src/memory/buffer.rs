//! Owned device memory.

use std::sync::Arc;

use super::slice::{Span, device_slice_of};
use super::{Allocation, DeviceSlice, Owner, ViewMut, allocator, byte_size};
use crate::stream::CaptureHandle;
use crate::{Pod, Result, Stream};

/// Device memory that belongs to a stream. Its methods are those of [`DeviceSlice`].
///
/// Dropping it does not wait. Its memory goes to a cache, and serves the stream's later buffers.
/// Only a buffer that holds the last clone of its stream, or that was [adopted](Self::from_raw),
/// [mapped](Stream::map) or made from a module's variable, waits for its stream.
#[doc(alias = "hipFree")]
pub struct Buffer<T> {
    span: Span<T>,
}

device_slice_of!(mut Buffer<T>);

impl Stream {
    /// A buffer of `len` elements with all bytes zero. In a [capture](Self::capture), each replay
    /// zeroes it again.
    #[doc(alias = "hipMalloc")]
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, DeviceSlice::zero)
    }

    /// A buffer whose elements `fill` writes, which a capture would only record.
    fn filled<T: Pod>(
        &self,
        len: usize,
        fill: impl FnOnce(&mut DeviceSlice<T>) -> Result<()>,
    ) -> Result<Buffer<T>> {
        // SAFETY: it is written before anyone can read it.
        let mut buffer = unsafe { self.uninit(len) }?;
        let capture = self
            .is_capturing()
            .then(|| self.locked().capture().cloned());
        if let Some(capture) = capture.flatten().filter(CaptureHandle::is_on_this_thread) {
            // It can be read before the first replay.
            let beside = capture.stream_outside()?;
            // SAFETY: the memory is idle, and the wait comes before any other use of it.
            unsafe { ViewMut::from_raw(&beside, buffer.as_mut_ptr(), len) }.zero()?;
            beside.drain_own_work()?;
        }
        fill(&mut buffer).map(|()| buffer)
    }

    /// A buffer with a copy of `values`. The copy has finished on return.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: it is written before anyone can read it.
        let mut buffer = unsafe { self.uninit(values.len()) }?;
        buffer.copy_from_host(values)?;
        Ok(buffer)
    }

    /// A buffer of `len` elements with whatever the memory held.
    ///
    /// # Safety
    /// No element is read before it is written. Work on other streams that gets the memory through a
    /// raw pointer comes after this stream's earlier work, which may still use it. If the stream
    /// [captures](Self::capture), each replay makes the elements unwritten again.
    #[doc(alias = "hipMalloc")]
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let allocation = allocator::allocate(self, byte_size::<T>(len)?)?;
        Ok(Buffer::new(allocation, len))
    }
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(allocation: Arc<Allocation>, len: usize) -> Self {
        Self {
            span: Span::whole(allocation, len),
        }
    }

    /// A second buffer on the same stream with the same contents.
    pub fn try_clone(&self) -> Result<Self> {
        (self.stream()).filled(self.len(), |clone| clone.copy_from(self))
    }

    /// Takes over memory that other code allocated, and frees it with `hipFree` when dropped.
    ///
    /// # Safety
    /// `start` came from `hipMalloc` on `stream`'s device and holds `len` initialised elements.
    /// Nothing else frees it, and earlier work on it is finished or on `stream`.
    pub unsafe fn from_raw(stream: &Stream, start: *mut T, len: usize) -> Self {
        Self::new(Allocation::adopt(stream, start.cast(), Owner::Runtime), len)
    }

    /// Gives the memory away. The new owner waits for the stream and calls `hipFree`.
    ///
    /// Hands the buffer back if it is a module's variable or mapped memory, or if a graph or transfer still uses it.
    pub fn into_raw(mut self) -> Result<*mut T, Self> {
        let disowned = Arc::get_mut(&mut self.span.allocation).is_some_and(Allocation::disown);
        if disowned {
            Ok(self.as_mut_ptr())
        } else {
            Err(self)
        }
    }
}
