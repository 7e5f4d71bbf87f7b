//! What the captures in progress forbid to calls that are not part of them. The rules are AMD's.

use std::cell::Cell;

use hip_sys::{hipError_t, hipStreamCaptureMode as Mode};

use super::capture::Capture;
use super::fault::Caller;
use crate::Result;

const GLOBAL: Mode = Mode::hipStreamCaptureModeGlobal;
const RELAXED: Mode = Mode::hipStreamCaptureModeRelaxed;

thread_local! {
    /// Which captures may forbid calls to this thread.
    pub(crate) static THREAD_MODE: Cell<Mode> = const { Cell::new(GLOBAL) };
}

/// Spoils the captures that `select` picks, and fails if there are any.
fn refuse(status: hipError_t, select: impl Fn(&Capture) -> bool) -> Result<()> {
    let mut outcome = Ok(());
    for capture in Capture::all_open().iter().filter(|capture| select(capture)) {
        capture.invalidate();
        outcome = Err(status);
    }
    outcome
}

/// For a call that no capture survives, whatever its mode, thread or device.
pub(crate) fn refuse_if_any(status: hipError_t) -> Result<()> {
    refuse(status, |_| true)
}

/// For a call that allocates, frees or waits, which a capture's mode may forbid to this thread.
pub(crate) fn refuse_if_strict() -> Result<()> {
    let status = hipError_t::hipErrorStreamCaptureUnsupported;
    refuse(status, |capture| match (THREAD_MODE.get(), capture.mode) {
        (RELAXED, _) | (_, RELAXED) => false,
        (GLOBAL, GLOBAL) => true,
        _ => capture.owner == Caller::current(),
    })
}

/// Whether a stream that the null stream would wait for is capturing.
pub(crate) fn null_stream_is_blocked() -> bool {
    let open = Capture::all_open();
    open.iter().any(|capture| capture.blocks_null_stream())
}
