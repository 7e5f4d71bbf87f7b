use std::ptr::null_mut;

use hip_safe::Stream;
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::support::{Adder, answers, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    a_graph_replays_its_launches,
    forbidden_calls_spoil_a_capture
];

const MODE: hipStreamCaptureMode = hipStreamCaptureMode::hipStreamCaptureModeThreadLocal;

fn a_graph_replays_its_launches(stream: &Stream) -> TestResult {
    let (adder, stream) = (Adder::new(stream)?, stream.as_raw());
    adder.launch(stream);
    let mut graph = null_mut();
    answers!(hipStreamBeginCapture(stream, MODE), hipSuccess);
    adder.launch(stream);
    answers!(hipStreamEndCapture(stream, &mut graph), hipSuccess);
    let executable = made!(hipGraphInstantiate(graph, null_mut(), null_mut(), 0));
    answers!(hipGraphLaunch(executable, stream), hipSuccess);
    answers!(hipGraphLaunch(executable, stream), hipSuccess);
    assert_eq!(adder.value()?, 21);
    answers!(hipGraphExecDestroy(executable), hipSuccess);
    answers!(hipGraphDestroy(graph), hipSuccess);
    Ok(())
}

fn forbidden_calls_spoil_a_capture(_: &Stream) -> TestResult {
    let stream = made!(hipStreamCreateWithFlags(hipStreamNonBlocking));
    answers!(hipStreamBeginCapture(stream, MODE), hipSuccess);
    answers!(
        hipStreamSynchronize(stream),
        hipErrorStreamCaptureUnsupported
    );
    answers!(
        hipMalloc(&mut null_mut(), 1024),
        hipErrorStreamCaptureUnsupported
    );
    answers!(
        hipStreamEndCapture(stream, &mut null_mut()),
        hipErrorStreamCaptureInvalidated
    );
    answers!(hipStreamDestroy(stream), hipSuccess);
    let pointer = made!(hipMalloc(1024));
    answers!(hipFree(pointer), hipSuccess);
    Ok(())
}
