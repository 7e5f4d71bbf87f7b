//! Events.

use std::sync::Arc;
use std::time::Instant;

use hip_backend_common::arguments::require_or;
use hip_sys::hipError_t;
use parking_lot::Mutex;

use super::capture::Capture;
use super::device::Device;
use super::graph::Node;
use super::operation::{Arrival, Operation};
use super::queue::Marker;
use super::stream::Stream;
use crate::Result;

#[derive(Clone)]
struct Record {
    stream: Arc<Stream>,
    marker: Marker,
    arrival: Arc<Arrival>,
}

impl Record {
    fn time(&self) -> Result<Instant> {
        let &(time, fault) = self.arrival.get().ok_or(hipError_t::hipErrorNotReady)?;
        self.stream.queue.device.faults.report(fault).map(|()| time)
    }
}

#[derive(Clone, Default)]
struct State {
    /// The latest record outside a capture.
    record: Option<Record>,
    /// A later one inside a capture, with the nodes that it comes after. It ends with the capture.
    captured: Option<(Arc<Capture>, Vec<Node>)>,
}

pub(crate) struct Event {
    device: &'static Device,
    is_timed: bool,
    state: Mutex<State>,
}

impl Event {
    pub fn new(device: &'static Device, is_timed: bool) -> Self {
        Self {
            device,
            is_timed,
            state: Mutex::default(),
        }
    }

    pub fn record(&self, stream: &Arc<Stream>) -> Result<()> {
        if let Some(capture) = stream.capture.get() {
            let nodes = capture.with_ends(&stream.capture, <[_]>::to_vec);
            self.state.lock().captured = Some((capture, nodes.unwrap_or_default()));
            return Ok(());
        }
        self.require_on(stream.queue.device)?;
        let arrival = Arc::default();
        let record = Record {
            stream: Arc::clone(stream),
            marker: (stream.queue).push(Operation::Record(Arc::clone(&arrival)), None)?,
            arrival,
        };
        *self.state.lock() = State {
            record: Some(record),
            captured: None,
        };
        Ok(())
    }

    fn require_on(&self, device: &Device) -> Result<()> {
        require_or(
            self.device.ordinal == device.ordinal,
            hipError_t::hipErrorInvalidHandle,
        )
    }

    fn state(&self) -> State {
        let mut state = self.state.lock();
        state.captured.take_if(|(capture, _)| !capture.is_open());
        state.clone()
    }

    /// Makes the later work of `stream` wait for the latest record.
    pub fn enqueue_wait(&self, stream: &Stream) -> Result<()> {
        let State { record, captured } = self.state();
        match (captured, record) {
            (Some((capture, nodes)), _) => capture.join(&stream.capture, &nodes),
            (None, Some(record)) if record.stream.capture.get().is_some() => {
                Err(hipError_t::hipErrorStreamCaptureIsolation)
            }
            // As on AMD, a capturing stream itself waits, and its graph does not.
            (None, Some(record)) => {
                let inherit = Operation::Inherit(record.arrival);
                stream.queue.push(inherit, Some(record.marker)).map(drop)
            }
            (None, None) => Ok(()),
        }
    }

    /// The record that the host is to query or wait for, if no capture forbids that.
    fn latest(&self) -> Result<Option<Record>> {
        let State { record, captured } = self.state();
        let stream = record.as_ref().map(|record| &record.stream);
        // HIP 6 looks only at the stream, and so refuses a record from before the capture too.
        let capture = captured.map(|(capture, _)| capture);
        if let Some(capture) = capture.or_else(|| stream?.capture.get()) {
            capture.invalidate();
            return Err(hipError_t::hipErrorCapturedEvent);
        }
        stream.map_or(Ok(()), |stream| stream.refuse_wait())?;
        Ok(record)
    }

    pub fn query(&self) -> Result<()> {
        self.latest()?
            .map_or(Ok(()), |record| record.time().map(drop))
    }

    pub fn synchronize(&self) -> Result<()> {
        self.latest()?.map_or(Ok(()), |record| {
            record.marker.wait().and_then(|()| record.time()).map(drop)
        })
    }

    pub fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        self.require_on(start.device)?;
        let timed = |event: &Self| {
            let State { record, captured } = event.state();
            record
                .filter(|_| event.is_timed && captured.is_none())
                .ok_or(hipError_t::hipErrorInvalidHandle)
        };
        let (start, end) = (timed(start)?, timed(self)?);
        let (start, end) = (start.time()?, end.time()?);
        // Each difference stops at zero, so a start after the end comes out negative.
        Ok(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1000.0)
    }
}
