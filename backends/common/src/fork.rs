//! A forked child has a back end's queues and locks, but not the threads that serve or hold them.
//! So every call there fails before it touches any.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_sys::hipError_t;

/// What CUDA's driver answers in such a child.
pub const STATUS: hipError_t = hipError_t::hipErrorNotInitialized;
pub const REASON: &CStr = c"this process was forked from one that had used the device; \
                            fork before the first use, or start a new program";

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Makes calls fail in any child that is forked from now on.
#[cfg(target_os = "linux")]
pub fn refuse_children() {
    extern "C" fn note_child() {
        IS_CHILD.store(true, Ordering::Relaxed);
    }
    // Not a `Once`, which a child could inherit while it is running.
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.load(Ordering::Acquire) {
        // SAFETY: the handler only stores to an atomic, and may be registered twice.
        let status = unsafe { libc::pthread_atfork(None, None, Some(note_child)) };
        IS_REGISTERED.store(status == 0, Ordering::Release);
    }
}

#[inline]
pub fn is_child() -> bool {
    IS_CHILD.load(Ordering::Relaxed)
}
