//! Points in a stream.

use std::sync::Arc;

use hip_safe::{Event, Stream};
use parking_lot::Mutex;

use super::sys::{CUevent_flags, CUresult};
use super::{CudaContext, CudaStream, DriverError, Result};

/// A point in a stream. Until it is recorded, it counts as reached.
#[derive(Debug)]
pub struct CudaEvent {
    point: Mutex<Point>,
    context: Arc<CudaContext>,
}

#[derive(Clone, Debug)]
enum Point {
    Unrecorded,
    Recorded(Arc<Event>),
    /// hip-safe orders a capture by whole streams, so this stands for all of one so far.
    Captured(Stream),
}

impl CudaContext {
    /// An event that is not recorded yet.
    pub fn new_event(self: &Arc<Self>, _flags: Option<CUevent_flags>) -> Result<CudaEvent> {
        Ok(CudaEvent {
            point: Mutex::new(Point::Unrecorded),
            context: self.clone(),
        })
    }
}

impl CudaStream {
    /// A new event at the current end of this stream.
    pub fn record_event(&self, flags: Option<CUevent_flags>) -> Result<CudaEvent> {
        let event = self.context().new_event(flags)?;
        event.record(self).map(|()| event)
    }

    /// Makes later work here wait for `event`. The host does not wait.
    pub fn wait(&self, event: &CudaEvent) -> Result<()> {
        match event.point() {
            Point::Unrecorded => Ok(()),
            Point::Recorded(event) => Ok(self.hip().wait(&event)?),
            Point::Captured(stream) => Ok(self.hip().wait_for(&stream)?),
        }
    }
}

impl CudaEvent {
    fn point(&self) -> Point {
        self.point.lock().clone()
    }

    fn recorded(&self) -> Result<Option<Arc<Event>>> {
        self.context.check_err()?;
        match self.point() {
            Point::Unrecorded => Ok(None),
            Point::Recorded(event) => Ok(Some(event)),
            Point::Captured(_) => Err(DriverError::new(
                CUresult::CUDA_ERROR_ILLEGAL_STATE,
                "only a stream can wait for an event that was recorded in a capture",
            )),
        }
    }

    /// The context that made this event.
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Moves the event to the current end of `stream`.
    pub fn record(&self, stream: &CudaStream) -> Result<()> {
        let stream = stream.hip();
        let point = if stream.is_capturing() {
            Point::Captured(stream.clone())
        } else {
            Point::Recorded(Arc::new(stream.record()?))
        };
        // It may hold the last share of a stream, whose drop waits.
        let _earlier = std::mem::replace(&mut *self.point.lock(), point);
        Ok(())
    }

    /// Waits until the point is reached.
    pub fn synchronize(&self) -> Result<()> {
        (self.recorded()?).map_or(Ok(()), |event| Ok(event.synchronize()?))
    }

    /// Whether the point has been reached.
    pub fn try_is_complete(&self) -> Result<bool> {
        (self.recorded()?).map_or(Ok(true), |event| Ok(event.is_done()?))
    }

    /// As [`try_is_complete`](Self::try_is_complete). A failure gives false, and a later call reports it.
    pub fn is_complete(&self) -> bool {
        let answer = self.try_is_complete();
        let is_complete = answer == Ok(true);
        self.context.record_err(answer);
        is_complete
    }

    /// The milliseconds from this event to `end`. It waits for both.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f32> {
        let (Some(start), Some(end)) = (self.recorded()?, end.recorded()?) else {
            let message = "an event that was never recorded has no time";
            return Err(DriverError::new(
                CUresult::CUDA_ERROR_INVALID_HANDLE,
                message,
            ));
        };
        // One of the two is zero.
        let (forward, back) = (end.elapsed_since(&start)?, start.elapsed_since(&end)?);
        Ok((forward.as_secs_f32() - back.as_secs_f32()) * 1e3)
    }
}
