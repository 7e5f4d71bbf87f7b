//! Capturing a stream's work once and replaying it cheaply.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::{fmt, ptr};

use hip_sys::{hipGraphExec, hipGraphExec_t, hipStreamCaptureMode};

use crate::current::Handle;
use crate::error::hip;
use crate::memory::Allocation;
use crate::{Error, ErrorKind, Module, Result, Stream};

/// What the recorded work refers to.
pub(crate) struct Capture {
    thread: ThreadId,
    modules: Vec<Module>,
    allocations: Vec<Arc<Allocation>>,
}

impl Capture {
    pub(crate) fn refuse_other_threads(&self) -> Result<()> {
        if self.thread == thread::current().id() {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::InvalidState,
            "another thread is capturing this stream",
        ))
    }

    pub(crate) fn keep_module(&mut self, module: &Module) {
        if !self.modules.contains(module) {
            self.modules.push(module.clone());
        }
    }

    pub(crate) fn keep_allocation(&mut self, allocation: &Arc<Allocation>) {
        if !self
            .allocations
            .iter()
            .any(|kept| Arc::ptr_eq(kept, allocation))
        {
            self.allocations.push(allocation.clone());
        }
    }
}

/// Recorded work, ready to run again. It keeps its buffers and modules alive.
pub struct Graph {
    raw: Handle<hipGraphExec>,
    stream: Stream,
    capture: Option<Capture>,
}

impl Stream {
    /// Records the work that `work` gives this stream, without running it
    /// (`hipStreamBeginCapture`). Waits for earlier work first.
    ///
    /// Launches, [`zero`](crate::DeviceSlice::zero) and copies between this stream's buffers can be
    /// recorded. What cannot be replayed soundly is refused, and the capture stays valid: allocating,
    /// host copies, managed memory, events, callbacks and waiting.
    pub fn capture<E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<(), E>,
    ) -> Result<Graph, E> {
        self.begin_capture()?;
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let graph = self.end_capture();
        outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(graph?)
    }

    fn begin_capture(&self) -> Result<()> {
        let mut queue = self.immediate_queue("beginning a capture")?;
        // In the other modes an unrelated allocation or free would spoil the capture.
        let mode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
        self.fence().wait()?;
        // SAFETY: the handle is live.
        let begin = || unsafe { hip!(hipStreamBeginCapture(queue.raw(), mode)) };
        self.fence().begin_capture(begin)?;
        let thread = thread::current().id();
        *queue.capture() = Some(Capture {
            thread,
            modules: Vec::new(),
            allocations: Vec::new(),
        });
        Ok(())
    }

    fn end_capture(&self) -> Result<Graph> {
        let _current = self.device().enter()?;
        let mut recorded = ptr::null_mut();
        let (ended, capture) = {
            let mut queue = self.queue()?;
            // SAFETY: the handle is live, and the pointer is to a local.
            let ended = unsafe { hip!(hipStreamEndCapture(queue.raw(), &mut recorded)) };
            self.fence().end_capture();
            (ended, queue.capture().take())
        };
        ended?;
        let mut raw = ptr::null_mut();
        // SAFETY: `recorded` is the live graph just returned; the instance does not depend on it.
        unsafe {
            let made = hip!(hipGraphInstantiate(
                &mut raw,
                recorded,
                ptr::null_mut(),
                ptr::null_mut(),
                0
            ));
            let _ = hip!(hipGraphDestroy(recorded));
            made?;
        }
        Ok(Graph {
            raw: Handle::new(raw),
            stream: self.clone(),
            capture,
        })
    }
}

impl Graph {
    /// Adds one run of the recorded work to the stream it was captured on (`hipGraphLaunch`).
    pub fn launch(&self) -> Result<()> {
        let queue = self.stream.immediate_queue("launching a graph")?;
        // SAFETY: both handles are live, and so is everything that the recorded work refers to.
        unsafe { hip!(hipGraphLaunch(self.as_raw(), queue.raw())) }
    }

    /// The stream that the graph runs on.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The handle, valid while this graph lives.
    pub fn as_raw(&self) -> hipGraphExec_t {
        self.raw.get()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let (raw, stream, capture) = (self.raw, self.stream.clone(), self.capture.take());
        self.stream.device().release(move || {
            let _ = stream.drain();
            // SAFETY: this is the only owner, and no run is pending.
            let destroyed = unsafe { hip!(hipGraphExecDestroy(raw.get())) };
            drop(capture);
            destroyed
        });
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("raw", &self.raw)
            .field("stream", &self.stream)
            .finish()
    }
}
