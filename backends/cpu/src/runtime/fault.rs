//! Who learns that a kernel failed.
//!
//! On a GPU a fault ends the whole context. Here it stays with its stream for as long as that
//! lives, so tests in other threads go on. Calls that wait for the whole device, or use the null
//! stream, report a fault once, and only to the thread that launched the kernel.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use hip_sys::hipError_t;
use parking_lot::Mutex;

use crate::{Result, explain};

thread_local! {
    /// The last fault that this thread met or was told of.
    static LATEST: Cell<Option<(hipError_t, &'static str)>> = const { Cell::new(None) };
}

/// Prints what went wrong, and makes it the calling thread's text for `code`.
pub(crate) fn announce(code: hipError_t, text: &str) -> hipError_t {
    // `hipGetErrorString` gives text that stays valid for good.
    static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    explain(text);
    let mut texts = TEXTS.lock();
    let known = texts.get(text).copied();
    let text = known.unwrap_or_else(|| text.to_owned().leak());
    texts.insert(text);
    LATEST.set(Some((code, text)));
    code
}

/// What lay behind the last `code` that the calling thread got.
pub(crate) fn text_of(code: hipError_t) -> Option<&'static str> {
    let (latest, text) = LATEST.get()?;
    (latest == code).then_some(text)
}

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
    text: Option<&'static str>,
    launcher: Caller,
    serial: u64,
}

impl Fault {
    /// Its code, for the calling thread to return.
    pub(super) fn tell(self) -> hipError_t {
        LATEST.set(self.text.map(|text| (self.code, text)));
        self.code
    }
}

/// A device's faults that no call has returned yet.
#[derive(Default)]
pub(crate) struct Unreported(Mutex<Vec<Fault>>);

impl Unreported {
    pub(super) fn add(&self, code: hipError_t, launcher: Caller) -> Fault {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let fault = Fault {
            code,
            text: text_of(code),
            launcher,
            serial: COUNT.fetch_add(1, Ordering::Relaxed),
        };
        self.0.lock().push(fault);
        fault
    }

    pub(super) fn report(&self, fault: Option<Fault>) -> Result<()> {
        let Some(fault) = fault else { return Ok(()) };
        self.0.lock().retain(|&other| other != fault);
        Err(fault.tell())
    }

    pub(super) fn first_of(&self, launcher: Caller) -> Option<Fault> {
        let is_own = |fault: &Fault| fault.launcher == launcher;
        self.0.lock().iter().copied().find(is_own)
    }

    /// Returns the first fault of the calling thread's launches, and forgets them all.
    pub fn report_own(&self) -> Result<()> {
        let own: Vec<_> = self
            .0
            .lock()
            .extract_if(.., |fault| fault.launcher == Caller::current())
            .collect();
        own.first().map_or(Ok(()), |fault| Err(fault.tell()))
    }
}
