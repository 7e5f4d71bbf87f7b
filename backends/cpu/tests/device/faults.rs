use std::ptr::null_mut;
use std::sync::LazyLock;
use std::thread;

use hip_sys::*;

use crate::support::{Bench, code, ok};

const SUCCESS: hipError_t = hipError_t::hipSuccess;
const ILLEGAL: hipError_t = hipError_t::hipErrorIllegalAddress;
const FAILURE: hipError_t = hipError_t::hipErrorLaunchFailure;

fn bench(bytes: usize) -> Bench {
    static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| code(include_str!("faults.hip")));
    Bench::new(&CODE, bytes)
}

#[test]
fn fresh_memory_is_poisoned() {
    assert_eq!(bench(12).words(), [u32::MAX; 3]);
    for kernel in ["poke_shared", "poke_dynamic_shared"] {
        let bench = bench(4);
        // The first run leaves a zero where the second one reads.
        ok(bench.run(kernel, 1, 3));
        ok(bench.run(kernel, 1, 3));
        assert_eq!(bench.words(), [u32::MAX], "{kernel}");
    }
}

#[test]
fn one_byte_outside_an_allocation_is_illegal() {
    for bytes in [1, 255, 256, 257, 1001, 4096, 65_537] {
        assert_eq!(bench(bytes).memory.addr() % 256, 0);
        let end = bytes as i64;
        for (index, status) in [
            (-1, ILLEGAL),
            (0, SUCCESS),
            (end - 1, SUCCESS),
            (end, ILLEGAL),
            (end + 300, ILLEGAL),
        ] {
            assert_eq!(
                bench(bytes).run("poke", 1, index),
                status,
                "byte {index} of {bytes}"
            );
        }
    }
}

#[test]
fn wild_accesses_do_not_end_the_process() {
    assert_eq!(bench(256).run("peek", 1, 256), ILLEGAL);
    assert_eq!(bench(4).run("poke_address", 1, 0), ILLEGAL);
    assert_eq!(bench(4).run("poke_address", 1, 1 << 60), ILLEGAL);
    assert_eq!(bench(4).run("poke_between_barriers", 128, 5000), ILLEGAL);
    assert_eq!(bench(4).run("poke_between_barriers", 128, 0), SUCCESS);
    let many = bench(4);
    many.launch(many.stream, "poke", [1000, 64], 5000);
    assert_eq!(unsafe { hipStreamSynchronize(many.stream) }, ILLEGAL);
}

#[test]
fn a_stack_overflow_is_illegal() {
    assert_eq!(bench(4).run("recurse", 1, 10), SUCCESS);
    assert_eq!(bench(4).run("recurse", 1, 1000), ILLEGAL);
    assert_eq!(bench(4).run("recurse_slowly", 1, 100_000), ILLEGAL);
    let text = unsafe { std::ffi::CStr::from_ptr(hipGetErrorString(ILLEGAL)) };
    assert!(
        text.to_string_lossy().ends_with("overflowed its stack"),
        "{text:?}"
    );
}

#[test]
fn a_write_past_a_shared_array_is_illegal() {
    for kernel in ["poke_shared", "poke_dynamic_shared"] {
        assert_eq!(bench(4).run(kernel, 1, 15), SUCCESS, "{kernel}");
        assert_eq!(bench(4).run(kernel, 1, 16), ILLEGAL, "{kernel}");
    }
}

#[test]
fn a_write_that_no_launch_saw_is_reported_by_the_free() {
    let (bench, mut pinned) = (bench(4), null_mut());
    ok(unsafe { hipHostMalloc(&mut pinned, 10, 0) });
    // The kernel gets no pointer to it, only a distance.
    ok(bench.run(
        "poke",
        1,
        (pinned.addr() + 10).wrapping_sub(bench.memory.addr()) as i64,
    ));
    assert_eq!(unsafe { hipHostFree(pinned) }, ILLEGAL);
}

