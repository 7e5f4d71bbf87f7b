#![doc = include_str!("../README.md")]
// None of it is for use outside this workspace.
#![doc(hidden)]

pub mod arguments;
pub mod call;
pub mod checks;
mod directed_copies;
pub mod handles;
pub mod launch;
pub mod rtc;
pub mod texts;
pub mod version;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks state that a caught panic leaves usable.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
