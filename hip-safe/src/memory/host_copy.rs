//! Copies to and from ordinary host memory, which have finished when they return.

use std::iter;
use std::mem::MaybeUninit;

use hip_sys::backend;

use super::copy::{HOST_COPY, memcpy_rows};
use super::staging::{self, Direction, Rows};
use super::{DeviceSlice, check_lengths};
use crate::current::Handle;
use crate::stream::Job;
use crate::{Error, ErrorKind, Pod, Result};

/// Below this, a runtime's own way with pageable memory is the quicker one.
const LEAST_STAGED_UPLOAD: usize = 2 << 20;

/// The shape of a copy, in elements.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) device_pitch: usize,
    pub(super) host_pitch: usize,
}

impl Shape {
    fn line(len: usize) -> Self {
        Self {
            width: len,
            height: 1,
            device_pitch: len,
            host_pitch: len,
        }
    }

    fn rows<T>(self, direction: Direction, device: *const T, host: *const T) -> Rows {
        let side = |start: *const T, pitch: usize| {
            (Handle::new(start.cast_mut().cast()), pitch * size_of::<T>())
        };
        Rows {
            direction,
            device: side(device, self.device_pitch),
            host: side(host, self.host_pitch),
            width: self.width * size_of::<T>(),
            height: self.height,
        }
    }
}

impl<T: Pod> DeviceSlice<T> {
    /// Copies the elements to a new vector, after all earlier work on the stream.
    #[doc(alias("hipMemcpy", "hipMemcpyDtoH"))]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: the shape is that of the slice.
        unsafe { self.download_new(Shape::line(self.len())) }
    }

    /// Copies the elements to a host slice of the same length, and waits.
    ///
    /// The bytes pass through pinned buffers of 4 MiB, on up to eight threads for a large copy. The
    /// process keeps at most 16 of those buffers.
    #[doc(alias("hipMemcpy", "hipMemcpyDtoH"))]
    pub fn copy_to_host(&self, destination: &mut [T]) -> Result<()> {
        check_lengths(self.len(), destination.len())?;
        // SAFETY: both sides have this length.
        unsafe { self.download(Shape::line(self.len()), destination.as_mut_ptr()) }
    }

    /// Overwrites the elements from a host slice of the same length, and waits.
    ///
    /// On NVIDIA, a large copy takes the same way as [`copy_to_host`](Self::copy_to_host).
    #[doc(alias("hipMemcpy", "hipMemcpyHtoD"))]
    pub fn copy_from_host(&mut self, source: &[T]) -> Result<()> {
        check_lengths(source.len(), self.len())?;
        // SAFETY: both sides have this length.
        unsafe { self.upload(Shape::line(self.len()), source.as_ptr()) }
    }

    /// As [`copy_to_host`](Self::copy_to_host), into memory that need not be initialised.
    ///
    /// # Safety
    /// `destination` can be written for as many elements as this slice has.
    pub unsafe fn copy_to_host_raw(&self, destination: *mut T) -> Result<()> {
        // SAFETY: both sides have this length.
        unsafe { self.download(Shape::line(self.len()), destination) }
    }

    /// As [`copy_from_host`](Self::copy_from_host), from memory that may have padding.
    ///
    /// # Safety
    /// `source` can be read for as many elements as this slice has. What is not initialised there is
    /// not read as a `T` later.
    pub unsafe fn copy_from_host_raw(&mut self, source: *const T) -> Result<()> {
        // SAFETY: both sides have this length.
        unsafe { self.upload(Shape::line(self.len()), source) }
    }

    /// # Safety
    /// Both sides hold the rows.
    pub(super) unsafe fn upload(&mut self, shape: Shape, from: *const T) -> Result<()> {
        let (to, used) = (self.as_mut_ptr(), self.writing());
        let (rows, stream) = (shape.rows(Direction::Upload, to, from), used.owner());
        if rows.bytes() >= LEAST_STAGED_UPLOAD
            && backend::installed().is_some_and(backend::Backend::wants_staged_uploads)
        {
            // SAFETY: the caller vouches for both sides.
            return unsafe { staging::copy(used, rows) }.and_then(|()| stream.take_panic());
        }
        let (to, from) = ((to, shape.device_pitch), (from, shape.host_pitch));
        // SAFETY: the caller vouches for both sides, and the wait comes before they are given back.
        let enqueued = stream.enqueue(
            Job::immediate(HOST_COPY),
            iter::once(used),
            |queue| unsafe { memcpy_rows(queue.raw(), to, from, (shape.width, shape.height)) },
        );
        // Even a failed call may have started a part of the copy.
        let finished = stream.drain_own_work();
        enqueued.and(finished).and_then(|()| stream.take_panic())
    }

    /// # Safety
    /// Both sides hold the rows.
    pub(super) unsafe fn download(&self, shape: Shape, to: *mut T) -> Result<()> {
        let rows = shape.rows(Direction::Download, self.as_ptr(), to);
        // SAFETY: the caller vouches for both sides.
        unsafe { staging::copy(self.reading(), rows) }?;
        self.stream().take_panic()
    }

    /// # Safety
    /// This slice holds the rows, and the host's pitch is their width.
    pub(super) unsafe fn download_new(&self, shape: Shape) -> Result<Vec<T>> {
        let (mut values, len) = (Vec::new(), shape.width * shape.height);
        values.try_reserve_exact(len).map_err(|_| {
            let message = format!("the host has no memory for {len} elements");
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        prefer_huge_pages(values.spare_capacity_mut());
        // SAFETY: the vector has room for the rows, and a copy that succeeds writes all of them.
        unsafe {
            self.download(shape, values.as_mut_ptr())?;
            values.set_len(len);
        }
        Ok(values)
    }
}

/// One fault then maps 2 MiB instead of 4 KiB.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &mut [MaybeUninit<T>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range lies in the slice, and this advice changes no contents.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [MaybeUninit<T>]) {}
