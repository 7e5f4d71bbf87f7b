//! The gate that all of a stream's work passes through.

use std::any::Any;
use std::sync::Arc;

use hip_sys::hipStream_t;
use parking_lot::MutexGuard;
use smallvec::SmallVec;

use super::foreign::{Footprints, ForeignAccesses};
use super::keep_alive::{KeepAlive, KeepAliveSet};
use super::marker::Place;
use super::{CaptureHandle, Footprint, Marker, Region, Stream};
use crate::current::Current;
use crate::memory::Use;
use crate::{Error, Result, cleanup};

#[derive(Default)]
pub(super) struct State {
    pub(super) capture: Option<CaptureHandle>,
    pub(super) kept: KeepAliveSet,
    pub(super) foreign: ForeignAccesses,
    /// Whether other streams rely on markers of this one.
    pub(super) has_dependents: bool,
    pub(super) markers: u64,
    /// Where the latest sweep of `kept` was.
    swept: Option<Marker>,
}

/// What kind of work is being added.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// The name of work that a capture must refuse.
    pub(crate) not_replayable: Option<&'a str>,
    pub(crate) foreign: Foreign,
}

/// How work is ordered with the streams that own the foreign buffers among its memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Foreign {
    /// As `Ordered`, but a read waits only for declared writes. So streams can share weights.
    Declared,
    /// As `Ordered`, and it may run while this thread captures the owner.
    Replayed,
    /// The work waits for the owner, and the owner's later work on that memory waits for it.
    Ordered,
    /// The work waits for the owner, and all the owner's later work waits for it.
    Joined,
}

impl<'a> Job<'a> {
    pub(crate) const REPLAYABLE: Self = Self {
        not_replayable: None,
        foreign: Foreign::Ordered,
    };

    pub(crate) fn immediate(action: &'a str) -> Self {
        Self {
            not_replayable: Some(action),
            ..Self::REPLAYABLE
        }
    }
}

/// A locked stream. While it lives, no capture can begin or end there, and no other work gets in.
pub(crate) struct Queue<'a> {
    pub(super) stream: &'a Stream,
    pub(super) state: MutexGuard<'a, State>,
}

impl Queue<'_> {
    #[inline]
    pub(crate) fn raw(&self) -> hipStream_t {
        self.stream.as_raw()
    }

    #[inline]
    pub(crate) fn capture(&self) -> Option<&CaptureHandle> {
        self.state.capture.as_ref()
    }

    /// Keeps `value` alive until the work being added has run, or can no longer be replayed.
    #[inline]
    pub(crate) fn keep(&mut self, value: &Arc<impl Any + Send + Sync>) {
        self.keep_at(Arc::as_ptr(value).addr(), &|| value.clone());
    }

    #[inline]
    pub(super) fn keep_at(&mut self, address: usize, share: &dyn Fn() -> KeepAlive) {
        match &self.state.capture {
            Some(capture) => capture.keep(address, share),
            None => self.state.kept.keep(address, share),
        }
    }

    /// Marks the current end of a stream that does not capture.
    pub(crate) fn mark(&mut self) -> Result<Marker> {
        let mut marker = Marker::untimed(self.stream.device())?;
        self.record(&mut marker).map(|()| marker)
    }

    pub(crate) fn record(&mut self, marker: &mut Marker) -> Result<()> {
        self.state.markers += 1;
        marker.record(Place {
            weak: self.stream.weak().clone(),
            number: self.state.markers,
            uses: self.state.kept.uses(),
        })
    }

    /// Lets go of what only the first `uses` needed, which have finished.
    pub(super) fn release_until(&mut self, uses: u64) {
        cleanup::drop_shares(self.state.kept.take_until(uses));
    }

    /// Bounds what a stream keeps that no one waits for. It comes between two pieces of work, and
    /// does not wait: it lets go of what came before the previous sweep, if that has finished.
    pub(super) fn sweep(&mut self) -> Result<()> {
        if !self.state.kept.needs_sweep() {
            return Ok(());
        }
        let finished = match &self.state.swept {
            Some(marker) => marker.is_done()?.then(|| marker.uses()),
            None => Some(0),
        };
        if let Some(uses) = finished {
            self.release_until(uses);
            self.state.swept = Some(self.mark()?);
        }
        self.state.kept.put_off_sweep();
        Ok(())
    }

    /// Makes later work here wait for all that other streams are doing to this one's buffers.
    pub(crate) fn follow_all_foreign(&mut self) -> Result<()> {
        self.follow_foreign(|_| true)
    }

    #[inline]
    pub(super) fn follow_foreign(&mut self, matters: impl Fn(&Footprint) -> bool) -> Result<()> {
        if self.state.foreign.is_empty() {
            return Ok(());
        }
        self.state.foreign.settle(self.stream, matters)
    }

    /// Whether [`take_over`](Self::take_over) is possible. A stream that captures can wait for nothing.
    pub(crate) fn can_take_over(&self, region: Region) -> bool {
        self.capture().is_none() || !self.state.foreign.conflicts_with(region)
    }

    /// Makes later work here wait for other streams' work on the memory of a dropped buffer.
    pub(crate) fn take_over(&mut self, region: Region) -> Result<()> {
        self.follow_foreign(|access| access.conflicts_with_region(region))
    }

    /// Waits until the stream is idle, and lets `begin` make it record instead of run.
    pub(crate) fn begin_capture(
        &mut self,
        capture: CaptureHandle,
        begin: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.follow_all_foreign()?;
        self.stream.weak().wait()?;
        self.stream.weak().begin_capture(begin)?;
        self.state.capture = Some(capture);
        Ok(())
    }

    pub(crate) fn end_capture(&mut self) {
        self.stream.weak().end_capture();
        self.state.capture = None;
    }

    /// Checks that this thread may add work, which is `not_replayable` if that has a name.
    #[inline]
    pub(crate) fn admit(&self, not_replayable: Option<&str>) -> Result<()> {
        match (self.capture(), not_replayable) {
            (Some(capture), _) if !capture.is_on_this_thread() => Err(Error::invalid_state(
                "another thread is capturing this stream",
            )),
            (Some(_), Some(action)) => Err(Error::invalid_state(format_args!(
                "{action} is not possible while the stream captures a graph"
            ))),
            _ => Ok(()),
        }
    }
}

