use std::sync::LazyLock;

use hip_sys::*;

use crate::support::{Bench, code, ok};

fn bench() -> Bench {
    static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| code(include_str!("scheduling.hip")));
    Bench::new(&CODE, 32)
}

#[test]
fn lanes_part_and_meet_in_every_kind_of_statement() {
    for (kernel, expected) in [
        ("both_arms", [3, 3, 3, 50, 50, 50, 50, 50]),
        ("early_return", [48, 8, 48, 8, 48, 8, 48, 8]),
        ("do_while", [88, 848, 88, 848, 88, 848, 88, 848]),
        ("cases", [28, 8, 8, 8, 28, 8, 8, 8]),
        ("conditional_expression", [38, 38, 38, 8, 8, 8, 8, 8]),
        ("inactive_source", [0x05, 7, 0x05, 7, 0x50, 7, 0x50, 7]),
    ] {
        let bench = bench();
        ok(bench.run(kernel, 8, 0));
        assert_eq!(bench.words(), expected, "{kernel}");
    }
}

#[test]
fn indices_are_right_in_a_long_grid() {
    let (bench, first) = (bench(), (2 << 20) - 4);
    bench.launch(
        bench.stream,
        "last_blocks",
        [(1 << 20) + 2, 2],
        first.into(),
    );
    assert_eq!(bench.words(), Vec::from_iter(first..first + 8));
}

#[test]
fn an_opening_bounds_check_keeps_its_meaning() {
    for (kernel, outside) in [("below", 2), ("not_above", u32::MAX)] {
        for limit in 0..=8 {
            let bench = bench();
            bench.launch(bench.stream, kernel, [2, 4], limit);
            let expected = (0..8).map(|i| if i < limit { 1 } else { outside });
            assert_eq!(bench.words(), Vec::from_iter(expected), "{kernel} {limit}");
        }
    }
    let bench = bench();
    ok(bench.run("wrapping", 257, 10));
    assert_eq!(bench.words()[0], 10);
}

/// It would never end if blocks ran in turn. The poisoned counter starts at -1.
#[test]
fn each_core_runs_a_block_at_once() {
    let (bench, mut properties) = (bench(), hipDeviceProp_t::default());
    ok(unsafe { hipGetDeviceProperties(&mut properties, 0) });
    let cores = properties.multiProcessorCount as u32;
    bench.launch(bench.stream, "rendezvous", [cores, 1], cores.into());
    assert_eq!(bench.words()[0], cores - 1);
}

#[test]
fn a_callback_that_would_wait_for_itself_gets_an_error() {
    unsafe extern "C" fn wait(stream: hipStream_t, _: hipError_t, status: *mut std::ffi::c_void) {
        unsafe {
            status
                .cast::<hipError_t>()
                .write(hipStreamSynchronize(stream))
        };
    }
    let (bench, mut status) = (bench(), hipError_t::hipSuccess);
    unsafe {
        ok(hipStreamAddCallback(
            bench.stream,
            Some(wait),
            (&raw mut status).cast(),
            0,
        ));
        ok(hipStreamSynchronize(bench.stream));
    }
    assert_eq!(status, hipError_t::hipErrorNotSupported);
}
