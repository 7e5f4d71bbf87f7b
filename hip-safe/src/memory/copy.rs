//! Copies to, from and between device slices.

use std::ffi::c_void;

use hip_sys::hipMemcpyKind;

use super::{Allocation, DeviceSlice, check_lengths, host_zeros};
use crate::error::hip;
use crate::stream::Queue;
use crate::{Pod, Result, Stream};

/// Adds a copy to the queue.
///
/// # Safety
/// Both ranges stay valid, and the host leaves them alone, until the copy has run.
pub(super) unsafe fn enqueue<T>(
    queue: &Queue<'_>,
    to: *mut T,
    from: *const T,
    len: usize,
) -> Result<()> {
    let (bytes, kind) = (len * size_of::<T>(), hipMemcpyKind::hipMemcpyDefault);
    if bytes == 0 {
        return Ok(());
    }
    // SAFETY: the caller vouches for the ranges.
    unsafe {
        hip!(hipMemcpyAsync(
            to.cast(),
            from.cast(),
            bytes,
            kind,
            queue.raw()
        ))
    }
}

/// Runs a copy that borrows host memory, and returns only once the device is done with that memory.
pub(super) fn blocking(stream: &Stream, copy: impl FnOnce(&Queue<'_>) -> Result<()>) -> Result<()> {
    let enqueued = copy(&stream.immediate_queue("copying to or from the host")?);
    // Even a failed call may have started a part of the copy.
    let finished = stream.drain();
    enqueued.and(finished)
}

/// Runs a copy between two allocations on the destination's stream, in order with the source's.
pub(super) fn between(
    to: &std::sync::Arc<Allocation>,
    from: &std::sync::Arc<Allocation>,
    copy: impl FnOnce(&Queue<'_>) -> Result<()>,
) -> Result<()> {
    let stream = to.stream();
    stream.wait_for(from.stream())?;
    let enqueued = stream.queue().and_then(|mut queue| {
        to.used_by(stream, &mut queue)?;
        if from.stream() == stream || queue.capture().is_some() {
            from.used_by(stream, &mut queue)?;
        }
        copy(&queue)
    });
    // The source must not change or be freed before the copy has read it.
    let ordered = from.stream().wait_for(stream).or_else(|_| stream.drain());
    enqueued.and(ordered)
}

impl<T: Pod> DeviceSlice<T> {
    /// Copies the elements to a new vector, after all earlier work on the stream.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = host_zeros(self.len())?;
        self.copy_to_host(&mut values)?;
        Ok(values)
    }

    /// Copies the elements to a host slice of the same length, and waits (`hipMemcpyAsync`).
    pub fn copy_to_host(&self, destination: &mut [T]) -> Result<()> {
        check_lengths(self.len(), destination.len())?;
        // SAFETY: both ranges are borrowed until the copy has run.
        blocking(self.stream(), |queue| unsafe {
            enqueue(queue, destination.as_mut_ptr(), self.as_ptr(), self.len())
        })
    }

    /// Overwrites the elements from a host slice of the same length, and waits (`hipMemcpyAsync`).
    pub fn copy_from_host(&mut self, source: &[T]) -> Result<()> {
        check_lengths(source.len(), self.len())?;
        let to = self.as_mut_ptr();
        // SAFETY: both ranges are borrowed until the copy has run.
        blocking(self.stream(), |queue| unsafe {
            enqueue(queue, to, source.as_ptr(), source.len())
        })
    }

    /// Overwrites the elements from device memory of the same length, without blocking the host
    /// (`hipMemcpyAsync`, `hipMemcpyPeerAsync`).
    ///
    /// The source may be on another stream or device; the copy then takes its turn on both streams.
    pub fn copy_from(&mut self, source: &DeviceSlice<T>) -> Result<()> {
        check_lengths(source.len(), self.len())?;
        let (to, from, bytes) = (self.as_mut_ptr(), source.as_ptr(), self.bytes());
        let (here, there) = (self.stream().device(), source.stream().device());
        // SAFETY: freeing either range waits for its stream, which is ordered after the copy.
        between(self.allocation(), source.allocation(), |queue| unsafe {
            if here == there || bytes == 0 {
                return enqueue(queue, to, from, source.len());
            }
            let (to, from) = (to.cast(), from.cast::<c_void>());
            hip!(hipMemcpyPeerAsync(
                to,
                here.as_raw(),
                from,
                there.as_raw(),
                bytes,
                queue.raw()
            ))
        })
    }

    /// Sets every byte to zero, without blocking the host (`hipMemsetAsync`).
    pub fn zero(&mut self) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        let start = self.as_mut_ptr().cast();
        let mut queue = self.stream().queue()?;
        self.allocation().used_by(self.stream(), &mut queue)?;
        // SAFETY: the range is ours, and freeing it waits for the stream.
        unsafe { hip!(hipMemsetAsync(start, 0, self.bytes(), queue.raw())) }
    }
}
