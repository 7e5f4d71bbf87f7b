//! The life of RCCL's communicator: joining, waiting with a deadline, and ending.

use std::ffi::{CStr, c_int};
use std::mem::{self, offset_of};
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{ptr, thread};

use hip_safe::Device;
use rccl_sys::*;

use super::Id;
use super::deadline::Deadline;
use super::family::Family;
use crate::turn::lock;
use crate::{Error, ErrorKind, Result};

/// How long an abort is waited for. RCCL's can hang, as it does while a graph uses the communicator.
const ABORT_PATIENCE: Duration = Duration::from_secs(30);
/// How long a rank that leaves waits for what it has sent to reach the others.
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Rank {
    family: Arc<Family>,
    device: Device,
    state: Mutex<State>,
}

enum State {
    Starting,
    Live(Raw),
    Failed {
        cause: Error,
        is_over: Arc<AtomicBool>,
    },
}

#[derive(Clone, Copy)]
struct Raw(ncclComm_t);

// SAFETY: RCCL lets any thread use a communicator, one at a time, which the state's lock ensures.
unsafe impl Send for Raw {}

pub(super) fn require_library() -> Result<()> {
    rccl_sys::provider()
        .map(drop)
        .map_err(|cause| Error::unavailable("RCCL", cause))
}

/// Adds the last complaint that RCCL logged.
pub(super) fn with_reason(error: Error) -> Error {
    // SAFETY: the function ignores its argument, and returns null or a C string.
    let reason = unsafe {
        ncclGetLastError(ptr::null_mut())
            .as_ref()
            .map(|text| CStr::from_ptr(text).to_string_lossy())
    };
    match reason.as_deref().map(str::trim) {
        None | Some("") => error,
        Some(reason) => error.followed_by(format_args!(" (its last message: {reason})")),
    }
}

/// Whether a call has finished, or its failure.
pub(super) fn progress(call: &str, status: ncclResult_t) -> Result<bool> {
    match status {
        ncclResult_t::ncclSuccess => Ok(true),
        ncclResult_t::ncclInProgress => Ok(false),
        _ => Err(with_reason(Error::library(call, status))),
    }
}

impl Rank {
    pub fn join(
        device: Device,
        id: Id,
        number: c_int,
        size: c_int,
        deadline: Deadline,
    ) -> Result<Arc<Self>> {
        let rank = Arc::new(Self {
            family: Family::of(id),
            device,
            state: Mutex::new(State::Starting),
        });
        rank.family.add(number as usize, &rank)?;
        // RCCL 2.27 waits for the other ranks, even when it is asked not to block.
        let own = rank.clone();
        let starting = thread::Builder::new()
            .name("hip-libs-join".into())
            .spawn(move || own.abort_on_error(own.start(id, number, size, deadline)))
            .map_err(|cause| {
                Error::new(
                    ErrorKind::InvalidState,
                    format_args!("no thread starts: {cause}"),
                )
            })?;
        rank.abort_on_error(deadline.wait(|| Ok(starting.is_finished())))?;
        starting
            .join()
            .unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(rank)
    }

    fn start(&self, id: Id, number: c_int, size: c_int, deadline: Deadline) -> Result<()> {
        // Only a communicator that does not block can be aborted. This is the configuration as of
        // RCCL 2.14, which has no other setting, so that later ones keep their defaults.
        let mut config = ncclConfig_t {
            size: offset_of!(ncclConfig_t, blocking) + size_of::<c_int>(),
            magic: 0xcafe_beef,
            version: 21_400,
            blocking: 0,
            ..Default::default()
        };
        let mut raw = ptr::null_mut();
        // SAFETY: the pointers are to locals, which outlive the wait below.
        let status = self.device.with_current(|| unsafe {
            ncclCommInitRankConfig(&mut raw, size, id.to_raw(), number, &mut config)
        })?;
        // If it was given up meanwhile, the error makes the caller abort what has started after all.
        if !raw.is_null()
            && let State::Failed { cause, .. } =
                mem::replace(&mut *lock(&self.state), State::Live(Raw(raw)))
        {
            return Err(cause);
        }
        progress("ncclCommInitRankConfig", status)?;
        deadline.wait(|| self.is_ready())
    }

