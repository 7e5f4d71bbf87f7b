//! Call tracing.

#[doc(hidden)]
pub fn divert<R>(f: impl FnOnce() -> R) -> (R, Vec<u8>) {
    (f(), Vec::new())
}

#[doc(hidden)]
pub fn replay(_events: &[u8]) {}
