//! Stream capture and graphs. The handles are CUDA's own.

use std::ffi::{c_char, c_ulonglong};

use hip_backend_common::arguments::{require, require_or, store};
use hip_backend_common::call::Status;
use hip_sys::{
    hipError_t, hipGraph_t, hipGraphExec_t, hipGraphNode_t, hipGraphNodeType, hipStream_t,
    hipStreamCaptureMode, hipStreamCaptureStatus,
};

use crate::context::with_context;
use crate::stream::is_null_stream;
use crate::sys::cuda::*;

pub(crate) unsafe extern "C" fn hipStreamBeginCapture(
    stream: hipStream_t,
    mode: hipStreamCaptureMode,
) -> hipError_t {
    with_context(|cuda| {
        require_or(
            !is_null_stream(stream),
            hipError_t::hipErrorStreamCaptureUnsupported,
        )?;
        let mode = match mode {
            hipStreamCaptureMode::hipStreamCaptureModeGlobal => CU_STREAM_CAPTURE_MODE_GLOBAL,
            hipStreamCaptureMode::hipStreamCaptureModeThreadLocal => {
                CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
            }
            hipStreamCaptureMode::hipStreamCaptureModeRelaxed => CU_STREAM_CAPTURE_MODE_RELAXED,
            _ => return Err(hipError_t::hipErrorInvalidValue),
        };
        // SAFETY: the caller passes a live stream.
        unsafe { cuda.driver.cuStreamBeginCapture_v2(stream.cast(), mode) }
    })
}

