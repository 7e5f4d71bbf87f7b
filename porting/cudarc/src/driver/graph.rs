//! Recording a stream's work, and running it again.

use std::cell::RefCell;
use std::sync::Arc;

use hip_safe::{Capture, Graph};

use super::sys::{CUgraphInstantiate_flags, CUresult, CUstreamCaptureMode, CUstreamCaptureStatus};
use super::{CudaStream, DriverError, Result};

thread_local! {
    static OPEN: RefCell<Vec<Capture>> = const { RefCell::new(Vec::new()) };
}

/// Recorded work. It keeps the slices and modules that it uses.
#[derive(Debug)]
pub struct CudaGraph {
    graph: Graph,
    stream: Arc<CudaStream>,
}

impl CudaStream {
    /// Waits for the stream, and from then on records its work instead of running it. Until
    /// [`end_capture`](Self::end_capture), only this thread may use the stream.
    pub fn begin_capture(&self, _mode: CUstreamCaptureMode) -> Result<()> {
        let capture = self.hip().begin_capture()?;
        OPEN.try_with(|open| open.borrow_mut().push(capture))
            .map_err(|error| DriverError::new(CUresult::CUDA_ERROR_ILLEGAL_STATE, error))
    }

    /// Ends the capture that this thread began. A capture without work gives an empty graph.
    pub fn end_capture(
        self: &Arc<Self>,
        _flags: CUgraphInstantiate_flags,
    ) -> Result<Option<CudaGraph>> {
        let take = |open: &RefCell<Vec<Capture>>| {
            let mut open = open.borrow_mut();
            let index = open.iter().position(|open| open.stream() == self.hip())?;
            Some(open.swap_remove(index))
        };
        let Ok(Some(capture)) = OPEN.try_with(take) else {
            let message = "this thread has begun no capture on the stream";
            return Err(DriverError::new(
                CUresult::CUDA_ERROR_ILLEGAL_STATE,
                message,
            ));
        };
        Ok(Some(CudaGraph {
            graph: capture.finish()?,
            stream: self.clone(),
        }))
    }

    /// Whether the stream records its work.
    pub fn capture_status(&self) -> Result<CUstreamCaptureStatus> {
        Ok(if self.hip().is_capturing() {
            CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE
        } else {
            CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE
        })
    }
}

impl CudaGraph {
    /// Adds one run of the work to the stream that recorded it.
    pub fn launch(&self) -> Result<()> {
        self.stream.context().check_err()?;
        Ok(self.graph.launch()?)
    }

    /// Only reports a waiting error. The first launch does the uploading.
    pub fn upload(&self) -> Result<()> {
        self.stream.context().check_err()
    }
}
