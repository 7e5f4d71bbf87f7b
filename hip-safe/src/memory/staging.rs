//! Copies between the device and ordinary host memory, through pinned stages.
//!
//! The device never gets a borrowed slice to write: after a fault anywhere in the process, HIP 7's
//! waits return while copies still run. It writes stages, which a failure can leak. One core cannot
//! fill or empty them as fast as the bus moves them, so several threads share a large copy.

use std::iter;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::{mem, ptr, thread};

use hip_sys::{hipStream_t, ihipStream_t};
use parking_lot::{Mutex, RwLock};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::Use;
use super::copy::{HOST_COPY, memcpy_rows};
use super::pinned::Pages;
use crate::current::Handle;
use crate::error::hip;
use crate::stream::{Job, Marker};
use crate::{Device, Result, background};

/// A stage has two halves, so that the device moves one while the host copies the other.
const STAGE_BYTES: usize = 4 << 20;
const LARGEST_PIECE: usize = STAGE_BYTES / 2;
const SMALLEST_PIECE: usize = 512 << 10;
/// Up to this, waking other threads costs more than it saves.
const LARGEST_UNSHARED: usize = 1 << 20;
const MOST_WORKERS: usize = 8;
const MOST_IDLE_STAGES: usize = 16;

/// Pinning takes far longer than a copy, so stages are used again.
static IDLE_STAGES: Mutex<Vec<Pages>> = Mutex::new(Vec::new());

/// The threads that help the caller. They are not rayon's global ones, which may be the callers.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = thread::available_parallelism().ok()?.get();
    let helpers = Some(cores.min(MOST_WORKERS) - 1).filter(|&count| count > 0)?;
    let builder = ThreadPoolBuilder::new().num_threads(helpers);
    let spawn = |helper: rayon_core::ThreadBuilder| background::spawn("hip-copy", || helper.run());
    builder.spawn_handler(spawn).build().ok()
});

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Upload,
    Download,
}

/// A copy of `height` rows of `width` bytes. Each side is a start and a pitch.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub(super) direction: Direction,
    pub(super) device: (Handle<u8>, usize),
    pub(super) host: (Handle<u8>, usize),
    pub(super) width: usize,
    pub(super) height: usize,
}

impl Rows {
    pub(super) fn bytes(&self) -> usize {
        self.width * self.height
    }

    /// One of the pieces of at most `most` bytes: a run of whole rows, or a part of one row.
    fn piece(&self, index: usize, most: usize) -> Option<Self> {
        let (rows, parts) = ((most / self.width).max(1), self.width.div_ceil(most));
        let (row, column) = (index / parts * rows, index % parts * most);
        let moved = |(start, pitch): (Handle<u8>, usize)| {
            (
                Handle::new(start.get().wrapping_add(row * pitch + column)),
                pitch,
            )
        };
        (row < self.height).then(|| Self {
            direction: self.direction,
            device: moved(self.device),
            host: moved(self.host),
            width: most.min(self.width - column),
            height: rows.min(self.height - row),
        })
    }

    /// The host's part of the copy, if it goes in this `direction`.
    ///
    /// # Safety
    /// The host's side is valid, and `staged` has room for the rows and is not in use by the device.
    unsafe fn copy_on_host(&self, direction: Direction, staged: *mut u8) {
        for row in (0..self.height).filter(|_| direction == self.direction) {
            // SAFETY: the caller vouches for both sides.
            unsafe {
                let host = self.host.0.get().add(row * self.host.1);
                let staged = staged.add(row * self.width);
                match direction {
                    Direction::Upload => ptr::copy_nonoverlapping(host, staged, self.width),
                    Direction::Download => ptr::copy_nonoverlapping(staged, host, self.width),
                }
            }
        }
    }

    /// Adds the device's part of the copy to a stream.
    ///
    /// # Safety
    /// The stream is open and in order with the device's side, and `staged` has room until the copy has run.
    unsafe fn copy_on_device(&self, stream: hipStream_t, staged: *mut u8) -> Result<()> {
        let (device, staged) = ((self.device.0.get(), self.device.1), (staged, self.width));
        let (to, (from, pitch)) = match self.direction {
            Direction::Upload => (device, staged),
            Direction::Download => (staged, device),
        };
        // SAFETY: the caller vouches for both sides.
        unsafe { memcpy_rows(stream, to, (from, pitch), (self.width, self.height)) }
    }
}

/// Pinned memory that is leaked unless it is [put back](Self::put_back), since a copy may use it.
struct Stage(mem::ManuallyDrop<Pages>);

impl Stage {
    fn take(device: Device) -> Result<Self> {
        let idle = IDLE_STAGES.lock().pop();
        let pages = idle.map_or_else(|| Pages::allocate(device, STAGE_BYTES), Ok)?;
        Ok(Self(mem::ManuallyDrop::new(pages)))
    }

    /// For a stage whose copies have all finished.
    fn put_back(self) {
        let pages = mem::ManuallyDrop::into_inner(self.0);
        let mut idle = IDLE_STAGES.lock();
        if idle.len() < MOST_IDLE_STAGES {
            idle.push(pages);
        }
    }
}

/// A copy that threads work on together.
struct Shared {
    rows: Rows,
    piece_bytes: usize,
    device: Device,
    stream: Handle<ihipStream_t>,
    next_piece: AtomicUsize,
    /// Each helper reads it for as long as it works. One that comes too late finds it closed.
    is_open: RwLock<bool>,
    outcome: Mutex<Result<()>>,
}

