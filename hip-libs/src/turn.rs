//! Locks of state that a panic leaves usable.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use hip_safe::Stream;

use crate::Result;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a lock that is held while a stream is used.
///
/// In a host callback or a piece of work, the lock's holder may be waiting for this very thread.
/// hip-safe refuses calls there, so it is asked before any wait.
#[inline]
pub(crate) fn take_turn<'a, T>(mutex: &'a Mutex<T>, stream: &Stream) -> Result<MutexGuard<'a, T>> {
    match mutex.try_lock() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => {
            stream.device().with_current(|| ())?;
            Ok(lock(mutex))
        }
    }
}
