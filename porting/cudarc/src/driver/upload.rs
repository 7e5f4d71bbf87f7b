//! Small uploads that do not wait for the stream.
//!
//! candle uploads a shape before many of its launches. Waiting for each would keep the host from running
//! ahead of the device. So the bytes go to a ring of pinned memory, and the stream copies them from there.

use std::ptr;
use std::sync::Arc;

use hip_safe::hip_sys::{self, hipMemcpyKind};
use hip_safe::{DeviceSlice, Event, PinnedBuffer, Stream};

use super::queue::Queue;
use super::sys::CUresult;
use super::{DriverError, Result};

pub(super) const LARGEST: usize = 64 << 10;
const SECTIONS: usize = 4;
const SECTION_BYTES: usize = 2 * LARGEST;
const ALIGNMENT: usize = 64;

pub(super) struct Ring {
    /// The stream shares it while a copy may read it.
    pages: Arc<PinnedBuffer<u8>>,
    start: *mut u8,
    section: usize,
    /// How much of the current section is taken.
    used: usize,
    /// For each section that was left, a point after its last copy.
    ends: [Option<Event>; SECTIONS],
}

// SAFETY: the pointer is into `pages`, which any thread may use.
unsafe impl Send for Ring {}

impl Ring {
    fn new(stream: &Stream) -> Result<Self> {
        let mut pages = stream.device().pinned_zeros(SECTIONS * SECTION_BYTES)?;
        Ok(Self {
            start: pages.as_mut_ptr(),
            pages: Arc::new(pages),
            section: 0,
            used: 0,
            ends: Default::default(),
        })
    }

    /// Room that no copy reads. It waits only if the stream is nearly a whole ring behind.
    fn take(&mut self, stream: &Stream, bytes: usize) -> Result<*mut u8> {
        if self.used + bytes > SECTION_BYTES {
            let next = (self.section + 1) % SECTIONS;
            self.ends[self.section] = Some(stream.record()?);
            self.ends[next].iter().try_for_each(Event::synchronize)?;
            (self.section, self.used) = (next, 0);
        }
        let room = self
            .start
            .wrapping_add(self.section * SECTION_BYTES + self.used);
        self.used += bytes.next_multiple_of(ALIGNMENT);
        Ok(room)
    }
}

impl Queue {
    /// # Safety
    /// `to` has at most [`LARGEST`] bytes, and as many can be read at `from`.
    pub(super) unsafe fn upload(&self, from: *const u8, to: &mut DeviceSlice<u8>) -> Result<()> {
        let (address, bytes) = (to.as_mut_ptr(), to.len());
        // It is held until the copy is queued, so that a section's event comes after all its copies.
        let mut ring = self.ring.lock();
        let ring = match &mut *ring {
            Some(ring) => ring,
            none => none.insert(Ring::new(&self.stream)?),
        };
        let staged = ring.take(&self.stream, bytes)?;
        // SAFETY: the room is ours and large enough, and the caller vouches for the source.
        unsafe { ptr::copy_nonoverlapping(from, staged, bytes) };

        let work = self.stream.work("copying from the host").not_replayable();
        work.write(to).keep(&ring.pages).enqueue(|raw| {
            let kind = hipMemcpyKind::hipMemcpyDefault;
            // SAFETY: it writes the declared memory, and reads room that stays as it is until it has run.
            unsafe { hip_sys::hipMemcpyAsync(address.cast(), staged.cast(), bytes, kind, raw) }
                .result()
                .map_err(|status| {
                    let message = format_args!("hipMemcpyAsync failed with {status}");
                    DriverError::new(CUresult::CUDA_ERROR_UNKNOWN, message)
                })
        })
    }
}
