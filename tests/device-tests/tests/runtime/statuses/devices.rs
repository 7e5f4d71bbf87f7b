use std::ptr::null_mut as null;

use hip_sys::*;

use super::bench::out;
use super::{INVALID_DEVICE, INVALID_VALUE};

named! { hipError_t: ALREADY_ENABLED = hipErrorPeerAccessAlreadyEnabled }

rows! { it;
    init_with_flags: hipInit(1) => INVALID_VALUE;
    driver_version_to_nowhere: hipDriverGetVersion(null()) => INVALID_VALUE;
    runtime_version_to_nowhere: hipRuntimeGetVersion(null()) => INVALID_VALUE;
    count_to_nowhere: hipGetDeviceCount(null()) => INVALID_VALUE;
    current_to_nowhere: hipGetDevice(null()) => INVALID_VALUE;
    choose_negative: hipSetDevice(-1) => INVALID_DEVICE;
    choose_absent: hipSetDevice(it.device_count) => INVALID_DEVICE;
    properties_to_nowhere: hipGetDeviceProperties(null(), 0) => INVALID_VALUE;
    properties_of_negative: hipGetDeviceProperties(out!(), -1) => INVALID_DEVICE;
    properties_of_absent: hipGetDeviceProperties(out!(), it.device_count) => INVALID_DEVICE;

    address_to_nowhere: hipDeviceGetPCIBusId(null(), 16, 0) => INVALID_VALUE;
    address_without_room: hipDeviceGetPCIBusId([0; 16].as_mut_ptr(), 0, 0) => INVALID_VALUE;
    address_cut_short: hipDeviceGetPCIBusId([0; 16].as_mut_ptr(), 12, 0) => INVALID_VALUE;
    address_of_negative: hipDeviceGetPCIBusId([0; 16].as_mut_ptr(), 16, -1) => INVALID_DEVICE;
    address_of_absent: hipDeviceGetPCIBusId([0; 16].as_mut_ptr(), 16, it.device_count) => INVALID_DEVICE;
    by_address_to_nowhere: hipDeviceGetByPCIBusId(null(), c"0000:00:00.0".as_ptr()) => INVALID_VALUE;
    by_no_address: hipDeviceGetByPCIBusId(out!(), null()) => INVALID_VALUE;
    by_partial_address: hipDeviceGetByPCIBusId(out!(), c"0000:00".as_ptr()) => INVALID_VALUE;
    by_unknown_address: hipDeviceGetByPCIBusId(out!(), c"ffff:ff:1f.7".as_ptr()) => INVALID_VALUE;

    flags_to_nowhere: hipGetDeviceFlags(null()) => INVALID_VALUE;
    flags_spin_and_yield: hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield) => INVALID_VALUE;
    flags_spin_and_block: hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleBlockingSync) => INVALID_VALUE;
    flags_every_schedule: hipSetDeviceFlags(hipDeviceScheduleMask) => INVALID_VALUE;
    flags_unknown: hipSetDeviceFlags(0x100) => INVALID_VALUE;

    peer_answer_to_nowhere: hipDeviceCanAccessPeer(null(), 0, 1) => INVALID_VALUE;
    peer_of_negative: hipDeviceCanAccessPeer(out!(), -1, 0) => INVALID_DEVICE;
    peer_of_absent: hipDeviceCanAccessPeer(out!(), it.device_count, 0) => INVALID_DEVICE;
    peer_negative: hipDeviceCanAccessPeer(out!(), 0, -1) => INVALID_DEVICE;
    peer_absent: hipDeviceCanAccessPeer(out!(), 0, it.device_count) => INVALID_DEVICE;
    enable_negative_peer: hipDeviceEnablePeerAccess(-1, 0) => INVALID_DEVICE;
    enable_absent_peer: hipDeviceEnablePeerAccess(it.device_count, 0) => INVALID_DEVICE;
    enable_own_access: hipDeviceEnablePeerAccess(0, 0) => INVALID_DEVICE;
    enable_peer_with_flags: hipDeviceEnablePeerAccess(0, u32::MAX) => INVALID_VALUE;
    enable_peer_twice [TwoDevices]: [1, 1].map(|peer| hipDeviceEnablePeerAccess(peer, 0))[1] => ALREADY_ENABLED;

    last_error_outlives_a_success: (hipSetDevice(-1), hipSetDevice(0), hipGetLastError()).2 => INVALID_DEVICE;
    last_error_outlives_a_peek: (hipInit(1), hipPeekAtLastError(), hipPeekAtLastError()).2 => INVALID_VALUE;
    last_error_is_the_latest: (hipInit(1), hipSetDevice(-1), hipPeekAtLastError()).2 => INVALID_DEVICE;
}
