//! Ending the ranks of this process, all at once.
//!
//! Each rank has a thread in RCCL that waits for the whole device as it ends, which spoils any capture.
//! Only the last rank's abort waits for those threads, so captures are held off from the first to the last.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rccl_sys::{ncclCommAbort, ncclCommFinalize};

use super::poll::poll;
use super::rank::{Raw, progress};
use crate::captures::between_captures;

/// How long an end is waited for. RCCL's abort can hang, as it does while a graph uses the communicator.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long a rank that leaves waits for what it has sent to reach the others.
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);

/// Tells whether something that runs on another thread is over.
#[derive(Clone)]
pub(super) struct Completion(Arc<AtomicBool>);

impl Completion {
    pub fn pending() -> Self {
        Self(Arc::default())
    }

    fn finish(&self) {
        self.0.store(true, Ordering::Release);
    }

    pub fn await_all(all: &[Self]) {
        let is_over = |one: &Self| one.0.load(Ordering::Acquire);
        let _ = poll(Instant::now(), PATIENCE, || Ok(all.iter().all(is_over)));
    }

    /// Finishes after `task`, which runs here if no thread starts.
    fn run_in_background(&self, task: impl FnOnce() + Clone + Send + 'static) {
        let completion = self.clone();
        let task = move || {
            task();
            completion.finish();
        };
        let builder = thread::Builder::new().name("hip-libs-end".into());
        if builder.spawn(task.clone()).is_err() {
            task();
        }
    }
}

/// Ends ranks that have no work left, after any capture that is open.
///
/// # Safety
/// The ranks are live, and nothing else uses them.
pub(super) unsafe fn close(ranks: Vec<Raw>) {
    if let Some(device) = ranks.first().map(|first| first.device) {
        // SAFETY: the caller's promise.
        device.destroy_outside_captures(move || unsafe { end_all(&ranks, true) });
    }
}

/// Begins to end ranks whose kernels may be waiting for good.
///
/// # Safety
/// As for [`close`].
pub(super) unsafe fn abort(ranks: Vec<Raw>, completion: &Completion) {
    let Some(device) = ranks.first().map(|first| first.device) else {
        return completion.finish();
    };
    completion.run_in_background(move || {
        // SAFETY: the caller's promise, and it runs once.
        let end = || unsafe { end_all(&ranks, false) };
        // A capture that stays open may itself be waiting for those kernels.
        let spared_captures = between_captures(device, || {
            end();
            Ok(())
        });
        if spared_captures.is_err() {
            end();
        }
    });
}

/// Each rank gets a thread, since RCCL's calls may wait for each other, or hang.
///
/// # Safety
/// As for [`close`].
unsafe fn end_all(ranks: &[Raw], flushes: bool) {
    let begin = |&rank: &Raw| {
        let completion = Completion::pending();
        completion.run_in_background(move || {
            // `ncclCommDestroy` would wait for the other ranks without a limit.
            // SAFETY: the caller's promise.
            let _ = rank.device.with_current(|| unsafe {
                if flushes && progress("ncclCommFinalize", ncclCommFinalize(rank.comm())).is_ok() {
                    let _ = poll(Instant::now(), FLUSH_PATIENCE, || rank.is_ready());
                }
                ncclCommAbort(rank.comm())
            });
        });
        completion
    };
    Completion::await_all(&ranks.iter().map(begin).collect::<Vec<_>>());
}
