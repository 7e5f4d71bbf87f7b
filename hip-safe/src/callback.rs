//! Host functions that run when a stream reaches them.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use hip_sys::{hipError_t, hipStream_t};

use crate::current::lock;
use crate::error::hip;
use crate::{Error, ErrorKind, Result, Stream};

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

#[inline]
pub(crate) fn is_inside() -> bool {
    INSIDE.get()
}

#[inline]
pub(crate) fn refuse_if_inside() -> Result<()> {
    if is_inside() {
        return Err(Error::new(
            ErrorKind::InvalidState,
            "a host callback cannot make HIP calls",
        ));
    }
    Ok(())
}

struct Pending {
    function: Box<dyn FnOnce() + Send>,
    panic: Arc<Mutex<Option<Error>>>,
}

impl Stream {
    /// Runs `function` on a thread of the runtime once all work so far has finished
    /// (`hipStreamAddCallback`). Later work waits for it. It is no proof that the work succeeded.
    ///
    /// The runtime cannot be called from there, so this crate's calls return an error; dropping
    /// handles is fine. A panic is caught, and the next [`synchronize`](Self::synchronize) reports it.
    pub fn on_complete(&self, function: impl FnOnce() + Send + 'static) -> Result<()> {
        let panic = self.callback_panic().clone();
        let pending = Box::into_raw(Box::new(Pending {
            function: Box::new(function),
            panic,
        }));
        let added = self
            .immediate_queue("adding a host callback")
            .and_then(|queue| {
                // SAFETY: the handle is live, and `run` takes the box back exactly once.
                unsafe {
                    hip!(hipStreamAddCallback(
                        queue.raw(),
                        Some(run),
                        pending.cast(),
                        0
                    ))
                }
            });
        if added.is_err() {
            // SAFETY: the runtime did not take the callback, so the box is still ours.
            drop(unsafe { Box::from_raw(pending) });
        }
        added
    }
}

/// # Safety
/// `data` is a boxed `Pending` that nothing else uses again.
unsafe extern "C" fn run(_: hipStream_t, status: hipError_t, data: *mut c_void) {
    // SAFETY: the caller hands over the box.
    let Pending { function, panic } = *unsafe { Box::from_raw(data.cast::<Pending>()) };
    INSIDE.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(move || {
        if status == hipError_t::hipSuccess {
            function();
        }
    }));
    if let Err(payload) = outcome {
        let message = format!("a host callback panicked: {}", panic_text(&*payload));
        lock(&panic).get_or_insert(Error::new(ErrorKind::CallbackPanicked, message));
        // Even dropping the payload can panic, and nothing may unwind into the runtime.
        if let Err(second) = catch_unwind(AssertUnwindSafe(move || drop(payload))) {
            std::mem::forget(second);
        }
    }
    INSIDE.set(false);
}

fn panic_text(payload: &(dyn Any + Send)) -> &str {
    let literal = payload.downcast_ref::<&str>().copied();
    literal
        .or(payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("(no message)")
}
