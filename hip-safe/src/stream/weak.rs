//! Waiting for a stream without keeping it alive, and without disturbing a capture.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use hip_sys::{hipStream_t, ihipStream_t};
use parking_lot::{Mutex, RwLock};

use super::keep_alive::KeepAliveSet;
use super::queue::State;
use crate::current::Handle;
use crate::error::{hip, is_ready};
use crate::{Device, Result, cleanup};

pub(crate) struct WeakStream {
    stream: Handle<ihipStream_t>,
    device: Device,
    is_owned: bool,
    state: Weak<Mutex<State>>,
    /// Shared while waiting, and exclusive while either flag is being set.
    gate: RwLock<()>,
    // Neither takes a lock, so that a host callback can read them while a writer waits for that callback.
    capturing: AtomicBool,
    /// Whether any wait has failed.
    has_failed: AtomicBool,
    /// How the last wait for the stream ended.
    retired: OnceLock<Result<()>>,
}

/// One for each live stream, by its address.
static LIVE: Mutex<BTreeMap<usize, Arc<WeakStream>>> = Mutex::new(BTreeMap::new());

impl WeakStream {
    pub(super) fn new(
        device: Device,
        stream: hipStream_t,
        is_owned: bool,
        state: &Arc<Mutex<State>>,
    ) -> Arc<Self> {
        let (capturing, has_failed, retired) = Default::default();
        let weak = Arc::new(Self {
            stream: Handle::new(stream),
            device,
            is_owned,
            state: Arc::downgrade(state),
            gate: RwLock::new(()),
            capturing,
            has_failed,
            retired,
        });
        LIVE.lock().insert(Arc::as_ptr(&weak).addr(), weak.clone());
        weak
    }

    pub(crate) fn all() -> Vec<Arc<Self>> {
        LIVE.lock().values().cloned().collect()
    }

    /// Whether the stream is this crate's own, and not borrowed.
    pub(crate) fn is_owned(&self) -> bool {
        self.is_owned
    }

    /// The stream's count of uses so far, for [`release_until`](Self::release_until) after a wait.
    pub(crate) fn uses(&self) -> u64 {
        self.with_kept(|kept| kept.uses()).unwrap_or(0)
    }

    /// Lets go of what only the first `uses` needed, which have finished. It never blocks.
    pub(crate) fn release_until(self: &Arc<Self>, uses: u64) {
        let finished = self
            .with_kept(|kept| kept.take_until(uses))
            .unwrap_or_default();
        if self.is_owned && finished.iter().any(|share| Arc::strong_count(share) == 1) {
            let weak = self.clone();
            cleanup::postpone(move || drop(weak.flush()));
        }
        cleanup::drop_shares(finished);
    }

    /// AMD's runtime holds the modules of up to 1,000 finished commands, until their stream is synchronized.
    fn flush(&self) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: the stream is live until it is retired, which the gate holds off.
        let query = || unsafe { hip_sys::hipStreamQuery(self.raw()) };
        match self.ask(|| is_ready("hipStreamQuery", query()))? {
            Some(true) => self.wait(),
            _ => Ok(()),
        }
    }

    /// Gives `None` while the stream is locked, maybe by this very thread. A later wait makes up for it.
    fn with_kept<R>(&self, action: impl FnOnce(&mut KeepAliveSet) -> R) -> Option<R> {
        let state = self.state.upgrade()?;
        let mut state = state.try_lock()?;
        Some(action(&mut state.kept))
    }

    pub(super) fn raw(&self) -> hipStream_t {
        self.stream.get()
    }

    pub(crate) fn device(&self) -> Device {
        self.device
    }

    pub(super) fn is_capturing(&self) -> bool {
        self.capturing.load(Ordering::Acquire)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.retired.get().is_some()
    }

    /// The error with which the stream ended, if it has.
    pub(super) fn last_outcome(&self) -> Result<()> {
        self.retired.get().cloned().unwrap_or(Ok(()))
    }

    /// Asks the runtime about the stream or one of its events, unless all their work is known to be
    /// over. That is so for a retired stream, and for a capturing one, whose capture AMD's runtime
    /// would end at the question.
    pub(super) fn ask<R>(&self, question: impl FnOnce() -> Result<R>) -> Result<Option<R>> {
        let _shared = self.gate.read();
        if self.is_capturing() || self.is_retired() {
            return Ok(None);
        }
        question().map(Some)
    }

    /// Returns once no earlier work is running.
    pub(crate) fn wait(&self) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: the stream is live until it is retired, which the gate holds off.
        self.ask(|| unsafe { hip!(hipStreamSynchronize(self.raw())) })
            .map(drop)
            .inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
    }

    /// Returns once other streams' earlier work on this one's buffers has ended.
    pub(super) fn wait_for_foreign(&self) -> Result<()> {
        let _current = self.device.enter()?;
        let Some(state) = self.state.upgrade() else {
            return Ok(());
        };
        let ends = state.lock().foreign.ends();
        ends.iter().try_for_each(|end| end.wait())?;
        state.lock().foreign.forget(&ends);
        Ok(())
    }

    /// Waits for the work on dropped buffers. A borrowed stream's owner may be capturing it, so that
    /// wait is left to `hipFree`.
    pub(crate) fn wait_before_free(&self) -> Result<()> {
        let foreign = self.wait_for_foreign();
        if self.is_owned {
            self.wait().and(foreign)
        } else {
            foreign
        }
    }

    /// Runs `begin` while no thread waits. The caller has waited, and lets no new work in.
    pub(super) fn begin_capture(&self, begin: impl FnOnce() -> Result<()>) -> Result<()> {
        let _exclusive = self.gate.write();
        begin().inspect(|()| self.capturing.store(true, Ordering::Release))
    }

    pub(super) fn end_capture(&self) {
        self.capturing.store(false, Ordering::Release);
    }

    /// After this, it never touches the stream again.
    pub(super) fn retire(self: &Arc<Self>, outcome: &Result<()>) {
        LIVE.lock().remove(&Arc::as_ptr(self).addr());
        let _exclusive = self.gate.write();
        self.retired.get_or_init(|| outcome.clone());
    }
}
