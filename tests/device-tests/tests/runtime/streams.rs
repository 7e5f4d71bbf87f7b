use std::ptr::null_mut;

use hip_safe::{Backend, Stream};
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::support::{Adder, answers, hold, made};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    flags_are_checked,
    priorities_are_clamped_and_remembered,
    a_busy_stream_is_not_ready,
    a_stream_waits_for_an_event,
    the_null_stream_waits_for_blocking_streams,
    a_host_function_runs_once,
    an_unrecorded_event_is_complete_but_has_no_time,
    only_timed_events_have_a_time,
];

fn flags_are_checked(_: &Stream) -> TestResult {
    let stream = made!(hipStreamCreateWithFlags(hipStreamNonBlocking));
    answers!(hipStreamDestroy(stream), hipSuccess);
    answers!(
        hipStreamCreateWithFlags(&mut null_mut(), 99),
        hipErrorInvalidValue
    );
    Ok(())
}

fn priorities_are_clamped_and_remembered(stream: &Stream) -> TestResult {
    let (mut least, mut greatest) = (99, 99);
    answers!(
        hipDeviceGetStreamPriorityRange(&mut least, &mut greatest),
        hipSuccess
    );
    if hip_safe::backend()? == Backend::Cuda {
        assert!(least == 0 && greatest < 0, "{least} to {greatest}");
    } else {
        assert_eq!((least, greatest), (1, -1));
    }
    answers!(
        hipDeviceGetStreamPriorityRange(null_mut(), null_mut()),
        hipSuccess
    );
    let priority = |stream| {
        let mut priority = 99;
        answers!(hipStreamGetPriority(stream, &mut priority), hipSuccess);
        priority
    };
    assert_eq!([null_mut(), stream.as_raw()].map(priority), [0, 0]);
    let adder = Adder::new(stream)?;
    for (asked, given) in [(-100, greatest), (-1, -1), (0, 0), (100, least)] {
        let stream = made!(hipStreamCreateWithPriority(hipStreamNonBlocking, asked));
        assert_eq!(priority(stream), given);
        adder.launch(stream);
        answers!(hipStreamSynchronize(stream), hipSuccess);
        answers!(hipStreamDestroy(stream), hipSuccess);
    }
    assert_eq!(adder.value()?, 28);
    answers!(
        hipStreamCreateWithPriority(&mut null_mut(), 99, 0),
        hipErrorInvalidValue
    );
    Ok(())
}

fn a_busy_stream_is_not_ready(stream: &Stream) -> TestResult {
    let (adder, stream) = (Adder::new(stream)?, stream.as_raw());
    let gate = hold(stream);
    adder.launch(stream);
    answers!(hipStreamQuery(stream), hipErrorNotReady);
    drop(gate);
    answers!(hipStreamSynchronize(stream), hipSuccess);
    answers!(hipStreamQuery(stream), hipSuccess);
    assert_eq!(adder.value()?, 7);
    Ok(())
}

fn a_stream_waits_for_an_event(stream: &Stream) -> TestResult {
    let (adder, other) = (Adder::new(stream)?, stream.device().stream()?);
    let event = made!(hipEventCreate());
    let gate = hold(other.as_raw());
    adder.launch(other.as_raw());
    answers!(hipEventRecord(event, other.as_raw()), hipSuccess);
    answers!(hipStreamWaitEvent(stream.as_raw(), event, 0), hipSuccess);
    adder.launch(stream.as_raw());
    answers!(hipEventQuery(event), hipErrorNotReady);
    answers!(hipStreamQuery(stream.as_raw()), hipErrorNotReady);
    drop(gate);
    assert_eq!(adder.value()?, 14);
    answers!(hipEventDestroy(event), hipSuccess);
    Ok(())
}

fn the_null_stream_waits_for_blocking_streams(stream: &Stream) -> TestResult {
    let (adder, blocking) = (Adder::new(stream)?, made!(hipStreamCreate()));
    let gate = hold(blocking);
    adder.launch(blocking);
    adder.launch(null_mut());
    answers!(hipStreamQuery(null_mut()), hipErrorNotReady);
    drop(gate);
    answers!(hipStreamSynchronize(null_mut()), hipSuccess);
    assert_eq!(adder.value()?, 14);
    answers!(hipStreamDestroy(blocking), hipSuccess);
    Ok(())
}

fn a_host_function_runs_once(stream: &Stream) -> TestResult {
    let mut runs = 0_u32;
    let data = (&raw mut runs).cast();
    #[cfg(hip_at_least = "5.3")]
    {
        unsafe extern "C" fn count(runs: *mut std::ffi::c_void) {
            unsafe { *runs.cast::<u32>() += 1 };
        }
        answers!(
            hipLaunchHostFunc(stream.as_raw(), Some(count), data),
            hipSuccess
        );
    }
    #[cfg(not(hip_at_least = "5.3"))]
    {
        unsafe extern "C" fn count(_: hipStream_t, _: hipError_t, runs: *mut std::ffi::c_void) {
            unsafe { *runs.cast::<u32>() += 1 };
        }
        answers!(
            hipStreamAddCallback(stream.as_raw(), Some(count), data, 0),
            hipSuccess
        );
    }
    answers!(hipStreamSynchronize(stream.as_raw()), hipSuccess);
    assert_eq!(runs, 1);
    Ok(())
}

fn an_unrecorded_event_is_complete_but_has_no_time(_: &Stream) -> TestResult {
    let event = made!(hipEventCreate());
    answers!(hipEventQuery(event), hipSuccess);
    answers!(
        hipEventElapsedTime(&mut 0.0, event, event),
        hipErrorInvalidHandle
    );
    answers!(hipEventDestroy(event), hipSuccess);
    Ok(())
}

fn only_timed_events_have_a_time(stream: &Stream) -> TestResult {
    let adder = Adder::new(stream)?;
    let events = [0, 0, hipEventDisableTiming].map(|flags| made!(hipEventCreateWithFlags(flags)));
    for event in events {
        adder.launch(stream.as_raw());
        answers!(hipEventRecord(event, stream.as_raw()), hipSuccess);
    }
    let [start, end, untimed] = events;
    answers!(hipEventSynchronize(untimed), hipSuccess);
    assert!(made!(hipEventElapsedTime(start, end)) >= 0.0);
    answers!(
        hipEventElapsedTime(&mut 0.0, start, untimed),
        hipErrorInvalidHandle
    );
    for event in events {
        answers!(hipEventDestroy(event), hipSuccess);
    }
    Ok(())
}
