//! Streams, and the gate that all their work passes through.

use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, ptr};

use hip_sys::{hipStream_t, ihipStream_t};

use crate::current::{Current, Handle, lock, release_postponed};
use crate::error::{hip, is_ready};
use crate::fence::Fence;
use crate::graph::Capture;
use crate::{Device, Error, ErrorKind, Module, Result, callback};

/// An ordered queue of work on one device. Clones refer to the same queue.
///
/// Dropping the last clone waits for the work. Buffers, events and graphs each hold one.
#[derive(Clone)]
pub struct Stream(Arc<Shared>);

struct Shared {
    raw: Handle<ihipStream_t>,
    device: Device,
    origin: Origin,
    state: Mutex<State>,
    fence: Arc<Fence>,
    callback_panic: Arc<Mutex<Option<Error>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Plain,
    Pooled,
    Borrowed,
}

struct State {
    capture: Option<Capture>,
    launches: u64,
    /// Modules whose kernels may still be running, each with the number of its latest launch.
    running: Vec<(Module, u64)>,
}

/// The right to add work to a stream. While it lives, no capture can begin or end.
pub(crate) struct Queue<'a> {
    raw: hipStream_t,
    state: MutexGuard<'a, State>,
    _current: Current,
}

impl Queue<'_> {
    pub(crate) fn raw(&self) -> hipStream_t {
        self.raw
    }

    pub(crate) fn capture(&mut self) -> &mut Option<Capture> {
        &mut self.state.capture
    }

    /// Keeps `module` loaded until the launch being added has run.
    #[inline]
    pub(crate) fn keep_loaded(&mut self, module: &Module) {
        let state = &mut *self.state;
        if let Some(capture) = &mut state.capture {
            return capture.keep_module(module);
        }
        state.launches += 1;
        match state
            .running
            .iter_mut()
            .find(|(running, _)| running == module)
        {
            Some((_, latest)) => *latest = state.launches,
            None => state.running.push((module.clone(), state.launches)),
        }
    }
}

impl Device {
    /// A new stream (`hipStreamCreateWithFlags`). It does not wait for the null stream.
    pub fn stream(self) -> Result<Stream> {
        Stream::create(self, Origin::Plain)
    }

    /// A new stream whose buffers come from the device's memory pool (`hipMallocAsync`).
    ///
    /// Dropping such a buffer does not wait for the device. Pools are opt-in because they are
    /// reported to corrupt memory on some consumer GPUs.
    pub fn pooled_stream(self) -> Result<Stream> {
        Stream::create(self, Origin::Pooled)
    }
}

impl Stream {
    fn create(device: Device, origin: Origin) -> Result<Self> {
        let _current = device.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe {
            hip!(hipStreamCreateWithFlags(
                &mut raw,
                hip_sys::hipStreamNonBlocking
            ))
        }?;
        Ok(Self::wrap(device, raw, origin))
    }

    fn wrap(device: Device, raw: hipStream_t, origin: Origin) -> Self {
        // Room up front keeps launches free of allocation.
        let running = Vec::with_capacity(16);
        Self(Arc::new(Shared {
            raw: Handle::new(raw),
            device,
            origin,
            state: Mutex::new(State {
                capture: None,
                launches: 0,
                running,
            }),
            fence: Arc::new(Fence::new(device, raw)),
            callback_panic: Arc::default(),
        }))
    }

    /// Takes over a stream that other code created, and destroys it when dropped.
    ///
    /// # Safety
    /// As for [`borrow_raw`](Self::borrow_raw); also, `raw` is not the null stream and nothing else
    /// destroys it.
    pub unsafe fn from_raw(device: Device, raw: hipStream_t) -> Self {
        Self::wrap(device, raw, Origin::Plain)
    }

