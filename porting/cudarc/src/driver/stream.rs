//! Streams: making them, and ordering one after another.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, atomic};

use hip_safe::{Priority, Stream};

use super::queue::Queue;
use super::sys::CUstream;
use super::{CudaContext, Result};

/// An ordered queue of work. Work on a slice is also ordered with other streams' work on that slice.
pub struct CudaStream {
    pub(crate) queue: Arc<Queue>,
    context: Arc<CudaContext>,
}

impl CudaContext {
    fn stream_on(self: &Arc<Self>, queue: Arc<Queue>) -> Arc<CudaStream> {
        let context = self.clone();
        Arc::new(CudaStream { queue, context })
    }

    /// The stream that all contexts of the device share.
    pub fn default_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        self.stream_on(self.default_queue.clone())
    }

    /// The calling thread's stream on this device. It stays that stream when another thread uses it.
    pub fn per_thread_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        // This cannot fail, and sharing the default stream only adds order.
        Queue::of_this_thread(self.device)
            .map_or_else(|_| self.default_stream(), |queue| self.stream_on(queue))
    }

    /// A stream that runs beside all others.
    pub fn new_stream(self: &Arc<Self>) -> Result<Arc<CudaStream>> {
        Ok(self.adopt(self.device.stream()?))
    }

    /// As [`new_stream`](Self::new_stream). A negative number gives the device's highest priority,
    /// and a positive one its lowest.
    pub fn new_stream_with_priority(self: &Arc<Self>, priority: i32) -> Result<Arc<CudaStream>> {
        let priority = match priority.cmp(&0) {
            Ordering::Less => Priority::High,
            Ordering::Equal => Priority::Normal,
            Ordering::Greater => Priority::Low,
        };
        Ok(self.adopt(self.device.stream_with_priority(priority)?))
    }

    fn adopt(self: &Arc<Self>, stream: Stream) -> Arc<CudaStream> {
        self.has_made_streams.store(true, atomic::Ordering::Relaxed);
        self.stream_on(Queue::new(stream))
    }
}

impl CudaStream {
    #[inline]
    pub(crate) fn hip(&self) -> &Stream {
        &self.queue.stream
    }

    /// The context that made this stream.
    #[inline]
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// The handle, which is valid while this stream lives. It is never null.
    pub fn cu_stream(&self) -> CUstream {
        self.queue.handle()
    }

    /// A new stream that starts after this one's work so far.
    pub fn fork(&self) -> Result<Arc<Self>> {
        let forked = self.context.new_stream()?;
        forked.join(self).map(|()| forked)
    }

    /// Makes later work here wait for the work so far on `other`. The host does not wait.
    pub fn join(&self, other: &CudaStream) -> Result<()> {
        Ok(self.hip().wait_for(other.hip())?)
    }

    /// Waits for the work so far.
    pub fn synchronize(&self) -> Result<()> {
        self.context.check_err()?;
        Ok(self.hip().synchronize()?)
    }

    /// Gives `work`, which hip-safe puts on `runner`, a place in this stream's order.
    #[inline]
    pub(crate) fn through<E: From<hip_safe::Error>>(
        &self,
        runner: &Stream,
        work: impl FnOnce() -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        runner.wait_for(self.hip())?;
        work()?;
        Ok(self.hip().wait_for(runner)?)
    }
}

impl PartialEq for CudaStream {
    fn eq(&self, other: &Self) -> bool {
        self.hip() == other.hip()
    }
}

impl Eq for CudaStream {}

impl fmt::Debug for CudaStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaStream").field(self.hip()).finish()
    }
}
