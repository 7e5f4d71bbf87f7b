//! Naming a recorded launch.

use std::ptr;

use hip_sys::{hipGraphNode, hipStreamCaptureStatus, ihipModuleSymbol_t};

use crate::current::Handle;
use crate::error::hip;
use crate::stream::CaptureHandle;
use crate::{Error, Result, Stream};

/// One launch in a graph. [`Stream::last_launch`] gives it, and
/// [`Kernel::update`](crate::Kernel::update) changes it.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "hipGraphNode_t")]
pub struct KernelNode {
    pub(super) capture: u64,
    pub(super) raw: Handle<hipGraphNode>,
    pub(super) function: Handle<ihipModuleSymbol_t>,
}

impl Stream {
    /// The launch that this stream's capture has just recorded. See
    /// [`Kernel::update`](crate::Kernel::update) for an example.
    ///
    /// # Errors
    /// The stream does not capture, or the last thing that it was given is not a launch.
    #[doc(alias = "hipStreamGetCaptureInfo_v2")]
    pub fn last_launch(&self) -> Result<KernelNode> {
        let no_launch = || Error::invalid_state("the stream has not just captured a launch");
        let _current = self.device().enter()?;
        let queue = self.locked();
        let launch = queue.capture().and_then(CaptureHandle::last_launch);
        let (capture, function) = launch.ok_or_else(no_launch)?;

        let mut status = hipStreamCaptureStatus::hipStreamCaptureStatusNone;
        let (mut id, mut graph, mut nodes, mut count) = (0, ptr::null_mut(), ptr::null(), 0);
        // SAFETY: the handle is live, and the pointers are to locals.
        unsafe {
            hip!(hipStreamGetCaptureInfo_v2(
                queue.raw(),
                &mut status,
                &mut id,
                &mut graph,
                &mut nodes,
                &mut count
            ))
        }?;
        if status != hipStreamCaptureStatus::hipStreamCaptureStatusActive || count != 1 {
            return Err(no_launch());
        }
        Ok(KernelNode {
            capture,
            // SAFETY: the runtime gave a list of one, which holds until the stream's next call.
            raw: Handle::new(unsafe { *nodes }),
            function,
        })
    }
}
