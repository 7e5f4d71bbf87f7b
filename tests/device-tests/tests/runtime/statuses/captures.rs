use std::ptr::null_mut as null;
use std::thread;

use hip_sys::*;

use super::bench::{Bench, out};
use super::streams::{LEGACY, ignore};
use super::{ILLEGAL_STATE, INVALID_VALUE, SUCCESS};
use crate::capturing::{GLOBAL, LOCAL, RELAXED, Track};
use crate::support::answers;

named! { hipError_t:
    UNSUPPORTED = hipErrorStreamCaptureUnsupported,
    IMPLICIT = hipErrorStreamCaptureImplicit,
    SPOILED = hipErrorStreamCaptureInvalidated,
    WRONG_THREAD = hipErrorStreamCaptureWrongThread,
    UNMATCHED = hipErrorStreamCaptureUnmatched,
    UNJOINED = hipErrorStreamCaptureUnjoined,
    CAPTURED_EVENT = hipErrorCapturedEvent,
}

rows! { it;
    begin_on_null: hipStreamBeginCapture(null(), GLOBAL) => UNSUPPORTED;
    begin_on_legacy: hipStreamBeginCapture(LEGACY, GLOBAL) => UNSUPPORTED;
    begin_in_unknown_mode: hipStreamBeginCapture(it.stream, hipStreamCaptureMode(99)) => INVALID_VALUE;
    begin_twice: during(|main| hipStreamBeginCapture(main.stream, GLOBAL)) => ILLEGAL_STATE;
    begin_on_a_fork: forked(it, |_, side| hipStreamBeginCapture(side.stream, GLOBAL)) => ILLEGAL_STATE;
    end_on_null: end(null()) => ILLEGAL_STATE;
    end_to_nowhere [LaterChecks]: during(|main| hipStreamEndCapture(main.stream, null())) => INVALID_VALUE;
    end_unbegun: end(it.stream) => ILLEGAL_STATE;
    end_unbegun_per_thread: end(hipStreamPerThread) => ILLEGAL_STATE;
    end_on_a_fork: forked(it, |_, side| end(side.stream)) => UNMATCHED;
    end_unjoined: forked(it, |main, side| (hipMemsetAsync(it.device, 0, 8, side.stream), end(main.stream)).1) => UNJOINED;
    end_global_elsewhere: end_on_another_thread(GLOBAL) => WRONG_THREAD;
    end_local_elsewhere: end_on_another_thread(LOCAL) => WRONG_THREAD;
    end_relaxed_elsewhere: end_on_another_thread(RELAXED) => SUCCESS;
    status_to_nowhere: hipStreamIsCapturing(it.stream, null()) => INVALID_VALUE;
    status_of_null: during(|_| hipStreamIsCapturing(null(), out!())) => IMPLICIT;
    details_to_nowhere: hipStreamGetCaptureInfo_v2(it.stream, null(), null(), null(), null(), null()) => INVALID_VALUE;
    details_of_null: during(|_| hipStreamGetCaptureInfo_v2(null(), out!(), null(), null(), null(), null())) => IMPLICIT;
    details_of_legacy: during(|_| hipStreamGetCaptureInfo_v2(LEGACY, out!(), null(), null(), null(), null())) => IMPLICIT;
    host_function_null: during(|main| hipLaunchHostFunc(main.stream, None, null())) => INVALID_VALUE;

    device_wait: spoiling(|_| hipDeviceSynchronize()) => UNSUPPORTED;
    stream_wait: spoiling(|main| hipStreamSynchronize(main.stream)) => UNSUPPORTED;
    stream_query: spoiling(|main| hipStreamQuery(main.stream)) => UNSUPPORTED;
    wait_for_another_stream: spoiling(|_| hipStreamSynchronize(it.stream)) => UNSUPPORTED;
    event_wait: spoiling(|main| hipEventSynchronize(recorded(main))) => CAPTURED_EVENT;
    event_query: spoiling(|main| hipEventQuery(recorded(main))) => CAPTURED_EVENT;
    wait_for_an_outside_event: spoiling(|_| hipEventSynchronize(it.event)) => UNSUPPORTED;
    query_an_outside_event: spoiling(|_| hipEventQuery(it.event)) => UNSUPPORTED;
    callback: spoiling(|main| hipStreamAddCallback(main.stream, Some(ignore), null(), 0)) => UNSUPPORTED;
    allocate: spoiling(|_| hipMalloc(out!(), 8)) => UNSUPPORTED;
    allocate_pinned: spoiling(|_| hipHostMalloc(out!(), 8, 0)) => UNSUPPORTED;
    copy: spoiling(|_| hipMemcpy(it.device, it.pinned, 8, hipMemcpyKind::hipMemcpyDefault)) => IMPLICIT;
    upload: spoiling(|_| hipMemcpyHtoD(it.device, it.pinned, 8)) => IMPLICIT;
    download: spoiling(|_| hipMemcpyDtoH(it.pinned, it.device, 8)) => IMPLICIT;
    inner_copy: spoiling(|_| hipMemcpyDtoD(it.device, it.other_device, 8)) => IMPLICIT;
    fill: spoiling(|_| hipMemset(it.device, 0, 8)) => IMPLICIT;
    work_after_spoiling: during(|main| (hipStreamQuery(main.stream), hipMemsetAsync(it.device, 0, 8, main.stream)).1) => SPOILED;
}

/// Makes a call while a blocking stream captures in the global mode.
fn during(call: impl FnOnce(&Track) -> hipError_t) -> hipError_t {
    let main = Track::with_flags(hipStreamDefault);
    main.begin(GLOBAL);
    let status = call(&main);
    let _ = end(main.stream);
    status
}

/// As [`during`], for a call that the capture must not survive.
fn spoiling(call: impl FnOnce(&Track) -> hipError_t) -> hipError_t {
    during(|main| {
        let status = call(main);
        main.end_spoiled();
        status
    })
}

/// As [`during`], with a second stream that branches off before a fill on the first.
fn forked(it: &Bench, call: impl FnOnce(&Track, &Track) -> hipError_t) -> hipError_t {
    let side = Track::new();
    during(|main| {
        side.follow(main);
        answers!(
            hipMemsetAsync(it.other_device, 0, 8, main.stream),
            hipSuccess
        );
        call(main, &side)
    })
}

fn recorded(track: &Track) -> hipEvent_t {
    track.record();
    track.event
}

fn end(stream: hipStream_t) -> hipError_t {
    let mut graph = null();
    let status = unsafe { hipStreamEndCapture(stream, &mut graph) };
    if status == SUCCESS {
        answers!(hipGraphDestroy(graph), hipSuccess);
    }
    status
}

fn end_on_another_thread(mode: hipStreamCaptureMode) -> hipError_t {
    let main = Track::new();
    main.begin(mode);
    let stream = main.stream as usize;
    let status = thread::spawn(move || end(stream as _)).join().unwrap();
    // If the capture is still open, it has to end on this thread.
    let _ = end(main.stream);
    status
}
