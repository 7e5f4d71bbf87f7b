//! Keeping captures apart from the calls that would spoil every capture of the process.

use std::mem;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::{Device, Error, Result, cleanup};

/// By then a call has long looked for captures. Nothing tells us when it has.
const START: Duration = Duration::from_millis(200);

/// When a call spoils an open capture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hazard {
    /// It looks for captures as it starts, and may then wait for any length of time.
    AtStart,
    Throughout,
}

#[derive(Clone, Copy, PartialEq)]
struct Call {
    thread: ThreadId,
    start: Instant,
    hazard: Hazard,
}

impl Call {
    fn time_to_wait(&self) -> Duration {
        match self.hazard {
            Hazard::AtStart => START.saturating_sub(self.start.elapsed()),
            Hazard::Throughout => Duration::MAX,
        }
    }
}

struct State {
    /// Those that are open, or that wait for the calls to end.
    captures: usize,
    calls: Vec<Call>,
    after_captures: Vec<Box<dyn FnOnce() + Send>>,
}

static STATE: Mutex<State> = Mutex::new(State {
    captures: 0,
    calls: Vec::new(),
    after_captures: Vec::new(),
});
static CALL_ENDED: Condvar = Condvar::new();

struct Running(Call);

impl Running {
    fn unless_any_capture(state: &mut State, hazard: Hazard) -> Option<Self> {
        let call = Call {
            thread: thread::current().id(),
            start: Instant::now(),
            hazard,
        };
        (state.captures == 0).then(|| {
            state.calls.push(call);
            Self(call)
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        if let Some(index) = state.calls.iter().position(|call| *call == self.0) {
            state.calls.swap_remove(index);
        }
        if state.captures > 0 {
            CALL_ENDED.notify_all();
        }
    }
}

/// Runs a call that would spoil every capture of the process, unless one is open.
pub(crate) fn unless_any_capture<R>(hazard: Hazard, call: impl FnOnce() -> R) -> Option<R> {
    let _running = Running::unless_any_capture(&mut STATE.lock(), hazard)?;
    Some(call())
}

/// Runs such a call now, or on the cleanup thread once no capture is open.
pub(crate) fn outside_captures(device: Device, call: Box<dyn FnOnce() + Send>) {
    device.release(move || {
        // No capture can begin during the call, so it should have little left to wait for.
        cleanup::before_free(|other| other == device);
        let mut state = STATE.lock();
        match Running::unless_any_capture(&mut state, Hazard::Throughout) {
            Some(_running) => {
                drop(state);
                call();
            }
            None => (state.after_captures).push(Box::new(move || outside_captures(device, call))),
        }
        Ok(())
    });
}

/// Keeps those calls out while it lives.
pub(crate) struct OpenCapture(());

impl OpenCapture {
    pub(crate) fn new() -> Result<Self> {
        let (mut state, thread) = (STATE.lock(), thread::current().id());
        if state.calls.iter().any(|call| call.thread == thread) {
            let message = "a capture cannot begin inside a call that keeps captures out";
            return Err(Error::invalid_state(message));
        }
        state.captures += 1;
        while let Some(time) = state.calls.iter().map(Call::time_to_wait).max()
            && !time.is_zero()
        {
            CALL_ENDED.wait_for(&mut state, time);
        }
        Ok(Self(()))
    }
}

impl Drop for OpenCapture {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        state.captures -= 1;
        if state.captures == 0 {
            (mem::take(&mut state.after_captures).into_iter()).for_each(cleanup::postpone);
        }
    }
}
