//! Waiting for a stream without keeping it alive, and without disturbing a capture.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};

use hip_sys::{hipStream_t, ihipStream_t};

use crate::current::Handle;
use crate::error::hip;
use crate::{Device, Result};

pub(crate) struct Fence {
    stream: Handle<ihipStream_t>,
    device: Device,
    /// Shared while waiting, and exclusive while either flag is being set.
    gate: RwLock<()>,
    // Atomics, so that a host callback can read them while a writer waits for that callback.
    capturing: AtomicBool,
    retired: AtomicBool,
}

impl Fence {
    pub(crate) fn new(device: Device, stream: hipStream_t) -> Self {
        let (capturing, retired) = Default::default();
        Self {
            stream: Handle::new(stream),
            device,
            gate: RwLock::new(()),
            capturing,
            retired,
        }
    }

    pub(crate) fn is_capturing(&self) -> bool {
        self.capturing.load(Ordering::Acquire)
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Acquire)
    }

    /// Returns once no earlier work is running. A capturing or retired stream has none.
    pub(crate) fn wait(&self) -> Result<()> {
        let _current = self.device.enter()?;
        let _shared = self.gate.read().unwrap_or_else(PoisonError::into_inner);
        if self.is_capturing() || self.is_retired() {
            return Ok(());
        }
        // SAFETY: the stream is live until it is retired, which the gate holds off.
        unsafe { hip!(hipStreamSynchronize(self.stream.get())) }
    }

    /// Runs `begin` while no thread waits. The caller has waited, and lets no new work in.
    pub(crate) fn begin_capture(&self, begin: impl FnOnce() -> Result<()>) -> Result<()> {
        let _exclusive = self.gate.write().unwrap_or_else(PoisonError::into_inner);
        begin().inspect(|()| self.capturing.store(true, Ordering::Release))
    }

    pub(crate) fn end_capture(&self) {
        self.capturing.store(false, Ordering::Release);
    }

    /// After this, the fence never touches the stream again.
    pub(crate) fn retire(&self) {
        let _exclusive = self.gate.write().unwrap_or_else(PoisonError::into_inner);
        self.retired.store(true, Ordering::Release);
    }
}
