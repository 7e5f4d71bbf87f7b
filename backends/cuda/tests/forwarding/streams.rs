use std::ptr::{null, null_mut};

use hip_sys::*;

use crate::fake::Fake;
use crate::handle;

#[test]
fn priorities_pass_both_ways() {
    let (fake, mut stream) = (Fake::install(), null_mut());
    answers!(hipStreamCreate(&mut stream));
    answers!(hipStreamCreateWithPriority(
        &mut stream,
        hipStreamNonBlocking,
        -3
    ));
    answers!(
        hipStreamCreateWithPriority(&mut stream, 2, 0),
        hipErrorInvalidValue
    );
    assert_eq!(
        fake.calls(),
        [
            "StreamCreateWithPriority flags 0 priority 0",
            "StreamCreateWithPriority flags 1 priority -3"
        ]
    );
    let [mut least, mut greatest, mut priority] = [99; 3];
    answers!(hipDeviceGetStreamPriorityRange(&mut least, &mut greatest));
    answers!(hipStreamGetPriority(stream, &mut priority));
    assert_eq!([least, greatest, priority], [0, -5, -7]);
    answers!(
        hipStreamGetPriority(stream, null_mut()),
        hipErrorInvalidValue
    );
}

#[test]
fn the_state_of_a_capture_comes_back() {
    let (_fake, stream, mut status) = (Fake::install(), handle(7), hipStreamCaptureStatus(99));
    answers!(hipStreamIsCapturing(stream, &mut status));
    assert_eq!(
        status,
        hipStreamCaptureStatus::hipStreamCaptureStatusInvalidated
    );
    answers!(
        hipStreamIsCapturing(stream, null_mut()),
        hipErrorInvalidValue
    );

    let (mut id, mut graph, mut nodes, mut count) = (0, null_mut(), null(), 0);
    answers!(hipStreamGetCaptureInfo_v2(
        stream,
        &mut status,
        &mut id,
        &mut graph,
        &mut nodes,
        &mut count
    ));
    assert_eq!(status, hipStreamCaptureStatus::hipStreamCaptureStatusActive);
    assert_eq!((id, graph, count), (20, handle(30), 2));
    // SAFETY: the fake's list is static, and has two entries.
    assert_eq!(unsafe { *nodes.add(1) }, handle(32));
    answers!(
        hipStreamGetCaptureInfo_v2(
            stream,
            null_mut(),
            &mut id,
            &mut graph,
            &mut nodes,
            &mut count
        ),
        hipErrorInvalidValue
    );
}

#[test]
fn a_wait_is_external_only_in_a_capture() {
    // To this driver, every stream but the null one is capturing.
    let fake = Fake::install();
    answers!(
        hipStreamWaitEvent(null_mut(), handle(8), 1),
        hipErrorInvalidHandle
    );
    answers!(hipStreamWaitEvent(handle(16), handle(8), 1));
    assert_eq!(fake.calls(), ["StreamWaitEvent flags 1"]);
}
