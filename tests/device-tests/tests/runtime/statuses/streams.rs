use std::ffi::c_void;
use std::ptr::{null_mut as null, without_provenance_mut};

use hip_sys::*;

use super::bench::{on_second_device, out};
use super::{INVALID_HANDLE, INVALID_VALUE, SUCCESS};
use crate::capturing::Track;
use crate::support::{answers, hold, made};

named! { hipError_t: NOT_READY = hipErrorNotReady, DESTROYED = hipErrorContextIsDestroyed }

/// `hipStreamLegacy`, which older headers lack.
pub const LEGACY: hipStream_t = without_provenance_mut(1);

rows! { it;
    create_to_nowhere: hipStreamCreate(null()) => INVALID_VALUE;
    create_with_flags_to_nowhere: hipStreamCreateWithFlags(null(), 0) => INVALID_VALUE;
    create_with_unknown_flags: hipStreamCreateWithFlags(out!(), 2) => INVALID_VALUE;
    create_with_priority_to_nowhere: hipStreamCreateWithPriority(null(), 0, 0) => INVALID_VALUE;
    create_with_priority_and_all_flags: hipStreamCreateWithPriority(out!(), u32::MAX, 0) => INVALID_VALUE;
    destroy_null: hipStreamDestroy(null()) => INVALID_HANDLE;
    destroy_legacy: hipStreamDestroy(LEGACY) => INVALID_HANDLE;
    destroy_per_thread: hipStreamDestroy(hipStreamPerThread) => INVALID_HANDLE;
    priority_to_nowhere: hipStreamGetPriority(it.stream, null()) => INVALID_VALUE;
    priority_of_null_to_nowhere: hipStreamGetPriority(null(), null()) => INVALID_VALUE;
    priority_range_to_nowhere: hipDeviceGetStreamPriorityRange(null(), null()) => SUCCESS;
    query_busy: while_busy(|track| hipStreamQuery(track.stream)) => NOT_READY;
    wait_for_null_event: hipStreamWaitEvent(it.stream, null(), 0) => INVALID_HANDLE;
    external_wait_outside_a_capture [LaterChecks]: hipStreamWaitEvent(it.stream, it.event, 1) => INVALID_HANDLE;
    wait_with_unknown_flags: hipStreamWaitEvent(it.stream, it.event, u32::MAX) => INVALID_VALUE;
    callback_null: hipStreamAddCallback(it.stream, None, null(), 0) => INVALID_VALUE;
    callback_with_flags: hipStreamAddCallback(it.stream, Some(ignore), null(), 10) => INVALID_VALUE;
    host_function_null: hipLaunchHostFunc(it.stream, None, null()) => INVALID_VALUE;

    event_to_nowhere: hipEventCreate(null()) => INVALID_VALUE;
    event_with_flags_to_nowhere: hipEventCreateWithFlags(null(), 0) => INVALID_VALUE;
    event_unknown_flag: hipEventCreateWithFlags(out!(), 0x0800_0000) => INVALID_VALUE;
    event_all_flags: hipEventCreateWithFlags(out!(), 0xc000_0007) => INVALID_VALUE;
    event_two_fences: hipEventCreateWithFlags(out!(), hipEventReleaseToDevice | hipEventReleaseToSystem) => INVALID_VALUE;
    event_shared_and_timed: hipEventCreateWithFlags(out!(), hipEventInterprocess) => INVALID_VALUE;
    event_shared_and_untimed: hipEventDestroy(made!(hipEventCreateWithFlags(hipEventInterprocess | hipEventDisableTiming))) => SUCCESS;
    event_destroy_null: hipEventDestroy(null()) => INVALID_HANDLE;
    event_destroy_twice [CheckedHandles]: [made!(hipEventCreate()); 2].map(|event| hipEventDestroy(event))[1] => DESTROYED;
    event_record_null: hipEventRecord(null(), it.stream) => INVALID_HANDLE;
    event_record_on_another_device [TwoDevices]: hipEventRecord(on_second_device(Track::new).event, it.stream) => INVALID_HANDLE;
    event_query_null: hipEventQuery(null()) => INVALID_HANDLE;
    event_query_pending: while_busy(|track| hipEventQuery(track.event)) => NOT_READY;
    event_synchronize_null: hipEventSynchronize(null()) => INVALID_HANDLE;

    time_to_nowhere: hipEventElapsedTime(null(), it.event, it.event) => INVALID_VALUE;
    time_from_null: hipEventElapsedTime(out!(), null(), it.event) => INVALID_HANDLE;
    time_until_null: hipEventElapsedTime(out!(), it.event, null()) => INVALID_HANDLE;
    time_from_unrecorded: hipEventElapsedTime(out!(), Track::new().event, it.event) => INVALID_HANDLE;
    time_until_unrecorded: hipEventElapsedTime(out!(), it.event, Track::new().event) => INVALID_HANDLE;
    time_from_untimed: hipEventElapsedTime(out!(), reached(hipEventDisableTiming).event, it.event) => INVALID_HANDLE;
    time_until_untimed: hipEventElapsedTime(out!(), it.event, reached(hipEventDisableTiming).event) => INVALID_HANDLE;
    time_until_pending: while_busy(|track| hipEventElapsedTime(out!(), it.event, track.event)) => NOT_READY;
    time_across_devices [TwoDevices]: hipEventElapsedTime(out!(), it.event, on_second_device(|| reached(0)).event) => INVALID_HANDLE;
}

pub unsafe extern "C" fn ignore(_: hipStream_t, _: hipError_t, _: *mut c_void) {}

/// Asks about a stream that is held up before its event.
fn while_busy(ask: impl FnOnce(&Track) -> hipError_t) -> hipError_t {
    let track = Track::new();
    let gate = hold(track.stream);
    track.record();
    let status = ask(&track);
    drop(gate);
    answers!(hipStreamSynchronize(track.stream), hipSuccess);
    status
}

fn reached(event_flags: u32) -> Track {
    let track = Track {
        stream: made!(hipStreamCreate()),
        event: made!(hipEventCreateWithFlags(event_flags)),
    };
    track.record();
    answers!(hipEventSynchronize(track.event), hipSuccess);
    track
}
