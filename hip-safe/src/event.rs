//! Events: waiting for a point in a stream, and timing.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem};

use hip_sys::hipEvent_t;

use crate::error::hip;
use crate::stream::Marker;
use crate::{Error, Finished, Result, Stream};

/// A point in a stream, reached when all work before it has finished.
#[doc(alias("hipEvent_t", "hipEventDestroy"))]
pub struct Event {
    marker: Arc<Marker>,
    /// Earlier markers that futures were waiting for when the event was recorded again.
    spare: Vec<Arc<Marker>>,
    stream: Stream,
}

impl Stream {
    /// Marks the current end of the stream.
    #[doc(alias("hipEventRecord", "hipEventCreate", "hipEventCreateWithFlags"))]
    pub fn record(&self) -> Result<Event> {
        let mut event = Event {
            marker: timed_marker(self)?,
            spare: Vec::new(),
            stream: self.clone(),
        };
        event.record_again()?;
        Ok(event)
    }
}

fn timed_marker(stream: &Stream) -> Result<Arc<Marker>> {
    Marker::new(stream.device(), hip_sys::hipEventDefault).map(Arc::new)
}

impl Event {
    /// Moves the marker to the current end of its stream, which is cheaper than a new event.
    #[doc(alias = "hipEventRecord")]
    pub fn record_again(&mut self) -> Result<()> {
        let (mut queue, _current) = self.stream.immediate_queue("recording an event")?;
        queue.follow_all_foreign()?;
        loop {
            if let Some(marker) = Arc::get_mut(&mut self.marker) {
                return queue.record(marker);
            }
            // A future keeps waiting for the point at which it was made.
            let is_unused = |marker: &Arc<Marker>| Arc::strong_count(marker) == 1;
            let unused = match self.spare.iter().position(is_unused) {
                Some(index) => self.spare.swap_remove(index),
                None => timed_marker(&self.stream)?,
            };
            self.spare.push(mem::replace(&mut self.marker, unused));
        }
    }

    /// Whether the stream has reached this point.
    #[doc(alias = "hipEventQuery")]
    pub fn is_done(&self) -> Result<bool> {
        self.marker.is_done()
    }

    /// Waits until the stream has reached this point.
    #[doc(alias = "hipEventSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.marker.wait()?;
        self.stream.take_panic_before(&self.marker)
    }

    /// A future that completes when the stream has reached this point, whatever comes after it.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> hip_safe::Result<()> {
    /// let stream = hip_safe::Device::new(0)?.stream()?;
    /// let event = stream.record()?;
    /// event.finished().await?;
    /// assert!(event.is_done()?);
    /// # Ok(())
    /// # }
    /// ```
    pub fn finished(&self) -> Finished {
        (self.stream.watch(&self.marker, ())).unwrap_or_else(Finished::failed)
    }

    /// The device's time from `start` to this event, or zero if `start` came later. Waits for both.
    #[doc(alias = "hipEventElapsedTime")]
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

    /// The handle, valid while this event lives. Recording again under a pending future changes it.
    pub fn as_raw(&self) -> hipEvent_t {
        self.marker.raw()
    }

    pub(crate) fn marker(&self) -> &Marker {
        &self.marker
    }

    /// Takes over an event that other code created, and destroys it when dropped.
    ///
    /// # Safety
    /// `raw` is a live event of `stream`'s device that was not recorded during a capture, and
    /// nothing else destroys it.
    pub unsafe fn from_raw(stream: &Stream, raw: hipEvent_t) -> Self {
        Self {
            marker: Arc::new(Marker::adopt(stream.device(), raw)),
            spare: Vec::new(),
            stream: stream.clone(),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("raw", &self.as_raw())
            .field("stream", &self.stream)
            .finish()
    }
}
