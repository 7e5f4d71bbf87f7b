//! What the tests of captures share.

use std::ptr::null_mut;

use hip_sys::*;

use crate::support::{answers, made};

pub const GLOBAL: hipStreamCaptureMode = hipStreamCaptureMode::hipStreamCaptureModeGlobal;
pub const LOCAL: hipStreamCaptureMode = hipStreamCaptureMode::hipStreamCaptureModeThreadLocal;
pub const RELAXED: hipStreamCaptureMode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;

pub const NONE: hipStreamCaptureStatus = hipStreamCaptureStatus::hipStreamCaptureStatusNone;
pub const ACTIVE: hipStreamCaptureStatus = hipStreamCaptureStatus::hipStreamCaptureStatusActive;
pub const SPOILED: hipStreamCaptureStatus =
    hipStreamCaptureStatus::hipStreamCaptureStatusInvalidated;

/// A stream of the test's own, with an event. On AMD a failed capture leaves its stream unusable,
/// and destroying it keeps an open capture from failing later tests.
pub struct Track {
    pub stream: hipStream_t,
    pub event: hipEvent_t,
}

impl Track {
    pub fn new() -> Self {
        Self::with_flags(hipStreamNonBlocking)
    }

    pub fn with_flags(flags: u32) -> Self {
        Self {
            stream: made!(hipStreamCreateWithFlags(flags)),
            event: made!(hipEventCreate()),
        }
    }

    pub fn record(&self) {
        answers!(hipEventRecord(self.event, self.stream), hipSuccess);
    }

    /// Puts later work after all that `other` has so far.
    pub fn follow(&self, other: &Self) {
        other.record();
        answers!(hipStreamWaitEvent(self.stream, other.event, 0), hipSuccess);
    }

    pub fn begin(&self, mode: hipStreamCaptureMode) {
        answers!(hipStreamBeginCapture(self.stream, mode), hipSuccess);
    }

    #[track_caller]
    pub fn end(&self) -> Replay<'_> {
        let mut graph = null_mut();
        answers!(hipStreamEndCapture(self.stream, &mut graph), hipSuccess);
        let executable = made!(hipGraphInstantiate(graph, null_mut(), null_mut(), 0));
        answers!(hipGraphDestroy(graph), hipSuccess);
        Replay(self, executable)
    }

    #[track_caller]
    pub fn end_spoiled(&self) {
        assert_eq!(status(self.stream), SPOILED);
        answers!(
            hipStreamEndCapture(self.stream, &mut null_mut()),
            hipErrorStreamCaptureInvalidated
        );
    }
}

impl Drop for Track {
    fn drop(&mut self) {
        let _ = unsafe { (hipEventDestroy(self.event), hipStreamDestroy(self.stream)) };
    }
}

pub struct Replay<'a>(&'a Track, hipGraphExec_t);

impl Replay<'_> {
    /// Runs the graph to its end.
    pub fn run(&self) {
        answers!(hipGraphLaunch(self.1, self.0.stream), hipSuccess);
        answers!(hipStreamSynchronize(self.0.stream), hipSuccess);
    }
}

impl Drop for Replay<'_> {
    fn drop(&mut self) {
        let _ = unsafe { hipGraphExecDestroy(self.1) };
    }
}

pub fn status(stream: hipStream_t) -> hipStreamCaptureStatus {
    let mut status = hipStreamCaptureStatus(99);
    answers!(hipStreamIsCapturing(stream, &mut status), hipSuccess);
    status
}

/// The id of the stream's capture, and the nodes that its next operation will come after.
pub fn position(stream: hipStream_t) -> (u64, Vec<hipGraphNode_t>) {
    let (mut status, mut id, mut nodes, mut count) = (NONE, 0, std::ptr::null(), 99);
    answers!(
        hipStreamGetCaptureInfo_v2(
            stream,
            &mut status,
            &mut id,
            null_mut(),
            &mut nodes,
            &mut count
        ),
        hipSuccess
    );
    assert_eq!(status, ACTIVE);
    let nodes = (0..count).map(|index| unsafe { *nodes.add(index) });
    (id, nodes.collect())
}
