//! Waiting by asking, with an end.

use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, ErrorKind, Result};

/// When a call stops waiting.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    start: Instant,
    limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self {
            start: Instant::now(),
            limit,
        }
    }

    /// Asks until `is_done` says yes. The pauses stay a small part of the wait.
    pub fn wait(self, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
        let began = Instant::now();
        while !is_done()? {
            if self.start.elapsed() > self.limit {
                let message = format_args!(
                    "the other ranks did not answer within {:?}, or the stream was busy that long",
                    self.limit
                );
                return Err(Error::new(ErrorKind::TimedOut, message));
            }
            match began.elapsed() {
                waited if waited < Duration::from_millis(2) => thread::yield_now(),
                waited => thread::sleep((waited / 64).min(Duration::from_millis(5))),
            }
        }
        Ok(())
    }
}
