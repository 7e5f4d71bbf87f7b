//! Device memory that a library's call uses, and the call's place in a stream.

use std::sync::Arc;

use bytemuck::Pod;
use hip_sys::hipStream_t;

use crate::runtime::memory::{self, Region};
use crate::runtime::operation::Operation;

/// A range within one allocation, which stays mapped while this lives.
pub(super) struct Memory {
    start: usize,
    bytes: usize,
    region: Option<Arc<Region>>,
}

impl Memory {
    /// `None` unless the device knows all of the range.
    pub fn new<T>(start: *mut T, bytes: usize) -> Option<Self> {
        let start = start as usize;
        let end = start.checked_add(bytes)?;
        let region = memory::holding(start).filter(|region| end <= region.start + region.bytes);
        (bytes == 0 || region.is_some()).then_some(Self {
            start,
            bytes,
            region,
        })
    }

    /// As [`new`](Self::new), for memory that the call writes.
    pub fn writable<T>(start: *mut T, bytes: usize) -> Option<Self> {
        Self::new(start, bytes)
            .filter(|memory| memory.region.as_deref().is_none_or(Region::is_writable))
    }

    fn address<T>(&self, index: usize) -> *mut T {
        assert!(index < self.bytes / size_of::<T>());
        (self.start as *mut T).wrapping_add(index)
    }

    pub fn read<T: Pod>(&self, index: usize) -> T {
        // SAFETY: the element is in the region, and the stream orders all work on it.
        unsafe { self.address::<T>(index).read_unaligned() }
    }

    /// All of it, unless it is empty or not aligned for `T`.
    ///
    /// # Safety
    /// The call does not write the memory while the slice lives.
    #[cfg(feature = "blas")]
    pub unsafe fn as_slice<T: Pod>(&self) -> Option<&[T]> {
        let (start, len) = (self.start as *const T, self.bytes / size_of::<T>());
        // SAFETY: the range is in the region, and the stream orders all other work on it.
        (len > 0 && start.is_aligned()).then(|| unsafe { std::slice::from_raw_parts(start, len) })
    }

    pub fn write<T: Pod>(&self, index: usize, value: T) {
        let address = self.address::<T>(index);
        // SAFETY: as for a read.
        unsafe { address.write_unaligned(value) };
        if let Some(region) = &self.region {
            region.note_written(address.addr(), size_of::<T>());
        }
    }
}

/// Queues `work` on the stream, or adds it to the stream's capture.
pub(super) fn submit(stream: usize, work: impl Fn() + Send + Sync + 'static) -> crate::Result<()> {
    let stream = crate::api::stream::resolve(stream as hipStream_t)?;
    stream.submit(Operation::Callback(Arc::new(move |_| work())))
}
