//! Which calls from outside a capture spoil it.

use std::ptr::null_mut;
use std::thread;

use hip_safe::{Backend, Stream};
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::capturing::{GLOBAL, LOCAL, RELAXED, Track};
use crate::support::{Adder, answers, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    a_device_wait_on_any_thread_spoils_every_capture,
    blocking_calls_spoil_a_blocking_streams_capture,
    asking_about_a_captured_event_spoils_the_capture,
    allocating_spares_relaxed_captures_and_other_threads_local_ones,
    allocating_on_any_thread_spoils_a_global_capture,
];

pub const NOT_ON_CUDA: &[Case] = cases![
    blocking_calls_spoil_a_non_blocking_streams_capture,
    asking_about_an_older_event_spoils_the_capture_before_hip_7,
    no_stream_can_wait_for_an_older_event,
];

const ABOUT_AN_EVENT: [fn(&Track) -> hipError_t; 2] = [
    |track| unsafe { hipEventQuery(track.event) },
    |track| unsafe { hipEventSynchronize(track.event) },
];

fn on_another_thread(work: impl FnOnce() + Send) {
    thread::scope(|scope| scope.spawn(work).join()).unwrap();
}

fn allocate_and_free() {
    let pointer = made!(hipMalloc(1024));
    answers!(hipFree(pointer), hipSuccess);
}

fn a_device_wait_on_any_thread_spoils_every_capture(_: &Stream) -> TestResult {
    let tracks = [Track::new(), Track::new()];
    tracks[0].begin(LOCAL);
    tracks[1].begin(RELAXED);
    on_another_thread(|| answers!(hipDeviceSynchronize(), hipErrorStreamCaptureUnsupported));
    tracks.iter().for_each(Track::end_spoiled);
    drop(tracks);
    answers!(hipDeviceSynchronize(), hipSuccess);
    Ok(())
}

fn blocking_calls_spoil_a_capture(stream: &Stream, flags: u32) -> TestResult {
    let adder = Adder::new(stream)?;
    let calls: [fn(*mut i32) -> hipError_t; 2] = [
        |cell| unsafe { hipMemset(cell.cast(), 1, 4) },
        |cell| unsafe {
            let kind = hipMemcpyKind::hipMemcpyHostToDevice;
            hipMemcpy(cell.cast(), [1_i32].as_ptr().cast(), 4, kind)
        },
    ];
    for call in calls {
        let (track, cell) = (Track::with_flags(flags), adder.cell.as_ptr() as usize);
        track.begin(RELAXED);
        on_another_thread(|| {
            assert_eq!(call(cell as _), hipError_t::hipErrorStreamCaptureImplicit);
        });
        track.end_spoiled();
    }
    assert_eq!(adder.value()?, 0);
    Ok(())
}

fn blocking_calls_spoil_a_blocking_streams_capture(stream: &Stream) -> TestResult {
    blocking_calls_spoil_a_capture(stream, hipStreamDefault)
}

fn blocking_calls_spoil_a_non_blocking_streams_capture(stream: &Stream) -> TestResult {
    blocking_calls_spoil_a_capture(stream, hipStreamNonBlocking)
}

fn asking_about_a_captured_event_spoils_the_capture(_: &Stream) -> TestResult {
    for ask in ABOUT_AN_EVENT {
        let track = Track::new();
        track.begin(RELAXED);
        track.record();
        assert_eq!(ask(&track), hipError_t::hipErrorCapturedEvent);
        track.end_spoiled();
    }
    Ok(())
}

fn asking_about_an_older_event_spoils_the_capture_before_hip_7(_: &Stream) -> TestResult {
    // The CPU device has the fault whichever headers it was built with.
    let version: i32 = made!(hipRuntimeGetVersion());
    let has_fault = hip_safe::backend()? == Backend::Cpu || version < 70_000_000;
    for ask in ABOUT_AN_EVENT {
        let track = Track::new();
        track.record();
        answers!(hipStreamSynchronize(track.stream), hipSuccess);
        track.begin(RELAXED);
        if has_fault {
            assert_eq!(ask(&track), hipError_t::hipErrorCapturedEvent);
            track.end_spoiled();
        } else {
            assert_eq!(ask(&track), hipError_t::hipSuccess);
            track.end();
        }
    }
    Ok(())
}

fn no_stream_can_wait_for_an_older_event(stream: &Stream) -> TestResult {
    let (adder, track, other) = (Adder::new(stream)?, Track::new(), Track::new());
    track.record();
    track.begin(RELAXED);
    for waiter in [other.stream, track.stream] {
        answers!(
            hipStreamWaitEvent(waiter, track.event, 0),
            hipErrorStreamCaptureIsolation
        );
    }
    adder.launch(track.stream);
    track.end().run();
    assert_eq!(adder.value()?, 7);
    answers!(hipStreamWaitEvent(other.stream, track.event, 0), hipSuccess);
    Ok(())
}

fn allocating_spares_relaxed_captures_and_other_threads_local_ones(stream: &Stream) -> TestResult {
    let (adder, track) = (Adder::new(stream)?, Track::new());
    for mode in [LOCAL, RELAXED] {
        track.begin(mode);
        on_another_thread(allocate_and_free);
        if mode == RELAXED {
            allocate_and_free();
        }
        adder.launch(track.stream);
        track.end().run();
    }
    assert_eq!(adder.value()?, 14);
    Ok(())
}

fn allocating_on_any_thread_spoils_a_global_capture(_: &Stream) -> TestResult {
    let track = Track::new();
    track.begin(GLOBAL);
    on_another_thread(|| {
        answers!(
            hipMalloc(&mut null_mut(), 1024),
            hipErrorStreamCaptureUnsupported
        );
    });
    track.end_spoiled();
    Ok(())
}
