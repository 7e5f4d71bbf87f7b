//! Host functions that run when a stream reaches them.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use hip_sys::{hipError_t, hipStream_t};
use parking_lot::Mutex;

use super::{Stream, WeakStream, panics};
use crate::current::Inside;
use crate::error::hip;
use crate::{Result, background};

type Function = Box<dyn FnOnce() + Send>;

struct Pending {
    function: Mutex<Option<Function>>,
    weak: Arc<WeakStream>,
    after_marker: OnceLock<u64>,
}

impl Stream {
    /// Runs `function` on a thread of the runtime once all work so far has finished. Later work
    /// waits for it. It is no proof that the work succeeded.
    ///
    /// The runtime cannot be called from there, so this crate's calls return an error; dropping
    /// handles is fine. A panic is caught, and the next wait for the stream reports it: a
    /// `synchronize` of the stream, its device or one of its events, an await, or a copy that blocks.
    #[doc(alias("hipStreamAddCallback", "hipLaunchHostFunc"))]
    pub fn on_complete(&self, function: impl FnOnce() + Send + 'static) -> Result<()> {
        let pending = Arc::new(Pending {
            function: Mutex::new(Some(Box::new(function))),
            weak: self.weak().clone(),
            after_marker: OnceLock::new(),
        });
        let added =
            self.immediate_queue("adding a host callback")
                .and_then(|(mut queue, _current)| {
                    queue.follow_all_foreign()?;
                    pending.after_marker.get_or_init(|| queue.state.markers);
                    // After a fault HIP 7 can take the callback and still fail, so this share is its own.
                    let data = Arc::into_raw(pending.clone()).cast_mut().cast();
                    // SAFETY: the handle is live, and `run` takes the share back at most once.
                    unsafe { hip!(hipStreamAddCallback(queue.raw(), Some(run), data, 0)) }
                });
        if added.is_err() {
            let function = pending.function.lock().take();
            drop(function);
        }
        added
    }
}

/// # Safety
/// `data` is a share of an `Arc<Pending>` that nothing else uses again.
unsafe extern "C" fn run(_: hipStream_t, status: hipError_t, data: *mut c_void) {
    // SAFETY: the caller hands over the share.
    let pending = unsafe { Arc::from_raw(data.cast::<Pending>()) };
    let Some(function) = pending.function.lock().take() else {
        return;
    };
    let call = move || {
        if status == hipError_t::hipSuccess {
            function();
        }
    };
    Inside::Callback.run(|| {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(call)) {
            let after_marker = pending.after_marker.get().copied().unwrap_or(0);
            panics::add(&pending.weak, after_marker, &*payload);
            // Even dropping the payload can panic, and nothing may unwind into the runtime.
            background::survive(move || drop(payload));
        }
    });
}