impl Stream {
    /// Locks the stream, whatever it is doing.
    #[inline]
    pub(crate) fn locked(&self) -> Queue<'_> {
        Queue {
            stream: self,
            state: self.0.state.lock(),
        }
    }

    pub(crate) fn check_device_of(&self, used: Use<'_>) -> Result<()> {
        let (here, there) = (self.device(), used.owner().device());
        if here == there {
            return Ok(());
        }
        Err(Error::invalid_input(format!(
            "a buffer is on {there}, but the stream is on {here}"
        )))
    }

    /// Opens the stream for an `action` that uses no buffer and cannot be captured.
    pub(crate) fn immediate_queue(&self, action: &str) -> Result<(Queue<'_>, Current)> {
        let current = self.device().enter()?;
        let queue = self.locked();
        queue.admit(Some(action))?;
        Ok((queue, current))
    }

    /// Opens the stream for work that needs no more than a place in it. That is so for nearly every
    /// launch: all its memory is the stream's own, and no other stream or capture is involved.
    #[inline]
    pub(crate) fn plain_queue<'a>(
        &self,
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) -> Option<(Queue<'_>, Current)> {
        if !uses.clone().all(|used| used.owner() == self) {
            return None;
        }
        let current = self.device().enter_quickly()?;
        let queue = self.locked();
        let state = &queue.state;
        if state.capture.is_some() || !state.foreign.is_empty() || state.kept.needs_sweep() {
            return None;
        }
        uses.for_each(|used| used.note_on_owner());
        Some((queue, current))
    }

    /// Lets `add` give the runtime work that makes `uses` of memory, in order with all other work on
    /// that memory. Freeing the memory waits for the work, and a graph keeps it.
    pub(crate) fn enqueue<'a, R>(
        &self,
        job: Job<'_>,
        uses: impl Iterator<Item = Use<'a>> + Clone,
        add: impl FnOnce(&mut Queue<'_>) -> Result<R>,
    ) -> Result<R> {
        let _current = self.device().enter()?;
        let mut queue = self.locked();
        if let Some(capture) = queue.capture() {
            queue.admit(job.not_replayable)?;
            capture.record(&uses.collect::<Vec<_>>())?;
            return add(&mut queue);
        }
        if uses.clone().any(|used| used.owner() != self) {
            drop(queue);
            let uses: SmallVec<[_; 8]> = uses.collect();
            return self.enqueue_across(
                job,
                &Footprints::of(self, uses.iter().copied()),
                &uses,
                add,
            );
        }
        queue.sweep()?;
        queue.follow_foreign(|access| {
            (uses.clone()).any(|used| access.conflicts_with_region(used.region))
        })?;
        uses.for_each(|used| used.note_on_owner());
        add(&mut queue)
    }
}
