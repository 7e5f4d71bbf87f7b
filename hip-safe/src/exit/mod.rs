//! Process exit while the runtime is in use.
//!
//! AMD's runtime and its libraries tear themselves down in exit handlers. A thread that is inside
//! them then crashes, and the teardown waits for pending work, even for a callback that called
//! `exit`. So a handler of ours runs first. It keeps other threads out, and gives those inside and
//! the streams a moment to finish. If they do not, the process ends without the teardown.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use crate::{Error, Result};

/// How many threads are inside the runtime, and the bit `EXITING`.
static THREADS: AtomicUsize = AtomicUsize::new(0);
const EXITING: usize = 1 << (usize::BITS - 1);

/// An error at once would make workers print panics, and none would hang a handler that joins one.
const REFUSAL_DELAY: Duration = Duration::from_secs(2);

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// The outermost calls since this thread may have loaded a library.
    static CALLS: Cell<u64> = const { Cell::new(0) };
}

/// Holds the runtime's teardown off while it lives.
pub(crate) struct InRuntime(PhantomData<*const ()>);

impl InRuntime {
    #[inline]
    pub(crate) fn enter() -> Result<Self> {
        let depth = DEPTH.get();
        if depth == 0 && THREADS.fetch_add(1, Ordering::Acquire) >= EXITING {
            return Err(refuse());
        }
        DEPTH.set(depth + 1);
        Ok(Self(PhantomData))
    }
}

#[cold]
fn refuse() -> Error {
    THREADS.fetch_sub(1, Ordering::Release);
    thread::sleep(REFUSAL_DELAY);
    Error::invalid_state("the process is exiting")
}

impl Drop for InRuntime {
    #[inline]
    fn drop(&mut self) {
        let depth = DEPTH.get() - 1;
        DEPTH.set(depth);
        if depth > 0 {
            return;
        }
        // The latest handler runs first, and a library adds some at the first use of each part.
        let calls = CALLS.get() + 1;
        CALLS.set(calls);
        if calls.is_power_of_two() {
            handler::move_to_front();
        }
        THREADS.fetch_sub(1, Ordering::Release);
    }
}

/// Notes that this thread may be loading a library, which brings exit handlers of its own.
pub(crate) fn expect_new_handlers() {
    CALLS.set(0);
    handler::keep_in_front();
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod handler;

/// Windows ends all other threads before it unloads a library.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod handler {
    pub(super) fn move_to_front() {}
    pub(super) fn keep_in_front() {}
}
