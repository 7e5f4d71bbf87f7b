//! The wrapper around each C function of a back end, and each thread's last error.
#![allow(non_snake_case)]

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use hip_sys::hipError_t;
use hiprtc_sys::hiprtcResult;

use crate::arguments::require_or;
use crate::fork;

/// What the body of a HIP function returns.
pub type Status<T = ()> = Result<T, hipError_t>;

thread_local! {
    static LAST_ERROR: Cell<hipError_t> = const { Cell::new(hipError_t::hipSuccess) };
}

/// A panic must not cross into the caller of a C function, where it would abort.
#[inline]
fn catching<E>(body: impl FnOnce() -> Result<(), E>, panicked: E) -> Option<E> {
    panic::catch_unwind(AssertUnwindSafe(body)).map_or(Some(panicked), Result::err)
}

/// Runs the body of a library's function. A panic gives `internal`, as does a call in a forked child.
#[inline]
pub fn failure_of<E>(body: impl FnOnce() -> Result<(), E>, internal: E) -> Option<E> {
    if fork::is_child() {
        return Some(internal);
    }
    catching(body, internal)
}

/// Runs the body of a HIP function, and keeps a failure until it is read.
#[inline]
pub fn call(body: impl FnOnce() -> Status) -> hipError_t {
    let body = || require_or(!fork::is_child(), fork::STATUS).and_then(|()| body());
    let Some(code) = catching(body, hipError_t::hipErrorUnknown) else {
        return hipError_t::hipSuccess;
    };
    if code != hipError_t::hipErrorNotReady {
        LAST_ERROR.set(code);
    }
    code
}

pub(crate) fn call_rtc(body: impl FnOnce() -> Result<(), hiprtcResult>) -> hiprtcResult {
    catching(body, hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR)
        .unwrap_or(hiprtcResult::HIPRTC_SUCCESS)
}

pub extern "C" fn hipGetLastError() -> hipError_t {
    LAST_ERROR.replace(hipError_t::hipSuccess)
}

pub extern "C" fn hipPeekAtLastError() -> hipError_t {
    LAST_ERROR.get()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(call(|| panic!("a bug")), hipError_t::hipErrorUnknown);
        assert_eq!(hipGetLastError(), hipError_t::hipErrorUnknown);
        assert_eq!(
            call_rtc(|| panic!("a bug")),
            hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR
        );
    }

    #[test]
    fn a_failure_stays_until_it_is_read() {
        let failure = hipError_t::hipErrorOutOfMemory;
        for outcome in [Err(failure), Ok(()), Err(hipError_t::hipErrorNotReady)] {
            let _ = call(|| outcome);
            assert_eq!(hipPeekAtLastError(), failure);
        }
        assert_eq!(hipGetLastError(), failure);
        assert_eq!(hipGetLastError(), hipError_t::hipSuccess);
    }
}