    /// Waits until the ranks of this process that this one `needs` are making their calls too.
    pub fn meet(
        &self,
        number: usize,
        needs: impl Fn(usize) -> bool,
        deadline: Deadline,
    ) -> Result<()> {
        self.family.arrive(number, needs);
        deadline.wait(|| self.is_ready().and_then(|_| self.family.has_met(number)))
    }

    /// Makes calls that do not block, unless the communicator has failed.
    pub fn with_raw<R>(&self, calls: impl FnOnce(ncclComm_t) -> Result<R>) -> Result<R> {
        match &*lock(&self.state) {
            State::Starting => Err(Error::new(ErrorKind::InvalidState, "it has not started")),
            State::Live(raw) => calls(raw.0),
            State::Failed { cause, .. } => Err(Error::new(
                ErrorKind::InvalidState,
                format_args!("the communicator was aborted: {cause}"),
            )),
        }
    }

    /// Whether RCCL has handed all calls to the stream. It is an error if any has failed since.
    pub fn is_ready(&self) -> Result<bool> {
        self.with_raw(|raw| {
            let mut status = ncclResult_t::ncclSuccess;
            // SAFETY: the communicator is live, and the output is a local.
            progress("ncclCommGetAsyncError", unsafe {
                ncclCommGetAsyncError(raw, &mut status)
            })?;
            progress("a call to RCCL", status)
        })
    }

    pub fn abort_on_error<R>(&self, result: Result<R>) -> Result<R> {
        result.inspect_err(|cause| self.abort(cause))
    }

    /// Aborts all ranks of this communicator in the process, and waits until their kernels have ended.
    pub fn abort(&self, cause: &Error) {
        let family = self.family.members();
        let ends: Vec<_> = family.iter().map(|rank| rank.begin_abort(cause)).collect();
        await_ends(&ends);
    }

    fn begin_abort(&self, cause: &Error) -> Arc<AtomicBool> {
        let mut state = lock(&self.state);
        let raw = match &*state {
            State::Starting => None,
            State::Live(raw) => Some(*raw),
            State::Failed { is_over, .. } => return is_over.clone(),
        };
        let is_over = Arc::new(AtomicBool::new(raw.is_none()));
        *state = State::Failed {
            cause: cause.clone(),
            is_over: is_over.clone(),
        };
        let Some(raw) = raw else {
            return is_over;
        };
        let (device, flag) = (self.device, is_over.clone());
        let abort = move || {
            let raw = raw;
            // SAFETY: the state no longer hands the communicator out.
            let abort = || _ = unsafe { ncclCommAbort(raw.0) };
            device.with_current(abort).unwrap_or_else(|_| abort());
            flag.store(true, Ordering::Release);
        };
        if thread::Builder::new()
            .name("hip-libs-abort".into())
            .spawn(abort.clone())
            .is_err()
        {
            abort();
        }
        is_over
    }
}

fn await_ends(ends: &[Arc<AtomicBool>]) {
    let _ = Deadline::after(ABORT_PATIENCE)
        .wait(|| Ok(ends.iter().all(|end| end.load(Ordering::Acquire))));
}

/// `ncclCommDestroy` would wait for the other ranks without a limit.
impl Drop for Rank {
    fn drop(&mut self) {
        if matches!(*lock(&self.state), State::Failed { .. }) {
            return;
        }
        let _ = self.device.with_current(|| {
            // SAFETY: the communicator is live.
            self.with_raw(|raw| progress("ncclCommFinalize", unsafe { ncclCommFinalize(raw) }))?;
            Deadline::after(FLUSH_PATIENCE).wait(|| self.is_ready())
        });
        await_ends(&[self.begin_abort(&Error::new(ErrorKind::InvalidState, "it was dropped"))]);
    }
}