    /// Uses a stream that other code owns, or the null stream.
    ///
    /// # Safety
    /// `raw` is a stream of `device`, other than `hipStreamPerThread`, and outlives the result and all
    /// that is made from it. It is not capturing whenever the result is used, except through the
    /// result's own [`capture`](Self::capture). None of those is dropped inside a host callback,
    /// where the drop would be put off.
    pub unsafe fn borrow_raw(device: Device, raw: hipStream_t) -> Self {
        Self::wrap(device, raw, Origin::Borrowed)
    }

    /// The handle, for libraries such as rocBLAS. It is valid while a clone of this stream lives.
    pub fn as_raw(&self) -> hipStream_t {
        self.0.raw.get()
    }

    /// The device that runs this stream's work.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// Whether work is being recorded by [`capture`](Self::capture) instead of run.
    pub fn is_capturing(&self) -> bool {
        self.0.fence.is_capturing()
    }

    /// Whether all work so far has finished (`hipStreamQuery`).
    pub fn is_idle(&self) -> Result<bool> {
        let queue = self.immediate_queue("querying the stream")?;
        // SAFETY: the handle is live.
        is_ready(unsafe { hip!(hipStreamQuery(queue.raw)) })
    }

    /// Waits for all work so far (`hipStreamSynchronize`).
    ///
    /// Reports a kernel's fault, or a [callback](Self::on_complete) that panicked.
    pub fn synchronize(&self) -> Result<()> {
        drop(self.immediate_queue("synchronizing")?);
        self.drain()?;
        lock(&self.0.callback_panic).take().map_or(Ok(()), Err)
    }

    /// Waits until no earlier work is running, and lets go of the modules that it used.
    pub(crate) fn drain(&self) -> Result<()> {
        callback::refuse_if_inside()?;
        let launched = lock(&self.0.state).launches;
        self.0.fence.wait()?;
        let finished: Vec<_> = lock(&self.0.state)
            .running
            .extract_if(.., |(_, latest)| *latest <= launched)
            .collect();
        // Unloading may wait for the device, so it happens outside the lock.
        drop(finished);
        release_postponed();
        Ok(())
    }

    /// Opens the stream for work that a capture may record.
    #[inline]
    pub(crate) fn queue(&self) -> Result<Queue<'_>> {
        let current = self.device().enter()?;
        let state = lock(&self.0.state);
        if let Some(capture) = &state.capture {
            capture.refuse_other_threads()?;
        }
        Ok(Queue {
            raw: self.as_raw(),
            state,
            _current: current,
        })
    }

    /// Opens the stream for an `action` that cannot be replayed, and so cannot be captured.
    pub(crate) fn immediate_queue(&self, action: &str) -> Result<Queue<'_>> {
        let queue = self.queue()?;
        if queue.state.capture.is_some() {
            let message = format!("{action} is not possible while the stream captures a graph");
            return Err(Error::new(ErrorKind::InvalidState, message));
        }
        Ok(queue)
    }

    pub(crate) fn fence(&self) -> &Arc<Fence> {
        &self.0.fence
    }

    pub(crate) fn is_pooled(&self) -> bool {
        self.0.origin == Origin::Pooled
    }

    pub(crate) fn callback_panic(&self) -> &Arc<Mutex<Option<Error>>> {
        &self.0.callback_panic
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let (raw, origin, fence) = (self.raw, self.origin, self.fence.clone());
        let running = std::mem::take(&mut lock(&self.state).running);
        self.device.release(move || {
            // The owner of a borrowed stream need not wait for work that depends on nothing of ours.
            let must_wait = origin != Origin::Borrowed || !running.is_empty();
            let finished = if must_wait { fence.wait() } else { Ok(()) };
            fence.retire();
            drop(running);
            if origin != Origin::Borrowed {
                // SAFETY: this was the last owner.
                unsafe { hip!(hipStreamDestroy(raw.get())) }?;
            }
            finished
        });
    }
}

impl PartialEq for Stream {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("device", &self.0.device)
            .field("raw", &self.0.raw)
            .finish()
    }
}
