use std::ptr::null_mut as null;

use hip_sys::*;

use super::bench::{Bench, out};
use super::{ILLEGAL_STATE, INVALID_VALUE, SUCCESS};
use crate::capturing::LOCAL;
use crate::support::{answers, made};

rows! { it;
    instantiate_to_nowhere: hipGraphInstantiate(null(), it.graph, null(), null(), 0) => INVALID_VALUE;
    instantiate_null: hipGraphInstantiate(out!(), null(), null(), null(), 0) => INVALID_VALUE;
    destroy_null: hipGraphDestroy(null()) => INVALID_VALUE;
    destroy_twice [CheckedHandles]: [empty_graph(it); 2].map(|graph| hipGraphDestroy(graph))[1] => ILLEGAL_STATE;
    destroy_null_executable: hipGraphExecDestroy(null()) => INVALID_VALUE;
    launch_null: hipGraphLaunch(null(), it.stream) => INVALID_VALUE;
    launch_null_per_thread: hipGraphLaunch(null(), hipStreamPerThread) => INVALID_VALUE;
    launch_destroyed [CheckedHandles]: hipGraphLaunch(destroyed_executable(it), it.stream) => INVALID_VALUE;
    upload_null: hipGraphUpload(null(), it.stream) => INVALID_VALUE;
    upload_destroyed [CheckedHandles]: hipGraphUpload(destroyed_executable(it), it.stream) => INVALID_VALUE;
    upload_to_null_stream: hipGraphUpload(it.executable, null()) => SUCCESS;
    nodes_of_null: hipGraphGetNodes(null(), null(), out!()) => INVALID_VALUE;
    node_count_to_nowhere: hipGraphGetNodes(it.graph, out!(), null()) => INVALID_VALUE;
    type_of_null: hipGraphNodeGetType(null(), out!()) => INVALID_VALUE;
    type_to_nowhere: hipGraphNodeGetType(it.fill_node, null()) => INVALID_VALUE;
    type_of_invented [CheckedHandles]: hipGraphNodeGetType(it.pageable.cast(), out!()) => INVALID_VALUE;

    update_null_executable: hipGraphExecKernelNodeSetParams(null(), it.launch_node, &launch(it.idle, 1)) => INVALID_VALUE;
    update_null_node: hipGraphExecKernelNodeSetParams(it.executable, null(), &launch(it.idle, 1)) => INVALID_VALUE;
    update_with_null: hipGraphExecKernelNodeSetParams(it.executable, it.launch_node, null()) => INVALID_VALUE;
    update_with_null_kernel: hipGraphExecKernelNodeSetParams(it.executable, it.launch_node, &launch(null(), 1)) => INVALID_VALUE;
    update_without_arguments: hipGraphExecKernelNodeSetParams(it.executable, it.launch_node, &launch(it.add, 1)) => INVALID_VALUE;
    update_a_fill: hipGraphExecKernelNodeSetParams(it.executable, it.fill_node, &launch(it.idle, 1)) => INVALID_VALUE;
    update_to_empty_block: hipGraphExecKernelNodeSetParams(it.executable, it.launch_node, &launch(it.idle, 0)) => BAD_SHAPE;
    update_to_long_block: hipGraphExecKernelNodeSetParams(it.executable, it.launch_node, &launch(it.idle, 1025)) => BAD_SHAPE;
}

named! { hipError_t: BAD_SHAPE = hipErrorInvalidConfiguration }

fn empty_graph(it: &Bench) -> hipGraph_t {
    let mut graph = null();
    answers!(hipStreamBeginCapture(it.stream, LOCAL), hipSuccess);
    answers!(hipStreamEndCapture(it.stream, &mut graph), hipSuccess);
    graph
}

fn destroyed_executable(it: &Bench) -> hipGraphExec_t {
    let executable = made!(hipGraphInstantiate(it.graph, null(), null(), 0));
    answers!(hipGraphExecDestroy(executable), hipSuccess);
    executable
}

fn launch(kernel: hipFunction_t, threads: u32) -> hipKernelNodeParams {
    let one = dim3 { x: 1, y: 1, z: 1 };
    hipKernelNodeParams {
        func: kernel.cast(),
        gridDim: one,
        blockDim: dim3 { x: threads, ..one },
        ..Default::default()
    }
}
