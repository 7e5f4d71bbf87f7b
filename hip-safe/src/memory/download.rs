//! Copies to ordinary host memory.
//!
//! The device never gets a borrowed slice to write: after a fault anywhere in the process, HIP 7's
//! waits return while copies still run. It writes pinned stages, which a failure can leak. Several
//! threads empty them, since a large copy spends most of its time on the first touch of each page.

use std::{iter, slice, thread};

use hip_sys::{hipStream_t, ihipStream_t};
use parking_lot::Mutex;

use super::DeviceSlice;
use super::copy::{HOST_COPY, memcpy_rows};
use super::pinned::Pages;
use crate::current::Handle;
use crate::error::hip;
use crate::stream::{Job, Marker};
use crate::{Device, Error, ErrorKind, Pod, Result};

const STAGE_BYTES: usize = 4 << 20;
const MOST_WORKERS: usize = 8;
const MOST_IDLE_STAGES: usize = 16;

/// Pinning takes far longer than a copy, so stages are used again.
static IDLE_STAGES: Mutex<Vec<Pages>> = Mutex::new(Vec::new());

/// The shape of a copy.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) device_pitch: usize,
    pub(super) host_pitch: usize,
}

/// As much of a copy as fits a stage, in bytes.
struct Piece<'a> {
    from: Handle<u8>,
    rows: Rows,
    to: &'a mut [u8],
}

/// Cuts a copy that is not empty into runs of whole rows, or into parts of each row.
fn pieces(from: Handle<u8>, rows: Rows, to: &mut [u8]) -> impl Iterator<Item = Piece<'_>> + Send {
    let most_rows = (STAGE_BYTES / rows.width).max(1);
    let bands = to.chunks_mut(most_rows.saturating_mul(rows.host_pitch));
    let bands = (0..rows.height).step_by(most_rows).zip(bands);
    bands.flat_map(move |(first_row, band)| {
        let height = most_rows.min(rows.height - first_row);
        let band = &mut band[..(height - 1) * rows.host_pitch + rows.width];
        let part_bytes = if height == 1 { STAGE_BYTES } else { band.len() };
        let parts = band.chunks_mut(part_bytes).enumerate();
        parts.map(move |(index, to)| {
            let offset = first_row * rows.device_pitch + index * STAGE_BYTES;
            let width = rows.width.min(to.len());
            Piece {
                from: Handle::new(from.get().wrapping_add(offset)),
                rows: Rows {
                    width,
                    height,
                    ..rows
                },
                to,
            }
        })
    })
}

/// Pinned memory for one piece at a time.
struct Stage {
    pages: Option<Pages>,
    is_being_written: bool,
}

impl Stage {
    fn take(device: Device) -> Result<Self> {
        let idle = IDLE_STAGES.lock().pop();
        Ok(Self {
            pages: Some(idle.map_or_else(|| Pages::allocate(device, STAGE_BYTES), Ok)?),
            is_being_written: false,
        })
    }

    fn start(&self) -> *mut u8 {
        self.pages
            .as_ref()
            .map_or(std::ptr::null_mut(), Pages::start)
    }

    /// # Safety
    /// The stream is open, and the piece's source is in order with it.
    unsafe fn fill(&mut self, stream: hipStream_t, piece: &Piece<'_>) -> Result<()> {
        let Rows { width, height, .. } = piece.rows;
        let from = (piece.from.get().cast_const(), piece.rows.device_pitch);
        self.is_being_written = true;
        // SAFETY: the piece fits the stage, which is leaked unless the copy is known to be over.
        unsafe { memcpy_rows(stream, (self.start(), width), from, (width, height)) }
    }

