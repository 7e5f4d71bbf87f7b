//! Calls that on AMD would fail during any capture of the process, and spoil it.

use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{mem, thread};

use hip_safe::Device;

use crate::turn::lock;
use crate::{Error, ErrorKind, Result};

const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_micros(200);

/// Makes `calls` once no stream captures. It is an error if that does not happen in time.
pub(crate) fn between_captures<R>(
    device: Device,
    mut calls: impl FnMut() -> Result<R>,
) -> Result<R> {
    let start = Instant::now();
    loop {
        if let Some(outcome) = device.unless_any_capture(&mut calls)? {
            return outcome;
        }
        if start.elapsed() > PATIENCE {
            let message = format_args!(
                "some stream has been capturing a graph for {PATIENCE:?}, and the library would spoil that"
            );
            return Err(Error::new(ErrorKind::InvalidState, message));
        }
        thread::sleep(PAUSE);
    }
}

struct Destructor {
    device: Device,
    run: Box<dyn FnMut() + Send>,
}

struct Postponed {
    destructors: Vec<Destructor>,
    has_thread: bool,
}

static POSTPONED: Mutex<Postponed> = Mutex::new(Postponed {
    destructors: Vec::new(),
    has_thread: false,
});

/// Runs `destroy` at most once: now, or else on a background thread when no stream captures. That
/// serves a host callback too, which must not wait for the device as a library's destructor may.
pub(crate) fn destroy_between_captures(device: Device, mut destroy: impl FnMut() + Send + 'static) {
    if let Ok(Some(())) = device.unless_any_capture(&mut destroy) {
        return;
    }
    let mut postponed = lock(&POSTPONED);
    postponed.destructors.push(Destructor {
        device,
        run: Box::new(destroy),
    });
    if !postponed.has_thread {
        let builder = thread::Builder::new().name("hip-libs-drop".into());
        postponed.has_thread = builder.spawn(run_postponed).is_ok();
    }
}

fn run_postponed() {
    let mut waiting = Vec::new();
    loop {
        {
            let mut postponed = lock(&POSTPONED);
            waiting.extend(mem::take(&mut postponed.destructors));
            if waiting.is_empty() {
                postponed.has_thread = false;
                return;
            }
        }
        // After a device's fault it never runs: rocBLAS aborts if it cannot free its memory.
        waiting.retain_mut(|Destructor { device, run }| {
            matches!(device.unless_any_capture(run), Ok(None))
        });
        thread::sleep(PAUSE);
    }
}
