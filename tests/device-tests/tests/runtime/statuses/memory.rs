use std::ffi::c_void;
use std::ptr::{null_mut as null, without_provenance_mut};

use hip_sys::*;

use super::bench::{BYTES, Bench, out};
use super::{INVALID_DEVICE, INVALID_VALUE, SUCCESS};
use crate::support::{answers, made};

named! { hipError_t:
    OUT_OF_MEMORY = hipErrorOutOfMemory,
    REGISTERED = hipErrorHostMemoryAlreadyRegistered,
    NOT_REGISTERED = hipErrorHostMemoryNotRegistered,
}

/// Linux maps nothing this low.
const UNMAPPED: *mut c_void = without_provenance_mut(0x1000);

rows! { it;
    allocate_to_nowhere: hipMalloc(null(), 8) => INVALID_VALUE;
    allocate_everything: hipMalloc(out!(), usize::MAX) => OUT_OF_MEMORY;
    allocate_more_than_there_is: hipMalloc(out!(), 1 << 50) => OUT_OF_MEMORY;
    pitched_to_nowhere: hipMallocPitch(null(), out!(), 1, 1) => INVALID_VALUE;
    pitched_pitch_to_nowhere: hipMallocPitch(out!(), null(), 1, 1) => INVALID_VALUE;
    pitched_widest: hipMallocPitch(out!(), out!(), usize::MAX, 1) => INVALID_VALUE;
    pitched_tallest: hipMallocPitch(out!(), out!(), 1, usize::MAX) => OUT_OF_MEMORY;
    pitched_without_width: hipMallocPitch(out!(), out!(), 0, 1) => SUCCESS;
    pitched_widest_without_height: hipMallocPitch(out!(), out!(), usize::MAX, 0) => SUCCESS;
    managed_to_nowhere: hipMallocManaged(null(), 8, hipMemAttachGlobal) => INVALID_VALUE;
    managed_for_host_to_nowhere: hipMallocManaged(null(), 8, hipMemAttachHost) => INVALID_VALUE;
    managed_empty: hipMallocManaged(out!(), 0, hipMemAttachGlobal) => INVALID_VALUE;
    managed_for_host_empty: hipMallocManaged(out!(), 0, hipMemAttachHost) => INVALID_VALUE;
    managed_without_flags: hipMallocManaged(out!(), 8, 0) => INVALID_VALUE;
    managed_both_flags: hipMallocManaged(out!(), 8, hipMemAttachGlobal | hipMemAttachHost) => INVALID_VALUE;
    managed_unknown_flags: hipMallocManaged(out!(), 8, 0x91) => INVALID_VALUE;
    managed_everything: hipMallocManaged(out!(), usize::MAX, hipMemAttachGlobal) => OUT_OF_MEMORY;
    pinned_to_nowhere: hipHostMalloc(null(), 8, 0) => INVALID_VALUE;
    pinned_everything: hipHostMalloc(out!(), usize::MAX, 0) => OUT_OF_MEMORY;
    pinned_more_than_there_is: hipHostMalloc(out!(), 1 << 50, 0) => OUT_OF_MEMORY;
    pinned_all_flags: hipHostMalloc(out!(), 8, u32::MAX) => INVALID_VALUE;
    pinned_coherent_and_not: hipHostMalloc(out!(), 8, hipHostMallocCoherent | hipHostMallocNonCoherent) => INVALID_VALUE;
    pinned_empty: hipHostMalloc(out!(), 0, hipHostMallocMapped) => SUCCESS;
    ordered_to_nowhere: hipMallocAsync(null(), 8, it.stream) => INVALID_VALUE;
    ordered_everything: hipMallocAsync(out!(), usize::MAX, it.stream) => OUT_OF_MEMORY;
    ordered_empty: hipMallocAsync(out!(), 0, it.stream) => SUCCESS;

    free_null: hipFree(null()) => SUCCESS;
    free_pageable: hipFree(it.pageable) => INVALID_VALUE;
    free_twice: [made!(hipMalloc(8)); 2].map(|memory| hipFree(memory))[1] => INVALID_VALUE;
    free_pinned: hipFree(made!(hipHostMalloc(8, 0))) => SUCCESS;
    host_free_null: hipHostFree(null()) => SUCCESS;
    host_free_pageable: hipHostFree(it.pageable) => INVALID_VALUE;
    host_free_twice: [made!(hipHostMalloc(8, 0)); 2].map(|memory| hipHostFree(memory))[1] => INVALID_VALUE;
    host_free_registered: while_registered(it, |host| hipHostFree(host)) => INVALID_VALUE;
    free_host_null: hipFreeHost(null()) => SUCCESS;
    free_host_pageable: hipFreeHost(it.pageable) => INVALID_VALUE;
    free_host_registered: while_registered(it, |host| hipFreeHost(host)) => INVALID_VALUE;
    ordered_free_null: hipFreeAsync(null(), it.stream) => SUCCESS;
    ordered_free_twice [CheckedHandles]: hipFreeAsync(freed_in_order(it), it.stream) => INVALID_VALUE;

    register_null: hipHostRegister(null(), 8, 0) => INVALID_VALUE;
    register_empty: hipHostRegister(it.pageable, 0, 0) => INVALID_VALUE;
    register_unknown_flags: hipHostRegister(it.pageable, 8, 0xf0) => INVALID_VALUE;
    register_all_flags: hipHostRegister(it.pageable, 8, u32::MAX) => INVALID_VALUE;
    register_unmapped [LaterChecks]: hipHostRegister(UNMAPPED, BYTES, 0) => INVALID_VALUE;
    register_twice [LaterChecks]: while_registered(it, |host| hipHostRegister(host, BYTES, 0)) => REGISTERED;
    register_a_part_again [LaterChecks]: while_registered(it, |host| hipHostRegister(host.byte_add(64), 64, 0)) => REGISTERED;
    unregister_null: hipHostUnregister(null()) => INVALID_VALUE;
    unregister_pageable: hipHostUnregister(it.pageable) => NOT_REGISTERED;
    unregister_past_the_range: while_registered(it, |host| hipHostUnregister(host.byte_add(2 * BYTES))) => NOT_REGISTERED;
    mapping_to_nowhere: hipHostGetDevicePointer(null(), it.pinned, 0) => INVALID_VALUE;
    mapping_of_null: hipHostGetDevicePointer(out!(), null(), 0) => INVALID_VALUE;
    mapping_of_pageable: hipHostGetDevicePointer(out!(), it.pageable, 0) => INVALID_VALUE;
    mapping_with_flags: hipHostGetDevicePointer(out!(), it.pinned, 1) => INVALID_VALUE;

    attributes_to_nowhere: hipPointerGetAttributes(null(), it.device) => INVALID_VALUE;
    attributes_of_null: hipPointerGetAttributes(out!(), null()) => SUCCESS;
    free_bytes_alone: hipMemGetInfo(out!(), null()) => SUCCESS;
    total_bytes_alone: hipMemGetInfo(null(), out!()) => SUCCESS;
    byte_counts_to_nowhere: hipMemGetInfo(null(), null()) => SUCCESS;
    prefetch_null: hipMemPrefetchAsync(null(), BYTES, 0, it.stream) => INVALID_VALUE;
    prefetch_empty: hipMemPrefetchAsync(it.managed, 0, 0, it.stream) => INVALID_VALUE;
    prefetch_too_much: hipMemPrefetchAsync(it.managed, 1 << 30, 0, it.stream) => INVALID_VALUE;
    prefetch_to_no_device: hipMemPrefetchAsync(it.managed, BYTES, -2, it.stream) => INVALID_DEVICE;

    pool_to_nowhere: hipDeviceGetMemPool(null(), 0) => INVALID_VALUE;
    pool_of_negative: hipDeviceGetMemPool(out!(), -1) => INVALID_VALUE;
    pool_of_absent: hipDeviceGetMemPool(out!(), it.device_count) => INVALID_VALUE;
    default_pool_to_nowhere: hipDeviceGetDefaultMemPool(null(), 0) => INVALID_VALUE;
    default_pool_of_negative: hipDeviceGetDefaultMemPool(out!(), -1) => INVALID_DEVICE;
    default_pool_of_absent: hipDeviceGetDefaultMemPool(out!(), it.device_count) => INVALID_DEVICE;
    trim_null: hipMemPoolTrimTo(null(), 0) => INVALID_VALUE;
    share_null_pool: hipMemPoolSetAccess(null(), &access(0, 3), 1) => INVALID_VALUE;
    share_with_null_list: hipMemPoolSetAccess(made!(hipDeviceGetMemPool(0)), null(), 1) => INVALID_VALUE;
    share_with_absent: hipMemPoolSetAccess(made!(hipDeviceGetMemPool(0)), &access(it.device_count, 3), 1) => INVALID_DEVICE;
    share_with_unknown_flags: hipMemPoolSetAccess(made!(hipDeviceGetMemPool(0)), &access(0, 42), 1) => INVALID_VALUE;
}

fn while_registered(it: &Bench, call: impl FnOnce(*mut c_void) -> hipError_t) -> hipError_t {
    answers!(hipHostRegister(it.pageable, BYTES, 0), hipSuccess);
    let status = call(it.pageable);
    answers!(hipHostUnregister(it.pageable), hipSuccess);
    status
}

fn freed_in_order(it: &Bench) -> *mut c_void {
    let memory = made!(hipMallocAsync(BYTES, it.stream));
    answers!(hipFreeAsync(memory, it.stream), hipSuccess);
    answers!(hipStreamSynchronize(it.stream), hipSuccess);
    memory
}

fn access(device: i32, flags: u32) -> hipMemAccessDesc {
    let mut access = hipMemAccessDesc::default();
    access.location.type_ = hipMemLocationType::hipMemLocationTypeDevice;
    (access.location.id, access.flags) = (device, hipMemAccessFlags(flags as _));
    access
}