pub(crate) unsafe extern "C" fn hipStreamEndCapture(
    stream: hipStream_t,
    graph: *mut hipGraph_t,
) -> hipError_t {
    with_context(|cuda| {
        require(!graph.is_null())?;
        require_or(!is_null_stream(stream), hipError_t::hipErrorIllegalState)?;
        // SAFETY: the caller passes a live stream and a place for the result.
        unsafe { cuda.driver.cuStreamEndCapture(stream.cast(), graph.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipThreadExchangeStreamCaptureMode(
    mode: *mut hipStreamCaptureMode,
) -> hipError_t {
    with_context(|cuda| {
        require(!mode.is_null())?;
        // SAFETY: the caller passes a mode, which has CUDA's values.
        unsafe { cuda.driver.cuThreadExchangeStreamCaptureMode(mode.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipStreamIsCapturing(
    stream: hipStream_t,
    status: *mut hipStreamCaptureStatus,
) -> hipError_t {
    with_context(|cuda| {
        require(!status.is_null())?;
        // SAFETY: the caller passes a live stream and a place for the status, which has CUDA's values.
        unsafe {
            cuda.driver
                .cuStreamIsCapturing(stream.cast(), status.cast())
        }
    })
}

pub(crate) unsafe extern "C" fn hipStreamGetCaptureInfo_v2(
    stream: hipStream_t,
    status: *mut hipStreamCaptureStatus,
    id: *mut c_ulonglong,
    graph: *mut hipGraph_t,
    nodes: *mut *mut hipGraphNode_t,
    count: *mut usize,
) -> hipError_t {
    with_context(|cuda| {
        require(!status.is_null())?;
        // SAFETY: as for `hipStreamIsCapturing`. The other places are null or valid.
        unsafe {
            cuda.driver.cuStreamGetCaptureInfo_v2(
                stream.cast(),
                status.cast(),
                id,
                graph.cast(),
                nodes.cast(),
                count,
            )
        }
    })
}

pub(crate) unsafe extern "C" fn hipGraphGetNodes(
    graph: hipGraph_t,
    nodes: *mut hipGraphNode_t,
    count: *mut usize,
) -> hipError_t {
    with_context(|cuda| {
        require(!graph.is_null() && !count.is_null())?;
        // SAFETY: the caller passes a live graph, a count, and null or that many places.
        unsafe {
            // AMD's runtime takes a list with no room, which is what an empty graph asks for.
            if !nodes.is_null() && *count == 0 {
                return Ok(());
            }
            cuda.driver
                .cuGraphGetNodes(graph.cast(), nodes.cast(), count)
        }
    })
}

pub(crate) unsafe extern "C" fn hipGraphNodeGetType(
    node: hipGraphNode_t,
    kind: *mut hipGraphNodeType,
) -> hipError_t {
    with_context(|cuda| {
        require(!node.is_null())?;
        let mut found = CUgraphNodeType::default();
        // SAFETY: the caller passes a live node and a place for the result.
        unsafe {
            cuda.driver.cuGraphNodeGetType(node.cast(), &mut found)?;
            store(kind, || node_type(found))
        }
    })
}

/// HIP's numbers differ between its versions.
fn node_type(kind: CUgraphNodeType) -> Status<hipGraphNodeType> {
    Ok(match kind {
        CU_GRAPH_NODE_TYPE_KERNEL => hipGraphNodeType::hipGraphNodeTypeKernel,
        CU_GRAPH_NODE_TYPE_MEMCPY => hipGraphNodeType::hipGraphNodeTypeMemcpy,
        CU_GRAPH_NODE_TYPE_MEMSET => hipGraphNodeType::hipGraphNodeTypeMemset,
        CU_GRAPH_NODE_TYPE_HOST => hipGraphNodeType::hipGraphNodeTypeHost,
        CU_GRAPH_NODE_TYPE_GRAPH => hipGraphNodeType::hipGraphNodeTypeGraph,
        CU_GRAPH_NODE_TYPE_EMPTY => hipGraphNodeType::hipGraphNodeTypeEmpty,
        CU_GRAPH_NODE_TYPE_WAIT_EVENT => hipGraphNodeType::hipGraphNodeTypeWaitEvent,
        CU_GRAPH_NODE_TYPE_EVENT_RECORD => hipGraphNodeType::hipGraphNodeTypeEventRecord,
        #[cfg(hip_at_least = "5.7")]
        CU_GRAPH_NODE_TYPE_MEM_ALLOC => hipGraphNodeType::hipGraphNodeTypeMemAlloc,
        #[cfg(hip_at_least = "5.7")]
        CU_GRAPH_NODE_TYPE_MEM_FREE => hipGraphNodeType::hipGraphNodeTypeMemFree,
        // Only another user of CUDA can have put it there.
        _ => return Err(hipError_t::hipErrorNotSupported),
    })
}

pub(crate) unsafe extern "C" fn hipGraphInstantiate(
    executable: *mut hipGraphExec_t,
    graph: hipGraph_t,
    _failed_node: *mut hipGraphNode_t,
    _log: *mut c_char,
    _log_bytes: usize,
) -> hipError_t {
    with_context(|cuda| {
        require(!executable.is_null() && !graph.is_null())?;
        // SAFETY: the caller passes a place for the result and a live graph.
        unsafe {
            cuda.driver
                .cuGraphInstantiateWithFlags(executable.cast(), graph.cast(), 0)
        }
    })
}

#[cfg(hip_at_least = "5.3")]
pub(crate) unsafe extern "C" fn hipGraphUpload(
    executable: hipGraphExec_t,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        require(!executable.is_null())?;
        // SAFETY: the caller passes a live graph and stream.
        unsafe { cuda.driver.cuGraphUpload(executable.cast(), stream.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipGraphLaunch(
    executable: hipGraphExec_t,
    stream: hipStream_t,
) -> hipError_t {
    with_context(|cuda| {
        require(!executable.is_null())?;
        // SAFETY: the caller vouches for the graph, the memory that it uses and the stream.
        unsafe { cuda.driver.cuGraphLaunch(executable.cast(), stream.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipGraphExecDestroy(executable: hipGraphExec_t) -> hipError_t {
    with_context(|cuda| {
        require(!executable.is_null())?;
        // SAFETY: the caller gives up a live graph.
        unsafe { cuda.driver.cuGraphExecDestroy(executable.cast()) }
    })
}

pub(crate) unsafe extern "C" fn hipGraphDestroy(graph: hipGraph_t) -> hipError_t {
    with_context(|cuda| {
        require(!graph.is_null())?;
        // SAFETY: the caller gives up a live graph.
        unsafe { cuda.driver.cuGraphDestroy(graph.cast()) }
    })
}
