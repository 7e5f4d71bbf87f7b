//! Streams: their making, waiting for them, and their end.

mod callback;
mod footprint;
mod foreign;
mod future;
mod keep_alive;
mod marker;
pub(crate) mod panics;
pub(crate) mod poller;
mod priority;
mod queue;
mod recording;
mod weak;
mod work;

use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem, ptr};

use hip_sys::{hipStream_t, ihipStream_t};
use parking_lot::Mutex;

pub(crate) use footprint::{Footprint, Region};
pub(crate) use foreign::Footprints;
pub use future::Finished;
pub(crate) use keep_alive::KeepAlive;
pub(crate) use marker::Marker;
pub use priority::Priority;
pub(crate) use queue::{Foreign, Job, Queue};
pub(crate) use recording::{CaptureHandle, Contents};
pub(crate) use weak::WeakStream;
pub use work::Work;

use crate::current::Handle;
use crate::error::{hip, is_ready};
use crate::{Device, Event, Result, cleanup};
use queue::State;

/// An ordered queue of work on one device. Clones refer to the same queue.
///
/// Dropping the last clone waits for the work. Buffers, events and graphs each hold one.
#[derive(Clone)]
#[doc(alias("hipStream_t", "hipStreamDestroy"))]
pub struct Stream(Arc<Shared>);

struct Shared {
    raw: Handle<ihipStream_t>,
    device: Device,
    state: Arc<Mutex<State>>,
    weak: Arc<WeakStream>,
}

// No panic leaves what is under its locks half changed.
impl RefUnwindSafe for Shared {}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Owned,
    Borrowed,
}

impl Device {
    /// A new stream. It does not wait for the null stream.
    #[doc(alias("hipStreamCreate", "hipStreamCreateWithFlags"))]
    pub fn stream(self) -> Result<Stream> {
        let _current = self.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe {
            hip!(hipStreamCreateWithFlags(
                &mut raw,
                hip_sys::hipStreamNonBlocking
            ))
        }?;
        Ok(Stream::wrap(self, raw, Origin::Owned))
    }

    /// The same as [`stream`](Self::stream): every stream reuses its dropped buffers' memory in order.
    #[doc(alias("hipMallocAsync", "hipFreeAsync"))]
    pub fn pooled_stream(self) -> Result<Stream> {
        self.stream()
    }
}

