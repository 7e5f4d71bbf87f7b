//! A point in a stream that can be asked about whatever the stream has done since.

use std::panic::RefUnwindSafe;
use std::ptr;
use std::sync::Arc;

use hip_sys::{hipEvent_t, ihipEvent_t};
use parking_lot::RwLock;

use super::{Stream, WeakStream};
use crate::current::Handle;
use crate::error::{hip, is_ready};
use crate::{Device, Result};

pub(crate) struct Marker {
    raw: Handle<ihipEvent_t>,
    device: Device,
    /// Unknown for an event that other code recorded.
    place: Option<Place>,
    /// Shared by the threads that wait for the event, since AMD's runtime makes a query wait with them.
    waiters: RwLock<()>,
}

// Its lock guards no data.
impl RefUnwindSafe for Marker {}

pub(super) struct Place {
    pub(super) weak: Arc<WeakStream>,
    /// Counts the stream's markers.
    pub(super) number: u64,
    /// The stream's count of uses of what it keeps.
    pub(super) uses: u64,
}

impl Marker {
    /// An event that is yet to be recorded.
    pub(crate) fn new(device: Device, flags: u32) -> Result<Self> {
        let _current = device.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { hip!(hipEventCreateWithFlags(&mut raw, flags)) }?;
        Ok(Self::adopt(device, raw))
    }

    pub(crate) fn untimed(device: Device) -> Result<Self> {
        Self::new(device, hip_sys::hipEventDisableTiming)
    }

    pub(crate) fn adopt(device: Device, raw: hipEvent_t) -> Self {
        Self {
            raw: Handle::new(raw),
            device,
            place: None,
            waiters: RwLock::new(()),
        }
    }

    pub(crate) fn raw(&self) -> hipEvent_t {
        self.raw.get()
    }

    /// An address that stands for the stream, and the marker's number there.
    pub(super) fn position(&self) -> (usize, u64) {
        match &self.place {
            Some(place) => (Arc::as_ptr(&place.weak).addr(), place.number),
            None => (self.raw().addr(), 0),
        }
    }

    /// An event that other code recorded may come after all of ours.
    pub(super) fn number(&self) -> u64 {
        self.place.as_ref().map_or(u64::MAX, |place| place.number)
    }

    pub(super) fn uses(&self) -> u64 {
        self.place.as_ref().map_or(0, |place| place.uses)
    }

    pub(super) fn is_on(&self, weak: &Arc<WeakStream>) -> bool {
        (self.place.as_ref()).is_some_and(|place| Arc::ptr_eq(&place.weak, weak))
    }

    /// Moves the marker to the end of a stream that is locked and does not capture.
    pub(super) fn record(&mut self, place: Place) -> Result<()> {
        let _current = place.weak.device().enter()?;
        // SAFETY: both handles are live.
        unsafe { hip!(hipEventRecord(self.raw(), place.weak.raw())) }?;
        self.place = Some(place);
        Ok(())
    }

    fn release_earlier(&self) {
        if let Some(place) = &self.place {
            place.weak.release_until(place.uses);
        }
    }

    /// Gives `None` where the marker is known to be reached.
    fn ask<R>(&self, on: Device, question: impl FnOnce() -> Result<R>) -> Result<Option<R>> {
        let _current = on.enter()?;
        match &self.place {
            Some(place) => place.weak.ask(question),
            None => question().map(Some),
        }
    }

    pub(crate) fn is_done(&self) -> Result<bool> {
        let query = || {
            // SAFETY: the handle is live.
            let status = unsafe { hip_sys::hipEventQuery(self.raw()) };
            is_ready("hipEventQuery", status)
        };
        let is_done = self.ask(self.device, query)?.unwrap_or(true);
        if is_done {
            self.release_earlier();
        }
        Ok(is_done)
    }

    /// How the work before the marker has ended, or `None` if that is not known without waiting.
    pub(super) fn outcome(&self) -> Option<Result<()>> {
        let _no_waiters = self.waiters.try_write()?;
        match self.is_done() {
            Ok(false) => None,
            Ok(true) => {
                Some((self.place.as_ref()).map_or(Ok(()), |place| place.weak.last_outcome()))
            }
            Err(error) => Some(Err(error)),
        }
    }

    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the handle is live.
        let wait = || unsafe { hip!(hipEventSynchronize(self.raw())) };
        let _waiting = self.waiters.read();
        self.ask(self.device, wait)?;
        self.release_earlier();
        Ok(())
    }

    /// Makes later work on `waiter`, which is locked and does not capture, wait for the marker.
    pub(super) fn enqueue_wait(&self, waiter: &Stream) -> Result<()> {
        if self.is_on(waiter.weak()) {
            return Ok(());
        }
        // SAFETY: both handles are live.
        let wait = || unsafe { hip!(hipStreamWaitEvent(waiter.as_raw(), self.raw(), 0)) };
        self.ask(waiter.device(), wait).map(drop)
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: this is the only owner, and HIP allows destroying a pending event.
        self.device
            .release(move || unsafe { hip!(hipEventDestroy(raw.get())) });
    }
}
