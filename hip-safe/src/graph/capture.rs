//! Beginning and ending a capture, so that its streams survive whatever happened in between.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{fmt, ptr};

use hip_sys::{hipError_t, hipGraph_t, hipStream_t, hipStreamCaptureMode, hipStreamCaptureStatus};

use super::Graph;
use crate::capture_exclusion::OpenCapture;
use crate::error::hip;
use crate::stream::CaptureHandle;
use crate::{Error, Result, Stream};

// In the other modes an unrelated allocation or free would spoil the capture.
const MODE: hipStreamCaptureMode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;

/// A capture that this thread has [begun](Stream::begin_capture). Dropping it discards the recorded work.
#[must_use = "dropping it ends the capture"]
pub struct Capture {
    stream: Stream,
    /// None once the capture has ended.
    origin: Option<CaptureHandle>,
    _open: OpenCapture,
    on_one_thread: PhantomData<*const ()>,
}

impl Capture {
    /// The stream on which the capture began.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Ends the capture, and gives what it recorded.
    pub fn finish(mut self) -> Result<Graph> {
        let origin = self.origin.take().expect("a capture ends once");
        self.stream.end_capture(&origin)
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        if let Some(origin) = self.origin.take() {
            drop(self.stream.end_capture(&origin));
        }
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Capture").field(&self.stream).finish()
    }
}

impl Stream {
    /// Records the work that `work` gives this stream, without running it. Waits for earlier work
    /// first.
    ///
    /// Launches, [`zero`](crate::DeviceSlice::zero), [`work`](Self::work) and copies between buffers
    /// of the device or [mapped](Self::map) pinned memory can be recorded. What cannot be
    /// replayed soundly is refused, and the capture stays valid: host copies and transfers,
    /// managed memory, cooperative launches, recording events, callbacks and synchronizing.
    ///
    /// A buffer that is allocated in the capture has the same memory in every replay, and the graph
    /// keeps that. Once dropped, it serves the capture's later buffers of the same size. One that
    /// leaves the closure holds the latest replay's result, and zeros before the first.
    ///
    /// Another stream joins the capture when it [waits for](Self::wait_for) one that is in it, and
    /// its work then runs side by side with this stream's. Work that uses the same memory stays in
    /// the order in which it was recorded, and the graph ends when all its streams have.
    ///
    /// ```
    /// # let device = hip_safe::Device::new(0)?;
    /// let (main, side) = (device.stream()?, device.stream()?);
    /// let source = main.upload(&[1, 2, 3])?;
    /// let (mut left, mut right) = (main.zeros(3)?, side.zeros(3)?);
    /// let graph = main.capture(|| {
    ///     side.wait_for(&main)?;
    ///     left.copy_from(&source)?;
    ///     right.copy_from(&source)?;
    ///     main.wait_for(&side)
    /// })?;
    /// graph.launch()?;
    /// assert_eq!((left.to_vec()?, right.to_vec()?), (vec![1, 2, 3], vec![1, 2, 3]));
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias("hipStreamBeginCapture", "hipStreamEndCapture", "hipGraphInstantiate"))]
    pub fn capture<E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<(), E>,
    ) -> Result<Graph, E> {
        let capture = self.begin_capture()?;
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let graph = capture.finish();
        outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(graph?)
    }

    /// As [`capture`](Self::capture), for work that cannot be put in one closure.
    pub fn begin_capture(&self) -> Result<Capture> {
        drop(self.immediate_queue("beginning a capture")?);
        let _open = OpenCapture::new()?;
        let origin = CaptureHandle::origin(self);
        let (mut queue, _current) = self.immediate_queue("beginning a capture")?;
        // SAFETY: the handle is live.
        let begin = || unsafe { hip!(hipStreamBeginCapture(self.as_raw(), MODE)) };
        queue.begin_capture(origin.clone(), begin)?;
        Ok(Capture {
            stream: self.clone(),
            origin: Some(origin),
            _open,
            on_one_thread: PhantomData,
        })
    }

    fn end_capture(&self, origin: &CaptureHandle) -> Result<Graph> {
        let current = self.device().enter();
        let (joined, members, contents) = origin.finish();
        // SAFETY: the stream captures, and only this thread gives it work.
        let ended = unsafe { end(self.as_raw()) };
        for member in members {
            if ended.is_err() {
                // SAFETY: as above.
                unsafe { revive(member.as_raw()) };
            }
            member.locked().end_capture();
        }
        let graph = Graph::new(self, ended.map_err(explained)?, contents);
        current.and(joined).and(graph)
    }
}

/// # Safety
/// The stream is live, and no other thread uses it.
unsafe fn end(stream: hipStream_t) -> Result<hipGraph_t> {
    let mut graph = ptr::null_mut();
    // SAFETY: the handle is live, and the pointer is to a local.
    unsafe { hip!(hipStreamEndCapture(stream, &mut graph)) }.map(|()| graph)
}

/// HIP 6 leaves the streams of a spoiled capture in it for good. An empty capture clears that.
///
/// # Safety
/// The stream is live, and no other thread uses it.
unsafe fn revive(stream: hipStream_t) {
    let mut status = hipStreamCaptureStatus::hipStreamCaptureStatusNone;
    let replace = hip_sys::hipStreamUpdateCaptureDependenciesFlags::hipStreamSetCaptureDependencies;
    // SAFETY: the handle is live, the pointer is to a local, and the graph is the one just made.
    unsafe {
        let _ = hip!(hipStreamIsCapturing(stream, &mut status));
        if status == hipStreamCaptureStatus::hipStreamCaptureStatusNone
            || hip!(hipStreamBeginCapture(stream, MODE)).is_err()
        {
            return;
        }
        // The spoiled graph's last nodes are still listed.
        let _ = hip!(hipStreamUpdateCaptureDependencies(
            stream,
            ptr::null_mut(),
            0,
            replace.0 as _
        ));
        let _ = end(stream).and_then(|graph| hip!(hipGraphDestroy(graph)));
    }
}

fn explained(error: Error) -> Error {
    if error.code() != Some(hipError_t::hipErrorStreamCaptureInvalidated) {
        return error;
    }
    error.followed_by(
        ". A raw call spoiled the capture, as hipDeviceSynchronize or hipMemcpy does from any thread",
    )
}