impl Stream {
    fn wrap(device: Device, raw: hipStream_t, origin: Origin) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        Self(Arc::new(Shared {
            raw: Handle::new(raw),
            device,
            weak: WeakStream::new(device, raw, origin == Origin::Owned, &state),
            state,
        }))
    }

    /// Takes over a stream that other code created, and destroys it when dropped.
    ///
    /// # Safety
    /// As for [`borrow_raw`](Self::borrow_raw); also, `raw` is not the null stream and nothing else
    /// destroys it.
    pub unsafe fn from_raw(device: Device, raw: hipStream_t) -> Self {
        Self::wrap(device, raw, Origin::Owned)
    }

    /// Uses a stream that other code owns, or the null stream.
    ///
    /// # Safety
    /// `raw` is a stream of `device`, other than `hipStreamPerThread`, and outlives the result and all
    /// that is made from it. It is not capturing whenever the result is used, except through the
    /// result's own [`capture`](Self::capture). None of those is dropped inside a host callback,
    /// where the drop would be put off.
    pub unsafe fn borrow_raw(device: Device, raw: hipStream_t) -> Self {
        Self::wrap(device, raw, Origin::Borrowed)
    }

    /// The handle. It is valid while a clone of this stream lives.
    ///
    /// To give the stream work on this crate's buffers, as with rocBLAS, use [`work`](Self::work).
    #[inline]
    pub fn as_raw(&self) -> hipStream_t {
        self.0.raw.get()
    }

    /// The device that runs this stream's work.
    #[inline]
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// Whether work is being recorded by [`capture`](Self::capture) instead of run.
    #[doc(alias = "hipStreamIsCapturing")]
    pub fn is_capturing(&self) -> bool {
        self.0.weak.is_capturing()
    }

    /// Whether all that [`synchronize`](Self::synchronize) would wait for has finished.
    #[doc(alias = "hipStreamQuery")]
    pub fn is_idle(&self) -> Result<bool> {
        let (mut queue, _current) = self.immediate_queue("querying the stream")?;
        for end in queue.state.foreign.ends() {
            if !end.is_done()? {
                return Ok(false);
            }
        }
        // SAFETY: the handle is live.
        let is_idle = is_ready("hipStreamQuery", unsafe {
            hip_sys::hipStreamQuery(queue.raw())
        })?;
        if is_idle {
            queue.release_until(u64::MAX);
        }
        Ok(is_idle)
    }

    /// Waits for all work so far, and for other streams' transfers to and from this one's buffers.
    ///
    /// Reports a [callback](Self::on_complete) that panicked, and a kernel's fault where the process
    /// [survives it](crate::Error::is_device_fault).
    #[doc(alias = "hipStreamSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        drop(self.immediate_queue("synchronizing")?);
        let foreign = self.weak().wait_for_foreign();
        drop(self.finish_own_work()?);
        // The owner of a borrowed stream may end it next, and a postponed destructor may hold it.
        cleanup::wait(if self.is_borrowed() {
            Duration::MAX
        } else {
            cleanup::BRIEFLY
        });
        foreign.and_then(|()| self.take_panic())
    }

    /// Reports a callback's panic to a caller who has waited.
    pub(crate) fn take_panic(&self) -> Result<()> {
        panics::take(self.weak(), u64::MAX)
    }

    /// The same for a caller who has waited only for `marker`.
    pub(crate) fn take_panic_before(&self, marker: &Marker) -> Result<()> {
        panics::take(self.weak(), marker.number())
    }

    /// Runs `calls`, whose waits on this thread leave a callback's panic for a later wait to report.
    /// It is for a library that waits in the middle of a protocol, or in a destructor.
    pub fn deferring_panics<R>(calls: impl FnOnce() -> R) -> R {
        panics::deferring(calls)
    }

    /// Makes later work here wait for `event`, without blocking the host.
    ///
    /// During a capture the host waits instead, so that the event comes before every replay.
    #[doc(alias = "hipStreamWaitEvent")]
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.wait_for_markers([event.marker()])
    }

    /// Makes later work here wait for all work so far on `other`, without blocking the host.
    ///
    /// While this thread [captures](Self::capture) `other`, this stream becomes part of the capture.
    pub fn wait_for(&self, other: &Stream) -> Result<()> {
        if self == other {
            return Ok(());
        }
        let _current = self.device().enter()?;
        let mut theirs = other.locked();
        let mut ends = theirs.state.foreign.ends();
        match theirs.capture().cloned() {
            Some(capture) if capture.is_on_this_thread() => {
                drop(theirs);
                return capture.fork_to(self);
            }
            Some(_is_idle) => {}
            None => ends.push(Arc::new(theirs.mark()?)),
        }
        drop(theirs);
        drop(self.immediate_queue("waiting for a stream outside the capture")?);
        self.wait_for_markers(ends.iter().map(Arc::as_ref))
    }

    fn wait_for_markers<'a>(&self, markers: impl IntoIterator<Item = &'a Marker>) -> Result<()> {
        let _current = self.device().enter()?;
        let queue = self.locked();
        queue.admit(None)?;
        if queue.capture().is_some() {
            drop(queue);
            return markers.into_iter().try_for_each(Marker::wait);
        }
        markers
            .into_iter()
            .try_for_each(|marker| marker.enqueue_wait(self))
    }

    /// Makes a wait for this stream cover all work so far on its buffers.
    pub(crate) fn follow_all_foreign(&self) -> Result<()> {
        let _current = self.device().enter()?;
        let mut queue = self.locked();
        if queue.capture().is_none() {
            return queue.follow_all_foreign();
        }
        drop(queue);
        self.drain()
    }

    /// Waits until no earlier work is running on this stream or on its buffers.
    pub(crate) fn drain(&self) -> Result<()> {
        let foreign = self.weak().wait_for_foreign();
        self.drain_own_work().and(foreign)
    }

    /// Waits until no earlier work is running on this stream, and for nothing else.
    pub(crate) fn drain_own_work(&self) -> Result<()> {
        self.finish_own_work().map(cleanup::drop_shares)
    }

    /// Waits for this stream's earlier work, and hands over what only that work needed.
    fn finish_own_work(&self) -> Result<Vec<KeepAlive>> {
        let _current = self.device().enter()?;
        let uses = self.locked().state.kept.uses();
        self.0.weak.wait()?;
        Ok(self.locked().state.kept.take_until(uses))
    }

    pub(crate) fn weak(&self) -> &Arc<WeakStream> {
        &self.0.weak
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        !self.0.weak.is_owned()
    }

    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let (raw, weak) = (self.raw, self.weak.clone());
        let (state, allocator) = (self.state.clone(), self.device.allocator());
        let (kept, has_dependents) = {
            let mut state = self.state.lock();
            (state.kept.take_until(u64::MAX), state.has_dependents)
        };
        self.device.release(move || {
            // The owner of a borrowed stream need not wait for work that depends on nothing of ours.
            let has_blocks = allocator.has_blocks_of(&weak);
            let must_wait = weak.is_owned() || has_dependents || has_blocks || !kept.is_empty();
            let foreign = weak.wait_for_foreign();
            // Until here, a thread that frees blocks needs it to find the foreign accesses.
            drop(state);
            let finished = if must_wait { weak.wait() } else { Ok(()) };
            if foreign.is_ok() && finished.is_ok() {
                allocator.make_idle(&weak);
            }
            weak.retire(&finished);
            drop_if_finished(&finished, kept);
            if weak.is_owned() {
                // SAFETY: this was the last owner.
                unsafe { hip!(hipStreamDestroy(raw.get())) }?;
            }
            finished
        });
    }
}

/// Leaks what work uses if the wait for it failed: after a fault, HIP 7's waits return early.
pub(crate) fn drop_if_finished<E>(wait: &Result<(), E>, used: impl Sized) {
    if wait.is_err() {
        mem::forget(used);
    }
}

impl PartialEq for Stream {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("device", &self.0.device)
            .field("raw", &self.0.raw)
            .finish()
    }
}
