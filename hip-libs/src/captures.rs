//! Calls that on AMD would fail during any capture of the process, and spoil it.

use std::thread;
use std::time::{Duration, Instant};

use hip_safe::Device;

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
