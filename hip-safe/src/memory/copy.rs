//! The runtime's copies, and copies and fills that stay on the device.

use std::ffi::c_void;
use std::iter;

use hip_sys::{hipMemcpyKind, hipStream_t};

use super::{DeviceSlice, Use, check_lengths};
use crate::error::hip;
use crate::stream::{Foreign, Job};
use crate::{Pod, Result};

pub(super) const HOST_COPY: &str = "copying to or from the host";

/// Adds a copy to a stream.
///
/// # Safety
/// The stream is open, and both ranges stay valid, and the host leaves them alone, until the copy
/// has run.
pub(super) unsafe fn memcpy<T>(
    stream: hipStream_t,
    to: *mut T,
    from: *const T,
    len: usize,
) -> Result<()> {
    let (bytes, kind) = (len * size_of::<T>(), hipMemcpyKind::hipMemcpyDefault);
    if bytes == 0 {
        return Ok(());
    }
    // SAFETY: the caller vouches for the ranges.
    unsafe { hip!(hipMemcpyAsync(to.cast(), from.cast(), bytes, kind, stream)) }
}

/// Adds a copy of `height` rows to a stream. Each side is a start and a pitch, in elements.
///
/// # Safety
/// As for [`memcpy`].
pub(super) unsafe fn memcpy_rows<T>(
    stream: hipStream_t,
    (to, to_pitch): (*mut T, usize),
    (from, from_pitch): (*const T, usize),
    (width, height): (usize, usize),
) -> Result<()> {
    let size = size_of::<T>();
    if height <= 1 || width * size == 0 {
        // SAFETY: the caller vouches for both sides.
        return unsafe { memcpy(stream, to, from, width * height) };
    }
    // SAFETY: the caller vouches for both sides.
    unsafe {
        hip!(hipMemcpy2DAsync(
            to.cast(),
            to_pitch * size,
            from.cast(),
            from_pitch * size,
            width * size,
            height,
            hipMemcpyKind::hipMemcpyDefault,
            stream,
        ))
    }
}

/// Runs a copy between two allocations on the destination's stream, in order with the source's.
pub(super) fn between(
    to: Use<'_>,
    from: Use<'_>,
    copy: impl FnOnce(hipStream_t) -> Result<()>,
) -> Result<()> {
    let is_between_devices = to.owner().device() != from.owner().device();
    let job = Job {
        // AMD's runtime would run it at once and record nothing.
        not_replayable: is_between_devices.then_some("copying between devices"),
        foreign: Foreign::Joined,
    };
    (to.owner()).enqueue(job, [to, from].into_iter(), |queue| copy(queue.raw()))
}

impl<T: Pod> DeviceSlice<T> {
    /// Overwrites the elements from device memory of the same length, without blocking the host.
    ///
    /// The source may be on another stream or device; the copy is then ordered on both streams.
    #[doc(alias("hipMemcpyAsync", "hipMemcpyDtoD", "hipMemcpyPeerAsync"))]
    pub fn copy_from(&mut self, source: &DeviceSlice<T>) -> Result<()> {
        check_lengths(source.len(), self.len())?;
        let (to, from, bytes) = (self.as_mut_ptr(), source.as_ptr(), self.bytes());
        let (here, there) = (self.stream().device(), source.stream().device());
        // SAFETY: freeing or changing either range is ordered after the copy.
        between(self.writing(), source.reading(), |stream| unsafe {
            if here == there || bytes == 0 {
                return memcpy(stream, to, from, source.len());
            }
            let (to, from) = (to.cast(), from.cast::<c_void>());
            hip!(hipMemcpyPeerAsync(
                to,
                here.as_raw(),
                from,
                there.as_raw(),
                bytes,
                stream
            ))
        })
    }

    /// Sets every byte to zero, without blocking the host.
    #[doc(alias("hipMemset", "hipMemsetAsync"))]
    pub fn zero(&mut self) -> Result<()> {
        let (start, bytes) = (self.as_mut_ptr().cast(), self.bytes());
        if bytes == 0 {
            return Ok(());
        }
        let used = self.writing();
        let job = Job {
            // HIP 6 would do it once, as the capture ends, and in no replay.
            not_replayable: used.is_on_host().then_some("zeroing pinned memory"),
            ..Job::REPLAYABLE
        };
        // SAFETY: the range is ours, and freeing it waits for the stream.
        (used.owner()).enqueue(job, iter::once(used), |queue| unsafe {
            hip!(hipMemsetAsync(start, 0, bytes, queue.raw()))
        })
    }
}
