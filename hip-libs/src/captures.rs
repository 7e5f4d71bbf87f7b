//! Calls that on AMD would fail during any capture of the process, and spoil it.

use std::thread;
use std::time::{Duration, Instant};

use hip_safe::Device;

use crate::{Error, ErrorKind, Result};

const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_micros(200);
/// More than a library allocates for a handle or a plan.
const ROOM_BYTES: usize = 1 << 30;

/// Makes `calls` once no stream captures. It is an error if that does not happen in time.
pub(crate) fn between_captures<R>(
    device: Device,
    mut calls: impl FnMut() -> Result<R>,
) -> Result<R> {
    make_room(device)?;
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

/// Such calls allocate by themselves, and cannot have the memory that hip-safe has cached.
fn make_room(device: Device) -> Result<()> {
    let cached = device.memory_statistics().cached;
    if cached > 0 && device.memory()?.free < cached + ROOM_BYTES {
        device.trim_memory()?;
    }
    Ok(())
}
