//! Capture and graphs.

use std::ffi::{c_char, c_ulonglong};
use std::ptr;
use std::sync::Arc;

use hip_backend_common::arguments::{offer, require, require_or, store};
use hip_backend_common::call::call;
use hip_backend_common::handles::{self, Handles};
use hip_backend_common::launch;
use hip_sys::{
    dim3, hipError_t, hipGraph_t, hipGraphExec_t, hipGraphNode_t, hipGraphNodeType,
    hipKernelNodeParams, hipStream_t, hipStreamCaptureMode, hipStreamCaptureStatus,
};

use super::{module, stream};
use crate::runtime::capture::Capture;
use crate::runtime::capture_rules;
use crate::runtime::graph::{Executable, Graph, Node};
use crate::runtime::queue::Role;

static GRAPHS: Handles<Graph, hipError_t> = Handles::new(hipError_t::hipErrorInvalidValue);
static EXECUTABLES: Handles<Executable, hipError_t> =
    Handles::new(hipError_t::hipErrorInvalidValue);

fn capture_mode(mode: hipStreamCaptureMode) -> crate::Result<hipStreamCaptureMode> {
    require(mode.0 <= hipStreamCaptureMode::hipStreamCaptureModeRelaxed.0).map(|()| mode)
}

pub(super) unsafe extern "C" fn hipThreadExchangeStreamCaptureMode(
    mode: *mut hipStreamCaptureMode,
) -> hipError_t {
    call(|| {
        // SAFETY: the caller passes null or a mode.
        let mode = unsafe { mode.as_mut() }.ok_or(hipError_t::hipErrorInvalidValue)?;
        *mode = capture_rules::THREAD_MODE.replace(capture_mode(*mode)?);
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipStreamBeginCapture(
    stream: hipStream_t,
    mode: hipStreamCaptureMode,
) -> hipError_t {
    call(|| {
        let (mode, stream) = (capture_mode(mode)?, stream::resolve(stream)?);
        // The id is also the handle that the graph will have.
        stream.capture.begin(handles::reserve(), mode)
    })
}

pub(super) unsafe extern "C" fn hipStreamEndCapture(
    stream: hipStream_t,
    graph: *mut hipGraph_t,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe {
        store(graph, || Ok(ptr::null_mut()))?;
        store(graph, || {
            let (id, graph) = stream::resolve(stream)?.capture.end()?;
            Ok(GRAPHS.insert_reserved(id, Arc::new(graph)))
        })
    })
}

pub(super) unsafe extern "C" fn hipStreamIsCapturing(
    stream: hipStream_t,
    status: *mut hipStreamCaptureStatus,
) -> hipError_t {
    use ptr::null_mut as none;
    // SAFETY: the contract is the same, with the other results left out.
    unsafe { hipStreamGetCaptureInfo_v2(stream, status, none(), none(), none(), none()) }
}

pub(super) unsafe extern "C" fn hipStreamGetCaptureInfo_v2(
    stream: hipStream_t,
    status: *mut hipStreamCaptureStatus,
    id: *mut c_ulonglong,
    graph: *mut hipGraph_t,
    dependencies: *mut *mut hipGraphNode_t,
    dependency_count: *mut usize,
) -> hipError_t {
    let inspect = || {
        let stream = stream::resolve(stream)?;
        if stream.queue.role == Role::Null && capture_rules::null_stream_is_blocked() {
            return Err(hipError_t::hipErrorStreamCaptureImplicit);
        }
        let Some(capture) = stream.capture.get() else {
            return Ok(hipStreamCaptureStatus::hipStreamCaptureStatusNone);
        };
        // SAFETY: the caller passes null or a place for each result.
        let active = capture.with_ends(&stream.capture, |nodes| unsafe {
            offer(id, capture.id as c_ulonglong);
            offer(graph, ptr::without_provenance_mut(capture.id));
            offer(dependencies, nodes.as_ptr().cast_mut().cast());
            offer(dependency_count, nodes.len());
            hipStreamCaptureStatus::hipStreamCaptureStatusActive
        });
        Ok(active.unwrap_or(hipStreamCaptureStatus::hipStreamCaptureStatusInvalidated))
    };
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(status, inspect) })
}

