//! Capture and graphs.

use std::ffi::c_char;
use std::ptr;

use hip_sys::{
    hipError_t, hipGraph_t, hipGraphExec_t, hipGraphNode_t, hipStream_t, hipStreamCaptureMode,
};

use super::handles::Handles;
use super::status::{call, store};
use super::stream;
use crate::runtime::operation::Operation;

static GRAPHS: Handles<[Operation], hipError_t> = Handles::new(hipError_t::hipErrorInvalidValue);
static EXECUTABLES: Handles<[Operation], hipError_t> =
    Handles::new(hipError_t::hipErrorInvalidValue);

pub(super) unsafe extern "C" fn hipStreamBeginCapture(
    stream: hipStream_t,
    mode: hipStreamCaptureMode,
) -> hipError_t {
    call(|| {
        let is_strict = match mode {
            hipStreamCaptureMode::hipStreamCaptureModeGlobal
            | hipStreamCaptureMode::hipStreamCaptureModeThreadLocal => true,
            hipStreamCaptureMode::hipStreamCaptureModeRelaxed => false,
            _ => return Err(hipError_t::hipErrorInvalidValue),
        };
        stream::resolve(stream)?.begin_capture(is_strict)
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
            Ok(GRAPHS.insert(stream::resolve(stream)?.end_capture()?))
        })
    })
}

pub(super) unsafe extern "C" fn hipGraphInstantiate(
    executable: *mut hipGraphExec_t,
    graph: hipGraph_t,
    _failed_node: *mut hipGraphNode_t,
    _log: *mut c_char,
    _log_bytes: usize,
) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    call(|| unsafe { store(executable, || Ok(EXECUTABLES.insert(GRAPHS.get(graph)?))) })
}

pub(super) unsafe extern "C" fn hipGraphLaunch(
    executable: hipGraphExec_t,
    stream: hipStream_t,
) -> hipError_t {
    call(|| stream::resolve(stream)?.submit(Operation::Graph(EXECUTABLES.get(executable)?)))
}

pub(super) unsafe extern "C" fn hipGraphExecDestroy(executable: hipGraphExec_t) -> hipError_t {
    call(|| EXECUTABLES.remove(executable).map(drop))
}

pub(super) unsafe extern "C" fn hipGraphDestroy(graph: hipGraph_t) -> hipError_t {
    call(|| GRAPHS.remove(graph).map(drop))
}