impl Shared {
    /// Moves pieces through the stage at `start` until there are none left, unless the copy is over.
    fn join(&self, start: Handle<u8>) {
        if let Some(_open) = self.is_open.try_read().filter(|is_open| **is_open)
            // SAFETY: while the copy is open, its maker keeps the stream, both sides and the stages.
            && let Err(error) = unsafe { self.work(start.get()) }
        {
            *self.outcome.lock() = Err(error);
        }
    }

    /// # Safety
    /// The stream is open and in order with the device's side, the host's side is valid, and the stage
    /// is this thread's.
    unsafe fn work(&self, stage: *mut u8) -> Result<()> {
        let _current = self.device.enter()?;
        let half = |index| -> Result<_> {
            let start = stage.wrapping_add(index * LARGEST_PIECE);
            Ok((start, Marker::untimed(self.device)?, None::<Rows>))
        };
        let mut halves = [half(0)?, half(1)?];
        loop {
            let [(staged, end, in_flight), other] = &mut halves;
            if let Some(piece) = in_flight.take() {
                end.wait()?;
                // SAFETY: the device is done with this half.
                unsafe { piece.copy_on_host(Direction::Download, *staged) };
            }
            let index = self.next_piece.fetch_add(1, Ordering::Relaxed);
            *in_flight = self.rows.piece(index, self.piece_bytes);
            match in_flight {
                // SAFETY: the piece fits the half, and no other thread has its index.
                Some(piece) => unsafe {
                    piece.copy_on_host(Direction::Upload, *staged);
                    piece.copy_on_device(self.stream.get(), *staged)?;
                    hip!(hipEventRecord(end.raw(), self.stream.get()))?;
                },
                None if other.2.is_none() => return Ok(()),
                None => {}
            }
            halves.swap(0, 1);
        }
    }
}

/// Makes a copy in order with the other work on `used`, and waits for it.
///
/// # Safety
/// `used` declares the device's side, and the host's side is valid.
pub(super) unsafe fn copy(used: Use<'_>, rows: Rows) -> Result<()> {
    let (stream, device) = (used.owner(), used.owner().device());
    let (job, uses) = (Job::immediate(HOST_COPY), iter::once(used));
    if (1..=LARGEST_UNSHARED).contains(&rows.bytes()) {
        // Or else each further copy on a stream that has faulted would leak a stage.
        if stream.weak().has_failed() {
            stream.drain_own_work()?;
        }
        let (stage, mut was_tried) = (Stage::take(device)?, false);
        let staged = stage.0.start();
        // SAFETY: the rows fit the stage, which is read only after the wait.
        let copied = unsafe {
            rows.copy_on_host(Direction::Upload, staged);
            (stream.enqueue(job, uses, |queue| {
                was_tried = true;
                rows.copy_on_device(queue.raw(), staged)
            }))
            .and_then(|()| stream.drain_own_work())
            .map(|()| rows.copy_on_host(Direction::Download, staged))
        };
        if copied.is_ok() || !was_tried {
            stage.put_back();
        }
        return copied;
    }

    // The stream stays locked so that no graph comes between two pieces. Waiting first keeps that short.
    stream.enqueue(job, uses.clone(), |_| Ok(()))?;
    stream.drain_own_work()?;
    if rows.bytes() == 0 {
        return Ok(());
    }
    let piece_bytes = (rows.bytes() / (2 * MOST_WORKERS))
        .next_power_of_two()
        .clamp(SMALLEST_PIECE, LARGEST_PIECE);
    let threads = HELPERS.as_ref().map_or(0, ThreadPool::current_num_threads) + 1;
    let workers = threads.min(rows.bytes().div_ceil(piece_bytes));
    let own = Stage::take(device)?;
    // Fewer stages than hoped for only make it slower.
    let more: Vec<_> = (1..workers)
        .map_while(|_| Stage::take(device).ok())
        .collect();
    let mut was_tried = false;
    let copied = stream.enqueue(job, uses, |queue| {
        was_tried = true;
        let shared = Arc::new(Shared {
            rows,
            piece_bytes,
            device,
            stream: Handle::new(queue.raw()),
            next_piece: AtomicUsize::new(0),
            is_open: RwLock::new(true),
            outcome: Mutex::new(Ok(())),
        });
        for (stage, helpers) in more.iter().zip(HELPERS.iter().cycle()) {
            let (shared, start) = (shared.clone(), Handle::new(stage.0.start()));
            helpers.spawn(move || shared.join(start));
        }
        shared.join(Handle::new(own.0.start()));
        *shared.is_open.write() = false;
        shared.outcome.lock().clone()
    });
    if copied.is_ok() || !was_tried {
        more.into_iter().chain([own]).for_each(Stage::put_back);
    }
    copied
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_each_byte_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [width, height, most] = [40, 9, 60].map(|end| random.usize(1..end));
            let [device, host] =
                [(); 2].map(|()| (Handle::new(ptr::null_mut()), width + random.usize(..3)));
            let bytes = |rows: Rows| {
                (0..rows.bytes()).map(move |byte| {
                    let (row, column) = (byte / rows.width, byte % rows.width);
                    [rows.device, rows.host].map(|side| side.0.get().addr() + row * side.1 + column)
                })
            };
            let direction = Direction::Upload;
            let rows = Rows {
                direction,
                device,
                host,
                width,
                height,
            };
            let pieces = (0..).map_while(|index| rows.piece(index, most));
            assert!(pieces.clone().all(|piece| piece.bytes() <= most));
            assert!(pieces.flat_map(bytes).eq(bytes(rows)));
        }
    }
}