pub(super) unsafe extern "C" fn hipGraphGetNodes(
    graph: hipGraph_t,
    places: *mut hipGraphNode_t,
    count: *mut usize,
) -> hipError_t {
    call(|| {
        require(!count.is_null())?;
        let mut open = Capture::all_open().into_iter();
        let nodes = match open.find(|capture| capture.id == graph.addr()) {
            Some(capture) => capture.nodes(),
            None => GRAPHS.get(graph)?.nodes().to_vec(),
        };
        // SAFETY: the caller passes a count, and null or that many places.
        unsafe {
            if places.is_null() {
                count.write(nodes.len());
                return Ok(());
            }
            for index in 0..*count {
                let number = nodes.get(index).map_or(0, |node| node.0);
                places.add(index).write(ptr::without_provenance_mut(number));
            }
            *count = nodes.len().min(*count);
        }
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hipGraphNodeGetType(
    node: hipGraphNode_t,
    kind: *mut hipGraphNodeType,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(kind, || Node(node.addr()).kind()) })
}

pub(super) unsafe extern "C" fn hipGraphInstantiate(
    executable: *mut hipGraphExec_t,
    graph: hipGraph_t,
    _failed_node: *mut hipGraphNode_t,
    _log: *mut c_char,
    _log_bytes: usize,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe {
        store(executable, || {
            Ok(EXECUTABLES.insert(Arc::new(Executable::new(&GRAPHS.get(graph)?))))
        })
    })
}

/// An executable graph is already where it runs.
#[cfg(hip_at_least = "5.3")]
pub(super) unsafe extern "C" fn hipGraphUpload(
    executable: hipGraphExec_t,
    stream: hipStream_t,
) -> hipError_t {
    call(|| {
        EXECUTABLES.get(executable)?;
        stream::resolve(stream).map(drop)
    })
}

pub(super) unsafe extern "C" fn hipGraphLaunch(
    executable: hipGraphExec_t,
    stream: hipStream_t,
) -> hipError_t {
    call(|| stream::resolve(stream)?.submit(EXECUTABLES.get(executable)?.replay()))
}

pub(super) unsafe extern "C" fn hipGraphExecKernelNodeSetParams(
    executable: hipGraphExec_t,
    node: hipGraphNode_t,
    parameters: *mut hipKernelNodeParams,
) -> hipError_t {
    call(|| {
        let executable = EXECUTABLES.get(executable)?;
        let sizes = |size: dim3| [size.x, size.y, size.z];
        // SAFETY: the caller passes null or parameters, with a pointer to each of the kernel's arguments.
        let launch = unsafe {
            let new = parameters
                .as_ref()
                .ok_or(hipError_t::hipErrorInvalidValue)?;
            require(!new.func.is_null())?;
            let (grid, block) = (sizes(new.gridDim), sizes(new.blockDim));
            require_or(launch::is_valid_shape(grid, block), launch::BAD_NODE_SHAPE)?;
            module::prepare(
                new.func.cast(),
                grid,
                block,
                new.sharedMemBytes,
                new.kernelParams,
                new.extra,
            )
        }?;
        executable.replace_launch(Node(node.addr()), launch)
    })
}

pub(super) unsafe extern "C" fn hipGraphExecDestroy(executable: hipGraphExec_t) -> hipError_t {
    call(|| EXECUTABLES.remove(executable).map(drop))
}

pub(super) unsafe extern "C" fn hipGraphDestroy(graph: hipGraph_t) -> hipError_t {
    call(|| {
        require(!graph.is_null())?;
        let removed = GRAPHS.remove(graph).map(drop);
        removed.or(Err(hipError_t::hipErrorIllegalState))
    })
}
