//! Names for parts of a program, which a profiler shows on its timeline.
//!
//! ```
//! let _step = hip_libs::markers::range("training step");
//! hip_libs::markers::mark("batch loaded");
//! ```
//!
//! They mark the host's time, and the profiler relates them to the work that was queued meanwhile.
//! Run `rocprofv3 --marker-trace` on AMD, or Nsight Systems on NVIDIA. Without the library they do
//! nothing. The first one [chooses the back end](hip_safe::backend). A name ends at its first NUL.

use std::ffi::c_char;
use std::marker::PhantomData;
use std::sync::LazyLock;

use smallvec::SmallVec;

static IS_AVAILABLE: LazyLock<bool> =
    LazyLock::new(|| hip_safe::backend().is_ok() && roctx_sys::is_available("roctxRangePushA"));

/// Ends its thread's innermost range when dropped.
#[derive(Debug)]
#[must_use = "the range ends when this is dropped; bind it to a name such as `_range`"]
pub struct Range(PhantomData<*const ()>);

/// Starts a range of this thread. Ranges nest, so do not hold one across an `await`.
#[doc(alias("roctxRangePush", "roctxRangePushA", "nvtxRangePush"))]
#[inline]
pub fn range(name: &str) -> Range {
    // SAFETY: the name is a C string that lasts through the call.
    with_c_string(name, |name| _ = unsafe { roctx_sys::roctxRangePushA(name) });
    Range(PhantomData)
}

/// Marks this moment.
#[doc(alias("roctxMark", "roctxMarkA", "nvtxMark"))]
#[inline]
pub fn mark(name: &str) {
    // SAFETY: the name is a C string that lasts through the call.
    with_c_string(name, |name| unsafe { roctx_sys::roctxMarkA(name) });
}

impl Drop for Range {
    #[inline]
    fn drop(&mut self) {
        if *IS_AVAILABLE {
            // SAFETY: the function takes no arguments.
            unsafe { roctx_sys::roctxRangePop() };
        }
    }
}

#[inline]
fn with_c_string(name: &str, call: impl FnOnce(*const c_char)) {
    if *IS_AVAILABLE {
        let mut text = SmallVec::<[u8; 128]>::from_slice(name.as_bytes());
        text.push(0);
        call(text.as_ptr().cast());
    }
}
