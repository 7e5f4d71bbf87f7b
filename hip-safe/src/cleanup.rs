//! Destructors that must not run where their value was dropped.
//!
//! Freeing memory can wait for every device. A caller who has not asked for that may be the very
//! thread that a device waits for, as between the ranks of a collective. So they have a thread.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::background;
use crate::current::Inside;
use crate::stream::{WeakStream, poller};
use crate::{Device, ErrorKind, Result};

/// How long `synchronize` stays for a destructor, which may be waiting for unrelated work.
pub(crate) const BRIEFLY: Duration = Duration::from_millis(20);
/// How long a call stays that would otherwise fail or exhaust the host.
pub(crate) const PATIENTLY: Duration = Duration::from_secs(10);

struct Backlog {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    added: u64,
    done: u64,
    /// The value of `done` at which a wait last gave up, and how long it had stayed.
    stalled: (u64, Duration),
    has_thread: bool,
}

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog {
    jobs: VecDeque::new(),
    added: 0,
    done: 0,
    stalled: (0, Duration::ZERO),
    has_thread: false,
});
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static IS_CLEANUP_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Runs `job` on the cleanup thread, after all earlier ones.
pub(crate) fn postpone(job: impl FnOnce() + Send + 'static) {
    let mut backlog = BACKLOG.lock();
    backlog.jobs.push_back(Box::new(job));
    backlog.added += 1;
    if !backlog.has_thread {
        backlog.has_thread = background::spawn("hip-cleanup", run_jobs).is_ok();
    }
    CHANGED.notify_all();
}

/// Drops shares here, and leaves the last share of any value to the cleanup thread.
pub(crate) fn drop_shares<T: ?Sized + Send + Sync + 'static>(mut shares: Vec<Arc<T>>) {
    // Another thread can drop its share between the count and the drop.
    Inside::Postponing.run(|| shares.retain(|share| Arc::strong_count(share) == 1));
    if !shares.is_empty() {
        postpone(move || drop(shares));
    }
}

fn run_jobs() {
    IS_CLEANUP_THREAD.set(true);
    let mut backlog = BACKLOG.lock();
    loop {
        let Some(job) = backlog.jobs.pop_front() else {
            CHANGED.wait(&mut backlog);
            continue;
        };
        drop(backlog);
        background::survive(job);
        backlog = BACKLOG.lock();
        backlog.done += 1;
        CHANGED.notify_all();
    }
}

/// Comes before a free that waits for devices. NVIDIA's driver keeps other threads out during that
/// wait, so the cleanup thread first waits in a way that holds up no one.
pub(crate) fn before_free(waits_for: impl Fn(Device) -> bool) {
    if IS_CLEANUP_THREAD.get() {
        wait_for_streams(waits_for);
    }
}

/// Waits for this crate's own streams on some devices, in a way that holds up no one.
pub(crate) fn wait_for_streams(waits_for: impl Fn(Device) -> bool) {
    let streams = WeakStream::all().into_iter();
    let ours = streams.filter(|stream| stream.is_owned() && waits_for(stream.device()));
    ours.for_each(|stream| drop(stream.wait()));
}

/// Waits for the jobs so far, unless one of them takes longer than `patience`.
pub(crate) fn wait(patience: Duration) {
    if IS_CLEANUP_THREAD.get() {
        return;
    }
    let mut backlog = BACKLOG.lock();
    let added = backlog.added;
    while backlog.done < added && backlog.stalled < (backlog.done, patience) {
        let done = backlog.done;
        CHANGED.wait_while_for(&mut backlog, |backlog| backlog.done == done, patience);
        if backlog.done == done {
            backlog.stalled = backlog.stalled.max((done, patience));
        }
    }
}

/// Tries again after a failure of this kind, once postponed destructors have given back what they hold.
pub(crate) fn retry_on<R>(kind: ErrorKind, mut attempt: impl FnMut() -> Result<R>) -> Result<R> {
    let done = BACKLOG.lock().done;
    let has_more = || {
        poller::catch_up();
        BACKLOG.lock().added > done
    };
    match attempt() {
        Err(error) if error.kind() == kind && has_more() => {
            wait(PATIENTLY);
            attempt()
        }
        outcome => outcome,
    }
}
