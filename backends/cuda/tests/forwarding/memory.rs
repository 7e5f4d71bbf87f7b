use std::ptr::null_mut;

use hip_sys::*;

use crate::fake::Fake;

#[test]
fn registered_memory_is_mapped_for_every_device() {
    let (fake, mut bytes, mut mapped) = (Fake::install(), [0_u8; 64], null_mut());
    let host = bytes.as_mut_ptr().cast();
    // Read-only is ignored, as on AMD.
    for (flags, passed) in [(0, 3), (8, 3), (hipHostRegisterIoMemory, 7)] {
        answers!(hipHostRegister(host, 64, flags));
        assert_eq!(fake.calls(), [format!("MemHostRegister 64 flags {passed}")]);
        answers!(hipHostGetDevicePointer(&mut mapped, host, 0));
        assert_eq!(mapped, host);
        answers!(hipHostUnregister(host));
        assert_eq!(fake.calls(), ["MemAlloc 1", "MemFree", "MemHostUnregister"]);
    }
    answers!(
        hipHostGetDevicePointer(&mut mapped, host, 0),
        hipErrorInvalidValue
    );
    assert!(mapped.is_null());
    answers!(hipHostUnregister(host), hipErrorHostMemoryNotRegistered);
    answers!(hipHostUnregister(null_mut()), hipErrorInvalidValue);
    for (host, bytes, flags) in [(null_mut(), 64, 0), (host, 0, 0), (host, 64, 0x100)] {
        answers!(hipHostRegister(host, bytes, flags), hipErrorInvalidValue);
    }
    assert_eq!(fake.live_blocks(), 0);
}

#[test]
fn freeing_pool_memory_never_synchronises_the_context() {
    let (fake, mut first, mut second) = (Fake::install(), null_mut(), null_mut());
    answers!(hipMallocAsync(&mut first, 64, null_mut()));
    answers!(hipMallocAsync(&mut second, 64, null_mut()));
    answers!(hipFree(first));
    assert_eq!(fake.calls(), ["MemAlloc 1", "MemFree", "MemFree"]);
    fake.fill_device();
    answers!(hipFree(second));
    assert_eq!(
        fake.calls(),
        [
            "MemAlloc 1",
            "MemHostAlloc 1 flags 0",
            "MemFreeHost",
            "MemFree"
        ]
    );
    assert_eq!(fake.live_blocks(), 0);
}

#[test]
fn access_to_a_pool_is_checked_and_passed_on() {
    let (fake, mut pool) = (Fake::install(), null_mut());
    answers!(hipDeviceGetMemPool(null_mut(), 1), hipErrorInvalidValue);
    answers!(hipDeviceGetMemPool(&mut pool, 2), hipErrorInvalidValue);
    answers!(hipDeviceGetMemPool(&mut pool, 1));
    let access = |kind, id, flags| hipMemAccessDesc {
        location: hipMemLocation {
            type_: hipMemLocationType(kind),
            id,
        },
        flags: hipMemAccessFlags(flags),
    };
    let good = [access(1, 0, 1), access(1, 1, 3)];
    answers!(hipMemPoolSetAccess(pool, good.as_ptr(), 2));
    for bad in [access(0, 0, 3), access(1, 0, 2)] {
        answers!(
            hipMemPoolSetAccess(pool, [good[0], bad].as_ptr(), 2),
            hipErrorInvalidValue
        );
    }
    answers!(
        hipMemPoolSetAccess(pool, &access(1, 2, 3), 1),
        hipErrorInvalidDevice
    );
    answers!(
        hipMemPoolSetAccess(pool, good.as_ptr(), usize::MAX),
        hipErrorInvalidDevice
    );
    answers!(
        hipMemPoolSetAccess(pool, null_mut(), 1),
        hipErrorInvalidValue
    );
    answers!(
        hipMemPoolSetAccess(null_mut(), good.as_ptr(), 1),
        hipErrorInvalidValue
    );
    assert_eq!(
        fake.calls(),
        [
            "MemPoolSetAccess 111 kind 1 id 0 flags 1",
            "MemPoolSetAccess 111 kind 1 id 1 flags 3"
        ]
    );
}

#[test]
fn the_default_pool_can_be_trimmed() {
    let (fake, mut pool) = (Fake::install(), null_mut());
    answers!(hipDeviceGetDefaultMemPool(&mut pool, 1));
    answers!(hipMemPoolTrimTo(null_mut(), 64), hipErrorInvalidValue);
    answers!(hipMemPoolTrimTo(pool, 64));
    assert_eq!(fake.calls(), ["MemPoolTrimTo 211 keep 64"]);
}

#[test]
fn either_free_takes_pinned_memory() {
    let (fake, mut first, mut second) = (Fake::install(), null_mut(), null_mut());
    answers!(hipHostMalloc(&mut first, 64, 0));
    answers!(hipHostMalloc(&mut second, 64, 0));
    answers!(hipFree(first));
    answers!(hipFreeHost(second));
    assert_eq!(fake.live_blocks(), 0);
}
