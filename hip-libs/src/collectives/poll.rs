//! Polling with a time limit.

use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, ErrorKind, Result};

/// Asks until `is_done` says yes, or until `limit` has passed since `start`. The pauses stay a small
/// part of the wait.
pub(super) fn poll(
    start: Instant,
    limit: Duration,
    mut is_done: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let first_poll = Instant::now();
    while !is_done()? {
        if start.elapsed() > limit {
            let message = format_args!(
                "the other ranks did not answer within {limit:?}, or the stream was busy that long"
            );
            return Err(Error::new(ErrorKind::TimedOut, message));
        }
        match first_poll.elapsed() {
            waited if waited < Duration::from_millis(2) => thread::yield_now(),
            waited => thread::sleep((waited / 64).min(Duration::from_millis(5))),
        }
    }
    Ok(())
}