    /// # Safety
    /// The copy that `fill` started for this piece has finished.
    unsafe fn empty(&mut self, piece: Piece<'_>) {
        let Rows { width, height, .. } = piece.rows;
        self.is_being_written = false;
        // SAFETY: the copy wrote these bytes.
        let staged = unsafe { slice::from_raw_parts(self.start(), width * height) };
        for (to, row) in (piece.to.chunks_mut(piece.rows.host_pitch)).zip(staged.chunks(width)) {
            to[..width].copy_from_slice(row);
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if self.is_being_written {
            return std::mem::forget(self.pages.take());
        }
        let mut idle = IDLE_STAGES.lock();
        if idle.len() < MOST_IDLE_STAGES {
            idle.extend(self.pages.take());
        }
    }
}

/// Moves pieces until there are none left.
///
/// # Safety
/// The stream stays open, and the pieces' sources are in order with it.
unsafe fn work_through<'a>(
    device: Device,
    stream: Handle<ihipStream_t>,
    stage: &mut Stage,
    pieces: &Mutex<impl Iterator<Item = Piece<'a>>>,
) -> Result<()> {
    let _current = device.enter()?;
    let end = Marker::untimed(device)?;
    for piece in iter::from_fn(|| pieces.lock().next()) {
        // SAFETY: the caller vouches for the stream, and the stage is read after the wait.
        unsafe {
            stage.fill(stream.get(), &piece)?;
            hip!(hipEventRecord(end.raw(), stream.get()))?;
            end.wait()?;
            stage.empty(piece);
        }
    }
    Ok(())
}

impl<T: Pod> DeviceSlice<T> {
    /// Copies `rows`, in elements, which both sides have been checked to hold.
    pub(super) fn download(&self, rows: Rows, to: &mut [T]) -> Result<()> {
        self.download_through_stages(rows, to)?;
        self.stream().take_panic()
    }

    fn download_through_stages(&self, rows: Rows, to: &mut [T]) -> Result<()> {
        let (stream, device) = (self.stream(), self.stream().device());
        let (job, uses) = (Job::immediate(HOST_COPY), iter::once(self.reading()));
        let rows = Rows {
            width: rows.width * size_of::<T>(),
            height: rows.height,
            device_pitch: rows.device_pitch * size_of::<T>(),
            host_pitch: rows.host_pitch * size_of::<T>(),
        };
        let bytes = rows.width * rows.height;
        if bytes == 0 {
            return (stream.enqueue(job, uses, |_| Ok(()))).and_then(|()| stream.drain_own_work());
        }
        let from = Handle::new(self.as_ptr().cast_mut().cast());
        let mut pieces = pieces(from, rows, bytemuck::cast_slice_mut(to));
        let mut stage = Stage::take(device)?;

        if bytes <= STAGE_BYTES {
            return pieces.try_for_each(|piece| {
                // SAFETY: the stream is open, and the source is declared.
                stream.enqueue(job, uses.clone(), |queue| unsafe {
                    stage.fill(queue.raw(), &piece)
                })?;
                // SAFETY: the wait is over.
                (stream.drain_own_work()).map(|()| unsafe { stage.empty(piece) })
            });
        }

        // The stream stays locked so that no graph writes between two pieces. Waiting first keeps
        // that short.
        stream.enqueue(job, uses.clone(), |_| Ok(()))?;
        stream.drain_own_work()?;
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers = bytes.div_ceil(STAGE_BYTES).min(cores).min(MOST_WORKERS);
        // Fewer stages or threads than hoped for only make it slower.
        let mut more: Vec<_> = (1..workers)
            .map_while(|_| Stage::take(device).ok())
            .collect();
        let pieces = Mutex::new(pieces);
        stream.enqueue(job, uses, |queue| {
            let raw = Handle::new(queue.raw());
            // SAFETY: the stream is open until the scope ends, and the source is declared.
            let work = |stage| unsafe { work_through(device, raw, stage, &pieces) };
            thread::scope(|scope| {
                let spawn = |stage| thread::Builder::new().spawn_scoped(scope, move || work(stage));
                let helpers: Vec<_> = more.iter_mut().flat_map(spawn).collect();
                let own = work(&mut stage);
                let joined = helpers.into_iter().map(|helper| {
                    (helper.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                });
                joined.fold(own, Result::and)
            })
        })
    }
}

pub(super) fn host_zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::allocation::try_zeroed_vec(len).map_err(|()| {
        Error::new(
            ErrorKind::OutOfMemory,
            format!("the host has no memory for {len} elements"),
        )
    })?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// One fault then maps 2 MiB instead of 4 KiB.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &mut [T]) {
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
fn prefer_huge_pages<T>(_: &mut [T]) {}