#[test]
fn a_barrier_that_cannot_complete_fails() {
    for kernel in ["skip_barrier", "split_barrier"] {
        assert_eq!(bench(4).run(kernel, 100, 100), SUCCESS, "{kernel}");
        assert_eq!(bench(4).run(kernel, 100, 99), FAILURE, "{kernel}");
        assert_eq!(bench(4).run(kernel, 100, 64), FAILURE, "{kernel}");
    }
}

#[test]
fn a_false_assertion_fails() {
    assert_eq!(bench(4).run("check", 1, 0), SUCCESS);
    assert_eq!(bench(4).run("check", 1, 1), FAILURE);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "only x86 traps on it")]
fn integer_division_by_zero_fails() {
    assert_eq!(bench(4).run("divide", 1, 0), FAILURE);
}

#[test]
fn a_fault_stays_with_its_stream_and_those_that_wait_for_it() {
    let (faulty, waiting, unrelated, mut event) = (bench(4), bench(4), bench(4), null_mut());
    assert_eq!(faulty.run("poke", 1, 4), ILLEGAL);
    assert_eq!(faulty.run("poke", 1, 0), ILLEGAL);
    unsafe {
        ok(hipEventCreate(&mut event));
        ok(hipEventRecord(event, faulty.stream));
        ok(hipStreamWaitEvent(waiting.stream, event, 0));
        assert_eq!(hipEventSynchronize(event), ILLEGAL);
        ok(hipEventDestroy(event));
    }
    assert_eq!(waiting.run("poke", 1, 0), ILLEGAL);
    assert_eq!(unrelated.run("poke", 1, 0), SUCCESS);
    assert_eq!(unsafe { hipDeviceSynchronize() }, SUCCESS);
}

#[test]
fn the_device_reports_a_fault_once_and_to_its_own_thread() {
    let bench = bench(4);
    for stream in [null_mut(), bench.stream] {
        bench.launch(stream, "poke", [1, 1], 4);
        let elsewhere =
            thread::spawn(|| unsafe { [hipDeviceSynchronize(), hipStreamSynchronize(null_mut())] });
        assert_eq!(elsewhere.join().unwrap(), [SUCCESS; 2]);
        assert_eq!(
            unsafe { [hipDeviceSynchronize(), hipDeviceSynchronize()] },
            [ILLEGAL, SUCCESS]
        );
    }
}

#[test]
fn stale_handles_are_errors() {
    let bench = bench(4);
    let (stream, module) = (bench.stream, bench.module);
    drop(bench);
    unsafe {
        assert_eq!(
            hipStreamSynchronize(stream),
            hipError_t::hipErrorInvalidHandle
        );
        assert_eq!(hipModuleUnload(module), hipError_t::hipErrorNotFound);
        assert_eq!(hipEventQuery(null_mut()), hipError_t::hipErrorInvalidHandle);
    }
}

#[test]
fn copies_stay_inside_memory_that_the_device_knows() {
    let (bench, mut host) = (bench(100), [0_u8; 200]);
    let (host, kind) = (
        host.as_mut_ptr().cast(),
        hipMemcpyKind::hipMemcpyHostToDevice,
    );
    unsafe {
        assert_eq!(
            hipMemcpy(bench.memory.byte_add(1), host, 100, kind),
            hipError_t::hipErrorInvalidValue
        );
        assert_eq!(
            hipMemcpy(host, host, 1, kind),
            hipError_t::hipErrorInvalidValue
        );
        let rows = |pitch, height| {
            hipMemcpy2DAsync(
                bench.memory,
                pitch,
                host,
                10,
                10,
                height,
                kind,
                bench.stream,
            )
        };
        assert_eq!(rows(30, 4), SUCCESS);
        assert_eq!(rows(31, 4), hipError_t::hipErrorInvalidValue);
        assert_eq!(rows(usize::MAX, 3), hipError_t::hipErrorInvalidValue);
        assert_eq!(rows(9, 2), hipError_t::hipErrorInvalidPitchValue);
    }
}
