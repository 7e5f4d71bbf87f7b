//! One rank of RCCL's communicator: joining, its state, and failing.

use std::ffi::{CStr, c_int};
use std::mem::{self, offset_of};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, ptr, thread};

use hip_safe::Device;
use parking_lot::Mutex;
use rccl_sys::*;

use super::Id;
use super::clique::Clique;
use super::poll::poll;
use super::teardown::Completion;
use crate::{Error, ErrorKind, Result};

pub(super) struct Rank {
    clique: Arc<Clique>,
    device: Device,
    state: Mutex<State>,
}

enum State {
    Starting,
    Live(Raw),
    Failed { cause: Error, abort: Completion },
}

#[derive(Clone, Copy)]
pub(super) struct Raw {
    comm: ncclComm_t,
    pub device: Device,
}

// SAFETY: RCCL lets any thread use a communicator, one at a time, which the state's lock ensures.
unsafe impl Send for Raw {}

impl Raw {
    pub fn comm(self) -> ncclComm_t {
        self.comm
    }

    /// Whether RCCL has handed all calls to the stream. It is an error if any has failed since.
    ///
    /// # Safety
    /// The communicator is live, and this thread's for now.
    pub unsafe fn is_ready(self) -> Result<bool> {
        let mut status = ncclResult_t::ncclSuccess;
        // SAFETY: the caller's promise, and the output is a local.
        progress("ncclCommGetAsyncError", unsafe {
            ncclCommGetAsyncError(self.comm, &mut status)
        })?;
        progress("a call to RCCL", status)
    }
}

/// The variable overrides our configuration, and a call that blocks has no deadline.
fn refuse_blocking() -> Result<()> {
    const VARIABLE: &str = "NCCL_COMM_BLOCKING";
    match env::var_os(VARIABLE) {
        Some(value) if !value.is_empty() && value != "0" => Err(Error::new(
            ErrorKind::InvalidState,
            format_args!(
                "{VARIABLE} is {value:?}, so a rank that fails would hang the others. Unset it, in rccl.conf or nccl.conf too"
            ),
        )),
        _ => Ok(()),
    }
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
        limit: Duration,
    ) -> Result<Arc<Self>> {
        let since = Instant::now();
        refuse_blocking()?;
        let rank = Arc::new(Self {
            clique: Clique::of(id),
            device,
            state: Mutex::new(State::Starting),
        });
        rank.clique.add(number as usize, &rank)?;
        // RCCL 2.27 waits for the other ranks, even when it is asked not to block.
        let own = rank.clone();
        let starting = thread::Builder::new()
            .name("hip-libs-join".into())
            .spawn(move || own.abort_on_error(own.start(id, number, size, since, limit)))
            .map_err(|cause| {
                Error::new(
                    ErrorKind::InvalidState,
                    format_args!("no thread starts: {cause}"),
                )
            })?;
        rank.abort_on_error(poll(since, limit, || Ok(starting.is_finished())))?;
        starting
            .join()
            .unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(rank)
    }

    fn start(
        &self,
        id: Id,
        number: c_int,
        size: c_int,
        since: Instant,
        limit: Duration,
    ) -> Result<()> {
        // Only a communicator that does not block can be aborted. This is the configuration as of
        // RCCL 2.14, which has no other setting, so that later ones keep their defaults.
        let mut config = ncclConfig_t {
            size: offset_of!(ncclConfig_t, blocking) + size_of::<c_int>(),
            magic: 0xcafe_beef,
            version: 21_400,
            blocking: 0,
            ..Default::default()
        };
        let (mut comm, device) = (ptr::null_mut(), self.device);
        let started = device.with_current(|| {
            // SAFETY: the pointers are to locals, which outlive the wait below.
            progress("ncclCommInitRankConfig", unsafe {
                ncclCommInitRankConfig(&mut comm, size, id.to_raw(), number, &mut config)
            })
        })?;
        // If it was given up meanwhile, the error makes the caller abort what has started after all.
        if !comm.is_null()
            && let State::Failed { cause, .. } =
                mem::replace(&mut *self.state.lock(), State::Live(Raw { comm, device }))
        {
            return Err(cause);
        }
        started?;
        // By now RCCL has copied its configuration files into the environment.
        refuse_blocking()?;
        poll(since, limit, || self.is_ready())
    }

    /// Waits until the ranks of this process that this one `needs` are making their calls too.
    pub fn meet(
        &self,
        number: usize,
        needs: impl Fn(usize) -> bool,
        since: Instant,
        limit: Duration,
    ) -> Result<()> {
        self.clique.arrive(number, needs);
        poll(since, limit, || {
            self.is_ready().and_then(|_| self.clique.has_met(number))
        })
    }

    /// Makes calls that do not block, unless the communicator has failed.
    pub fn with_raw<R>(&self, calls: impl FnOnce(Raw) -> Result<R>) -> Result<R> {
        match &*self.state.lock() {
            State::Starting => Err(Error::new(ErrorKind::InvalidState, "it has not started")),
            State::Live(raw) => calls(*raw),
            State::Failed { cause, .. } => Err(Error::new(
                ErrorKind::InvalidState,
                format_args!("the communicator was aborted: {cause}"),
            )),
        }
    }

    /// See [`Raw::is_ready`].
    pub fn is_ready(&self) -> Result<bool> {
        self.device.with_current(|| self.is_ready_in_work())?
    }

    /// As [`is_ready`](Self::is_ready), inside a piece of work, where the device is current already.
    pub fn is_ready_in_work(&self) -> Result<bool> {
        // SAFETY: the state is live, and locked.
        self.with_raw(|raw| unsafe { raw.is_ready() })
    }

    pub fn abort_on_error<R>(&self, result: Result<R>) -> Result<R> {
        result.inspect_err(|cause| self.abort(cause))
    }

    /// Aborts all ranks of this communicator in the process, and waits until their kernels have ended.
    pub fn abort(&self, cause: &Error) {
        self.clique.abort(cause);
    }

    /// Refuses all later calls. It gives what `abort` has to end, and the abort to wait for.
    pub fn fail(&self, cause: &Error, abort: &Completion) -> (Option<Raw>, Completion) {
        let mut state = self.state.lock();
        let raw = match &*state {
            State::Starting => None,
            State::Live(raw) => Some(*raw),
            State::Failed { abort: earlier, .. } => return (None, earlier.clone()),
        };
        *state = State::Failed {
            cause: cause.clone(),
            abort: abort.clone(),
        };
        (raw, abort.clone())
    }
}

impl Drop for Rank {
    fn drop(&mut self) {
        if let State::Live(raw) = *self.state.lock() {
            // SAFETY: nothing else has the rank any more.
            unsafe { self.clique.leave(raw) };
        }
    }
}
