use std::ptr::{self, null_mut};

use hip_safe::rtc::Compiler;
use hip_safe::{Buffer, Module, Stream};
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::capturing::{LOCAL, position};
use crate::support::{Result, answers, hold, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    an_update_changes_one_node_of_one_executable,
    an_update_changes_the_shape,
    a_pending_replay_keeps_its_arguments,
    updates_are_checked,
];

/// A graph of two launches, in which each thread adds to a cell: first 1, then 10.
struct Recording {
    graph: hipGraph_t,
    nodes: [hipGraphNode_t; 2],
    function: hipFunction_t,
    stream: hipStream_t,
    cell: Buffer<i32>,
    _module: Module,
}

impl Recording {
    fn new(stream: &Stream) -> Result<Self> {
        let source = r#"
            extern "C" __global__ void add(int* cell, int amount) { atomicAdd(cell, amount); }
        "#;
        let module = stream.device().load(&Compiler::new(source).compile()?)?;
        let function = made!(hipModuleGetFunction(module.as_raw(), c"add".as_ptr()));
        let cell: Buffer<i32> = stream.zeros(1)?;
        stream.synchronize()?;
        let (stream, mut graph) = (stream.as_raw(), null_mut());
        answers!(hipStreamBeginCapture(stream, LOCAL), hipSuccess);
        assert_eq!(position(stream).1, []);
        let nodes = [1, 10].map(|mut amount: i32| {
            let mut cell = cell.as_ptr();
            let mut values = [(&raw mut cell).cast(), (&raw mut amount).cast()];
            answers!(
                hipModuleLaunchKernel(
                    function,
                    1,
                    1,
                    1,
                    1,
                    1,
                    1,
                    0,
                    stream,
                    values.as_mut_ptr(),
                    null_mut()
                ),
                hipSuccess
            );
            let nodes = position(stream).1;
            assert_eq!(nodes.len(), 1);
            nodes[0]
        });
        answers!(hipStreamEndCapture(stream, &mut graph), hipSuccess);
        Ok(Self {
            graph,
            nodes,
            function,
            stream,
            cell,
            _module: module,
        })
    }

    fn instantiate(&self) -> hipGraphExec_t {
        made!(hipGraphInstantiate(self.graph, null_mut(), null_mut(), 0))
    }

    /// # Safety
    /// `executable` and `node` are live.
    unsafe fn update(
        &self,
        executable: hipGraphExec_t,
        node: hipGraphNode_t,
        [blocks, threads, shared_bytes]: [u32; 3],
        mut amount: i32,
    ) -> hipError_t {
        let mut cell = self.cell.as_ptr();
        let mut values = [(&raw mut cell).cast(), (&raw mut amount).cast()];
        let parameters = hipKernelNodeParams {
            func: self.function.cast(),
            gridDim: dim3 {
                x: blocks,
                y: 1,
                z: 1,
            },
            blockDim: dim3 {
                x: threads,
                y: 1,
                z: 1,
            },
            sharedMemBytes: shared_bytes,
            kernelParams: values.as_mut_ptr(),
            extra: null_mut(),
        };
        unsafe { hipGraphExecKernelNodeSetParams(executable, node, &parameters) }
    }

    /// Replays and destroys an executable, and returns what that and any pending work added.
    fn finish(&self, executable: hipGraphExec_t) -> Result<i32> {
        answers!(hipGraphLaunch(executable, self.stream), hipSuccess);
        let sum = self.cell.to_vec()?[0];
        answers!(
            hipMemsetAsync(self.cell.as_ptr() as _, 0, 4, self.stream),
            hipSuccess
        );
        answers!(hipGraphExecDestroy(executable), hipSuccess);
        Ok(sum)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _ = unsafe { hipGraphDestroy(self.graph) };
    }
}

fn an_update_changes_one_node_of_one_executable(stream: &Stream) -> TestResult {
    let recording = Recording::new(stream)?;
    let (earlier, changed) = (recording.instantiate(), recording.instantiate());
    answers!(
        recording.update(changed, recording.nodes[1], [1, 1, 0], 500),
        hipSuccess
    );
    assert_eq!(recording.finish(changed)?, 501);
    assert_eq!(recording.finish(earlier)?, 11);
    assert_eq!(recording.finish(recording.instantiate())?, 11);
    Ok(())
}

fn an_update_changes_the_shape(stream: &Stream) -> TestResult {
    let recording = Recording::new(stream)?;
    let executable = recording.instantiate();
    answers!(
        recording.update(executable, recording.nodes[0], [3, 5, 64], 100),
        hipSuccess
    );
    assert_eq!(recording.finish(executable)?, 1510);
    Ok(())
}

fn a_pending_replay_keeps_its_arguments(stream: &Stream) -> TestResult {
    let recording = Recording::new(stream)?;
    let executable = recording.instantiate();
    let gate = hold(stream.as_raw());
    answers!(hipGraphLaunch(executable, stream.as_raw()), hipSuccess);
    answers!(
        recording.update(executable, recording.nodes[1], [1, 1, 0], 500),
        hipSuccess
    );
    drop(gate);
    assert_eq!(recording.finish(executable)?, 11 + 501);
    Ok(())
}

fn updates_are_checked(stream: &Stream) -> TestResult {
    let (recording, other) = (Recording::new(stream)?, Recording::new(stream)?);
    let (executable, node) = (recording.instantiate(), recording.nodes[0]);
    for foreign in [null_mut(), other.nodes[0]] {
        answers!(
            recording.update(executable, foreign, [1, 1, 0], 500),
            hipErrorInvalidValue
        );
    }
    answers!(
        hipGraphExecKernelNodeSetParams(executable, node, ptr::null()),
        hipErrorInvalidValue
    );
    answers!(
        recording.update(executable, node, [1, 2048, 0], 500),
        hipErrorInvalidValue | hipErrorInvalidConfiguration
    );
    assert_eq!(recording.finish(executable)?, 11);
    Ok(())
}
