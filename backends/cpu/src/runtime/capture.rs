//! Stream capture. A graph is the captured operations in the order of their submission.

use std::sync::{Arc, Mutex};

use hip_sys::hipError_t;

use super::fault::Caller;
use super::operation::Operation;
use super::stream::{Role, Stream};
use crate::{Result, lock};

/// The captures that forbid their thread to allocate, free or wait for the device.
static STRICT: Mutex<Vec<Arc<Capture>>> = Mutex::new(Vec::new());

pub(crate) struct Capture {
    owner: Caller,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    operations: Vec<Operation>,
    /// The stream that began it, then those that joined by waiting for its events.
    streams: Vec<Arc<Stream>>,
    is_invalid: bool,
}

impl Capture {
    pub(super) fn add(&self, operation: Operation) -> Result<()> {
        let mut state = lock(&self.state);
        if state.is_invalid {
            return Err(hipError_t::hipErrorStreamCaptureInvalidated);
        }
        state.operations.push(operation);
        Ok(())
    }

    fn invalidate(&self) -> Result<()> {
        lock(&self.state).is_invalid = true;
        Err(hipError_t::hipErrorStreamCaptureUnsupported)
    }

    /// Makes `stream` part of this capture, unless that has ended.
    pub(super) fn join(self: &Arc<Self>, stream: &Arc<Stream>) -> Result<()> {
        let mut state = lock(&self.state);
        let mut slot = lock(&stream.capture);
        match &*slot {
            _ if state.streams.is_empty() => Ok(()),
            Some(own) if Arc::ptr_eq(own, self) => Ok(()),
            Some(_) => Err(hipError_t::hipErrorStreamCaptureMerge),
            None if stream.role == Role::Null => Err(hipError_t::hipErrorStreamCaptureImplicit),
            None => {
                *slot = Some(Arc::clone(self));
                state.streams.push(Arc::clone(stream));
                Ok(())
            }
        }
    }
}

/// Fails, and spoils the capture, if this thread is capturing in a mode other than relaxed.
pub(crate) fn refuse_if_strict() -> Result<()> {
    let own = lock(&STRICT)
        .iter()
        .find(|capture| capture.owner == Caller::current())
        .cloned();
    own.map_or(Ok(()), |capture| capture.invalidate())
}

impl Stream {
    pub fn capture(&self) -> Option<Arc<Capture>> {
        lock(&self.capture).clone()
    }

    /// Fails, and spoils the capture, if the stream is in one.
    pub fn refuse_capture(&self) -> Result<()> {
        self.capture()
            .map_or(Ok(()), |capture| capture.invalidate())
    }

    pub fn begin_capture(self: &Arc<Self>, is_strict: bool) -> Result<()> {
        if self.role == Role::Null {
            return Err(hipError_t::hipErrorStreamCaptureUnsupported);
        }
        let mut slot = lock(&self.capture);
        if slot.is_some() {
            return Err(hipError_t::hipErrorIllegalState);
        }
        let state = Mutex::new(State {
            streams: vec![Arc::clone(self)],
            ..State::default()
        });
        let capture = slot.insert(Arc::new(Capture {
            owner: Caller::current(),
            state,
        }));
        if is_strict {
            lock(&STRICT).push(Arc::clone(capture));
        }
        Ok(())
    }

    pub fn end_capture(self: &Arc<Self>) -> Result<Arc<[Operation]>> {
        let capture = self.capture().ok_or(hipError_t::hipErrorIllegalState)?;
        let mut state = lock(&capture.state);
        if !state
            .streams
            .first()
            .is_some_and(|origin| Arc::ptr_eq(origin, self))
        {
            return Err(hipError_t::hipErrorStreamCaptureUnmatched);
        }
        let State {
            operations,
            streams,
            is_invalid,
        } = std::mem::take(&mut *state);
        drop(state);
        for stream in streams {
            *lock(&stream.capture) = None;
        }
        lock(&STRICT).retain(|other| !Arc::ptr_eq(other, &capture));
        if is_invalid {
            Err(hipError_t::hipErrorStreamCaptureInvalidated)
        } else {
            Ok(operations.into())
        }
    }
}
