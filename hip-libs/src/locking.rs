//! Taking a lock that is held while a stream is used.

use hip_safe::Stream;
use parking_lot::{Mutex, MutexGuard};

use crate::Result;

/// In a host callback or a piece of work, the lock's holder may be waiting for this very thread.
/// hip-safe refuses calls there, so it is asked before any wait.
#[inline]
pub(crate) fn lock_for<'a, T>(mutex: &'a Mutex<T>, stream: &Stream) -> Result<MutexGuard<'a, T>> {
    if let Some(guard) = mutex.try_lock() {
        return Ok(guard);
    }
    stream.device().with_current(|| ())?;
    Ok(mutex.lock())
}
