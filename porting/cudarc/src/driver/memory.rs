//! What slices and views have in common, and the order of work that gets their bare addresses.
//!
//! hip-safe orders work by the memory that it declares. An address escapes that, so empty work
//! that declares the memory is put before and after whatever the caller does with the address.

use std::alloc::Layout;
use std::ops::Range;
use std::sync::Arc;

use hip_safe::{UntypedArg, View, ViewMut};

use super::sys::CUdeviceptr;
use super::{CudaStream, DriverError, Result};

/// A range of a buffer of hip-safe's. Other crates cannot name it, which seals the traits.
#[derive(Clone, Copy, Debug)]
pub struct Memory<'a> {
    buffer: &'a hip_safe::DeviceSlice<u8>,
    start: usize,
    pub(super) bytes: usize,
}

/// The size of `len` elements.
#[inline]
pub(super) fn size_of_many<T>(len: usize) -> Result<usize> {
    /// What every allocation is aligned to.
    const ALIGNMENT: usize = 256;
    let layout = Layout::array::<T>(len).ok();
    (layout.filter(|layout| layout.align() <= ALIGNMENT))
        .map(|layout| layout.size())
        .ok_or_else(|| {
            let name = std::any::type_name::<T>();
            DriverError::invalid_value(format_args!(
                "no allocation can hold {len} elements of {name}"
            ))
        })
}

impl<'a> Memory<'a> {
    /// `buffer` is not managed memory.
    #[inline]
    pub(super) fn whole(buffer: &'a hip_safe::DeviceSlice<u8>) -> Self {
        Self {
            buffer,
            start: 0,
            bytes: buffer.len(),
        }
    }

    /// `range` lies within these bytes.
    #[inline]
    pub(super) fn part(self, range: Range<usize>) -> Self {
        debug_assert!(range.start <= range.end && range.end <= self.bytes);
        Self {
            start: self.start + range.start,
            bytes: range.len(),
            ..self
        }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    #[inline]
    pub(super) fn owner(self) -> &'a hip_safe::Stream {
        self.buffer.stream()
    }

    pub(super) fn address(self) -> CUdeviceptr {
        (self.buffer.as_ptr().expose_provenance() + self.start) as CUdeviceptr
    }

    pub(super) fn view(self) -> hip_safe::Result<View<'a, u8>> {
        self.buffer.slice(self.range())
    }

    pub(crate) fn view_mut(self) -> hip_safe::Result<ViewMut<'a, u8>> {
        // SAFETY: the host has no references into device memory, and no work of ours relies on a borrow.
        unsafe { self.buffer.slice_mut_shared(self.range()) }
    }

    /// Whether work on `stream` counts as writing. candle lends its outputs with `&`, and they are
    /// always the stream's own, where a write costs no more than a read.
    #[inline]
    fn is_written_on(self, stream: &CudaStream, is_mutable: bool) -> bool {
        is_mutable || self.owner() == stream.hip()
    }

    #[inline]
    pub(super) fn as_arg(self, stream: &CudaStream, is_mutable: bool) -> UntypedArg<'a> {
        UntypedArg::memory(
            self.buffer,
            self.range(),
            self.is_written_on(stream, is_mutable),
        )
    }

    /// Orders the current end of `stream` as a use of this memory.
    fn declare(self, stream: &CudaStream, is_mutable: bool) -> Result<()> {
        if self.owner().device() != stream.hip().device() {
            return stream.through(self.owner(), || Ok(()));
        }
        let (work, mut view) = (stream.hip().work("device_ptr"), self.view_mut()?);
        let work = if self.is_written_on(stream, is_mutable) {
            work.write(&mut view)
        } else {
            work.read(&view)
        };
        work.enqueue(|_| Ok(()))
    }

    pub(super) fn lend(
        self,
        stream: &'a CudaStream,
        is_mutable: bool,
    ) -> (CUdeviceptr, SyncOnDrop<'a>) {
        stream
            .context()
            .record_err(self.declare(stream, is_mutable));
        // The owner's later work follows anyway.
        let end = if self.owner() == stream.hip() {
            End::Nothing
        } else {
            End::Declare(self, stream, is_mutable)
        };
        (self.address(), SyncOnDrop(end))
    }
}

/// Marks the end of the work on a bare address. Drop it after that work is queued.
#[derive(Debug)]
#[must_use]
pub struct SyncOnDrop<'a>(End<'a>);

#[derive(Debug)]
enum End<'a> {
    Nothing,
    Declare(Memory<'a>, &'a CudaStream, bool),
    Wait(&'a CudaStream),
}

impl<'a> SyncOnDrop<'a> {
    pub(super) const NOTHING: Self = Self(End::Nothing);

    /// A guard whose drop waits for `stream`.
    pub fn sync_stream(stream: &'a CudaStream) -> Self {
        Self(End::Wait(stream))
    }
}

impl Drop for SyncOnDrop<'_> {
    #[inline]
    fn drop(&mut self) {
        match self.0 {
            End::Nothing => {}
            End::Declare(memory, stream, is_mutable) => {
                stream
                    .context()
                    .record_err(memory.declare(stream, is_mutable));
            }
            End::Wait(stream) => stream.context().record_err(stream.synchronize()),
        }
    }
}

/// Elements on a device: a [`CudaSlice`](super::CudaSlice) or a view of one. Sealed.
pub trait DeviceSlice<T> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// The stream that allocated the memory.
    fn stream(&self) -> &Arc<CudaStream>;

    #[doc(hidden)]
    fn memory(&self) -> Memory<'_>;

    /// The size in bytes.
    fn num_bytes(&self) -> usize {
        self.memory().bytes
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Elements that work can read.
pub trait DevicePtr<T>: DeviceSlice<T> {
    /// The address, for work that is queued on `stream` while the guard lives. That work comes after
    /// earlier writes on any stream, and before later writes and any reuse of the memory.
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.memory().lend(stream, false)
    }
}

/// Elements that work can write.
pub trait DevicePtrMut<T>: DeviceSlice<T> {
    /// As [`DevicePtr::device_ptr`], and the work is also ordered with other streams' reads.
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        Self::memory(self).lend(stream, true)
    }
}
