//! The threads that this crate keeps for itself.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, mem, thread};

use hip_sys::hipStreamCaptureMode;

use crate::error::hip;
use crate::exit::InRuntime;

/// Starts a thread whose queries and frees spoil no capture of another library, whatever its mode.
pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let relaxed = move || {
        if let Ok(_inside) = InRuntime::enter() {
            let mut mode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
            // SAFETY: the pointer is to a local.
            let _ = unsafe { hip!(hipThreadExchangeStreamCaptureMode(&mut mode)) };
        }
        run();
    };
    let thread = thread::Builder::new().name(name.to_owned());
    thread.spawn(relaxed).map(drop)
}

/// Runs a user's code on a thread that must go on. The panic hook has reported any panic.
pub(crate) fn survive(code: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(code)) {
        // Dropping it could panic too.
        mem::forget(payload);
    }
}
