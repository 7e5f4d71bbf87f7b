use std::ptr::null_mut;

use hip_safe::Stream;
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::capturing::{ACTIVE, LOCAL, NONE, Track, position, status};
use crate::support::{Adder, answers, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    a_graph_replays_its_launches,
    forbidden_calls_spoil_a_capture,
    a_relaxed_thread_may_allocate_in_a_capture,
    a_stream_tells_whether_it_captures,
    each_replay_copies_pinned_memory_anew,
];

fn a_graph_replays_its_launches(stream: &Stream) -> TestResult {
    let (adder, stream) = (Adder::new(stream)?, stream.as_raw());
    adder.launch(stream);
    let mut graph = null_mut();
    answers!(hipStreamBeginCapture(stream, LOCAL), hipSuccess);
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
    answers!(hipStreamBeginCapture(stream, LOCAL), hipSuccess);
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

fn a_relaxed_thread_may_allocate_in_a_capture(_: &Stream) -> TestResult {
    const RELAXED: hipStreamCaptureMode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
    let (track, mut mode) = (Track::new(), RELAXED);
    answers!(hipThreadExchangeStreamCaptureMode(&mut mode), hipSuccess);
    assert_eq!(mode, hipStreamCaptureMode::hipStreamCaptureModeGlobal);
    track.begin(LOCAL);
    let pointer = made!(hipMalloc(1024));
    track.end();
    answers!(hipThreadExchangeStreamCaptureMode(&mut mode), hipSuccess);
    assert_eq!(mode, RELAXED);
    answers!(hipFree(pointer), hipSuccess);
    Ok(())
}

fn a_stream_tells_whether_it_captures(_: &Stream) -> TestResult {
    let track = Track::new();
    assert_eq!(status(track.stream), NONE);
    track.begin(LOCAL);
    assert_eq!([track.stream, null_mut()].map(status), [ACTIVE, NONE]);
    let (first, _) = position(track.stream);
    track.end();
    assert_eq!(status(track.stream), NONE);

    track.begin(LOCAL);
    assert_ne!(position(track.stream).0, first);
    answers!(
        hipStreamSynchronize(track.stream),
        hipErrorStreamCaptureUnsupported
    );
    track.end_spoiled();
    Ok(())
}

fn each_replay_copies_pinned_memory_anew(stream: &Stream) -> TestResult {
    let (adder, track) = (Adder::new(stream)?, Track::new());
    let (cell, pinned) = (adder.cell.as_ptr() as _, made!(hipHostMalloc(8, 0)));
    let (input, output) = (pinned, pinned.wrapping_byte_add(4));
    unsafe { pinned.cast::<[i32; 2]>().write([1, 2]) };
    track.begin(LOCAL);
    let kind = hipMemcpyKind::hipMemcpyHostToDevice;
    answers!(
        hipMemcpyAsync(cell, input, 4, kind, track.stream),
        hipSuccess
    );
    adder.launch(track.stream);
    let kind = hipMemcpyKind::hipMemcpyDeviceToHost;
    answers!(
        hipMemcpyAsync(output, cell, 4, kind, track.stream),
        hipSuccess
    );
    let replay = track.end();
    assert_eq!(unsafe { output.cast::<i32>().read() }, 2);
    for value in [100, 200] {
        unsafe { input.cast::<i32>().write(value) };
        replay.run();
        assert_eq!(unsafe { output.cast::<i32>().read() }, value + 7);
    }
    drop(replay);
    answers!(hipHostFree(pinned), hipSuccess);
    Ok(())
}
