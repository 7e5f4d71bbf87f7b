use std::ptr::{self, null_mut};

use hip_safe::Stream;
use hip_sys::*;
use hiptensor_test_util::harness::TestResult;

use crate::support::{answers, made, memory_type};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    no_bytes_give_a_null_pointer,
    too_many_bytes_are_out_of_memory,
    only_live_allocations_can_be_freed,
    copies_and_fills_are_checked,
    copies_move_the_bytes,
    pointers_have_a_memory_type,
    managed_memory_is_seen_from_both_sides,
    prefetches_are_checked_and_keep_the_bytes,
    memory_can_be_stream_ordered,
    arrays_work_or_are_unsupported,
];

const TO_DEVICE: hipMemcpyKind = hipMemcpyKind::hipMemcpyHostToDevice;
const TO_HOST: hipMemcpyKind = hipMemcpyKind::hipMemcpyDeviceToHost;

fn no_bytes_give_a_null_pointer(_: &Stream) -> TestResult {
    let mut pointer = ptr::dangling_mut();
    answers!(hipMalloc(&mut pointer, 0), hipSuccess);
    assert!(pointer.is_null());
    Ok(())
}

fn too_many_bytes_are_out_of_memory(_: &Stream) -> TestResult {
    answers!(hipMalloc(&mut null_mut(), 1 << 60), hipErrorOutOfMemory);
    answers!(hipGetLastError(), hipErrorOutOfMemory);
    answers!(hipGetLastError(), hipSuccess);
    Ok(())
}

fn only_live_allocations_can_be_freed(_: &Stream) -> TestResult {
    answers!(hipFree(null_mut()), hipSuccess);
    answers!(hipFree([0_u8; 8].as_mut_ptr().cast()), hipErrorInvalidValue);
    let pointer = made!(hipMalloc(1024));
    assert_eq!(pointer.addr() % 256, 0);
    answers!(hipFree(pointer), hipSuccess);
    answers!(hipFree(pointer), hipErrorInvalidValue);
    Ok(())
}

fn copies_and_fills_are_checked(_: &Stream) -> TestResult {
    let (device, host) = (made!(hipMalloc(1024)), [0_u8; 2048]);
    answers!(hipMemcpy(null_mut(), null_mut(), 0, TO_DEVICE), hipSuccess);
    answers!(
        hipMemcpy(device, host.as_ptr().cast(), 2048, TO_DEVICE),
        hipErrorInvalidValue
    );
    answers!(
        hipMemcpy(device, host.as_ptr().cast(), 1024, hipMemcpyKind(99)),
        hipErrorInvalidMemcpyDirection
    );
    answers!(hipMemset(device, 0, 2048), hipErrorInvalidValue);
    answers!(hipFree(device), hipSuccess);
    Ok(())
}

fn copies_move_the_bytes(_: &Stream) -> TestResult {
    let (first, second) = (made!(hipMalloc(1024)), made!(hipMalloc(1024)));
    let mut expected: Vec<u8> = (0..=250).cycle().take(1024).collect();
    answers!(
        hipMemcpy(first, expected.as_ptr().cast(), 1024, TO_DEVICE),
        hipSuccess
    );
    answers!(
        hipMemcpy(second, first, 1024, hipMemcpyKind::hipMemcpyDeviceToDevice),
        hipSuccess
    );
    answers!(hipMemset(second.byte_add(3), 9, 5), hipSuccess);
    expected[3..8].fill(9);

    let pinned = made!(hipHostMalloc(1024, 0));
    answers!(hipMemcpy(pinned, second, 1024, TO_HOST), hipSuccess);
    assert_eq!(
        unsafe { std::slice::from_raw_parts(pinned.cast::<u8>(), 1024) },
        expected
    );
    answers!(hipHostFree(pinned), hipSuccess);
    answers!(hipFree(first), hipSuccess);
    answers!(hipFree(second), hipSuccess);
    Ok(())
}

fn pointers_have_a_memory_type(_: &Stream) -> TestResult {
    let device = made!(hipMalloc(1024));
    assert_eq!(memory_type(device), hipMemoryType::hipMemoryTypeDevice);
    #[cfg(hip_at_least = "6.0")]
    {
        let on_stack = [0_u8; 8];
        assert_eq!(
            (
                memory_type(device).0,
                memory_type(on_stack.as_ptr().cast()).0
            ),
            (2, 0)
        );
    }
    answers!(hipFree(device), hipSuccess);
    Ok(())
}

fn managed_memory_is_seen_from_both_sides(_: &Stream) -> TestResult {
    let managed = made!(hipMallocManaged(1024, hipMemAttachGlobal));
    unsafe { managed.cast::<u32>().write(0x1122_3344) };
    let mut copy = 0_u32;
    answers!(
        hipMemcpy(
            (&raw mut copy).cast(),
            managed,
            4,
            hipMemcpyKind::hipMemcpyDefault
        ),
        hipSuccess
    );
    assert_eq!(copy, 0x1122_3344);
    answers!(hipFree(managed), hipSuccess);
    Ok(())
}

fn prefetches_are_checked_and_keep_the_bytes(stream: &Stream) -> TestResult {
    const HOST: i32 = -1;
    let (stream, managed) = (
        stream.as_raw(),
        made!(hipMallocManaged(4096, hipMemAttachGlobal)),
    );
    unsafe { managed.cast::<u32>().write(0x1122_3344) };
    for device in [0, HOST] {
        answers!(
            hipMemPrefetchAsync(managed, 4096, device, stream),
            hipSuccess
        );
    }
    answers!(hipStreamSynchronize(stream), hipSuccess);
    assert_eq!(unsafe { managed.cast::<u32>().read() }, 0x1122_3344);
    for (pointer, bytes) in [(null_mut(), 4096), (managed, 0), (managed, 1 << 30)] {
        answers!(
            hipMemPrefetchAsync(pointer, bytes, 0, stream),
            hipErrorInvalidValue
        );
    }
    let absent = made!(hipGetDeviceCount());
    answers!(
        hipMemPrefetchAsync(managed, 4096, absent, stream),
        hipErrorInvalidDevice
    );
    answers!(hipFree(managed), hipSuccess);
    Ok(())
}

fn memory_can_be_stream_ordered(stream: &Stream) -> TestResult {
    let (stream, mut host) = (stream.as_raw(), [0_u8; 1024]);
    let pointer = made!(hipMallocAsync(1024, stream));
    answers!(hipMemsetAsync(pointer, 5, 1024, stream), hipSuccess);
    answers!(
        hipMemcpyAsync(host.as_mut_ptr().cast(), pointer, 1024, TO_HOST, stream),
        hipSuccess
    );
    answers!(hipFreeAsync(pointer, stream), hipSuccess);
    answers!(hipStreamSynchronize(stream), hipSuccess);
    assert_eq!(host, [5; 1024]);
    Ok(())
}

/// AMD's answer depends on whether the chip has texture units.
fn arrays_work_or_are_unsupported(_: &Stream) -> TestResult {
    let format = hipChannelFormatDesc {
        x: 32,
        f: hipChannelFormatKind::hipChannelFormatKindFloat,
        ..Default::default()
    };
    let mut array = null_mut();
    answers!(
        hipMallocArray(&mut array, &format, 16, 16, 0),
        hipSuccess | hipErrorNotSupported
    );
    if !array.is_null() {
        answers!(hipFreeArray(array), hipSuccess);
    }
    Ok(())
}
