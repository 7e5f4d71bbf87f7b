//! Events: waiting for a point in a stream, and timing.

use std::ptr;
use std::time::Duration;

use hip_sys::{hipEvent_t, ihipEvent_t};

use crate::current::Handle;
use crate::error::{hip, is_ready};
use crate::{Error, Result, Stream};

/// A point in a stream, reached when all work before it has finished.
#[derive(Debug)]
pub struct Event {
    raw: Handle<ihipEvent_t>,
    stream: Stream,
}

impl Stream {
    /// Marks the current end of the stream (`hipEventRecord`).
    pub fn record(&self) -> Result<Event> {
        self.record_with(hip_sys::hipEventDefault)
    }

    /// A cheaper mark that cannot be timed.
    pub(crate) fn mark(&self) -> Result<Event> {
        self.record_with(hip_sys::hipEventDisableTiming)
    }

    fn record_with(&self, flags: u32) -> Result<Event> {
        let _current = self.device().enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { hip!(hipEventCreateWithFlags(&mut raw, flags)) }?;
        let mut event = Event {
            raw: Handle::new(raw),
            stream: self.clone(),
        };
        event.record_again()?;
        Ok(event)
    }

    /// Makes later work here wait for `event`, without blocking the host (`hipStreamWaitEvent`).
    pub fn wait(&self, event: &Event) -> Result<()> {
        let queue = self.immediate_queue("waiting for an event")?;
        // SAFETY: both handles are live.
        unsafe { hip!(hipStreamWaitEvent(queue.raw(), event.as_raw(), 0)) }
    }

    /// Makes later work here wait for all work so far on `other`, without blocking the host.
    pub fn wait_for(&self, other: &Stream) -> Result<()> {
        if self == other {
            Ok(())
        } else {
            self.wait(&other.mark()?)
        }
    }
}

impl Event {
    /// Moves the mark to the current end of its stream, which is cheaper than a new event.
    pub fn record_again(&mut self) -> Result<()> {
        let queue = self.stream.immediate_queue("recording an event")?;
        // SAFETY: both handles are live.
        unsafe { hip!(hipEventRecord(self.as_raw(), queue.raw())) }
    }

    /// Whether the stream has reached this point (`hipEventQuery`).
    pub fn is_done(&self) -> Result<bool> {
        let _current = self.stream.device().enter()?;
        // SAFETY: the handle is live.
        is_ready(unsafe { hip!(hipEventQuery(self.as_raw())) })
    }

    /// Waits until the stream has reached this point (`hipEventSynchronize`).
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.stream.device().enter()?;
        // SAFETY: the handle is live.
        unsafe { hip!(hipEventSynchronize(self.as_raw())) }
    }

    /// The device's time from `start` to this event, or zero if `start` came later
    /// (`hipEventElapsedTime`). Waits for both.
    pub fn elapsed_since(&self, start: &Event) -> Result<Duration> {
        let (device, other) = (self.stream.device(), start.stream.device());
        if device != other {
            return Err(Error::invalid_input(format!(
                "{device} and {other} have no common clock"
            )));
        }
        start.synchronize()?;
        self.synchronize()?;
        let _current = device.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both handles are live, and the pointer is to a local.
        unsafe {
            hip!(hipEventElapsedTime(
                &mut milliseconds,
                start.as_raw(),
                self.as_raw()
            ))
        }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// The handle, valid while this event lives.
    pub fn as_raw(&self) -> hipEvent_t {
        self.raw.get()
    }

    /// Takes over an event that other code created, and destroys it when dropped.
    ///
    /// # Safety
    /// `raw` is a live event of `stream`'s device that was not recorded during a capture, and
    /// nothing else destroys it.
    pub unsafe fn from_raw(stream: &Stream, raw: hipEvent_t) -> Self {
        Self {
            raw: Handle::new(raw),
            stream: stream.clone(),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: this is the only owner, and HIP allows destroying a pending event.
        self.stream
            .device()
            .release(move || unsafe { hip!(hipEventDestroy(raw.get())) });
    }
}
