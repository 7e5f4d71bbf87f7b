//! Who learns that a kernel failed.
//!
//! On a GPU a fault ends the whole context. Here it stays with its stream for as long as that
//! lives, so tests in other threads go on. Calls that wait for the whole device, or use the null
//! stream, report a fault once, and only to the thread that launched the kernel.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use hip_sys::hipError_t;

use crate::{Result, lock};

/// A host thread. Unlike `thread::current`, it works while the thread's locals are being dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Caller(u64);

impl Caller {
    pub fn current() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        thread_local! {
            static CURRENT: u64 = COUNT.fetch_add(1, Ordering::Relaxed);
        }
        Self(CURRENT.with(|&number| number))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fault {
    pub code: hipError_t,
    launcher: Caller,
    serial: u64,
}

/// A device's faults that no call has returned yet.
#[derive(Default)]
pub(crate) struct Unreported(Mutex<Vec<Fault>>);

impl Unreported {
    pub(super) fn add(&self, code: hipError_t, launcher: Caller) -> Fault {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let fault = Fault {
            code,
            launcher,
            serial: COUNT.fetch_add(1, Ordering::Relaxed),
        };
        lock(&self.0).push(fault);
        fault
    }

    pub(super) fn report(&self, fault: Option<Fault>) -> Result<()> {
        let Some(fault) = fault else { return Ok(()) };
        lock(&self.0).retain(|&other| other != fault);
        Err(fault.code)
    }

    pub(super) fn first_of(&self, launcher: Caller) -> Option<Fault> {
        lock(&self.0)
            .iter()
            .find(|fault| fault.launcher == launcher)
            .copied()
    }

    /// Returns the first fault of the calling thread's launches, and forgets them all.
    pub fn report_own(&self) -> Result<()> {
        let own: Vec<_> = lock(&self.0)
            .extract_if(.., |fault| fault.launcher == Caller::current())
            .collect();
        own.first().map_or(Ok(()), |fault| Err(fault.code))
    }
}
