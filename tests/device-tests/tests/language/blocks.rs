use hip_safe::rtc::Compiler;
use hip_safe::{Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult};
use hiptensor_test_util::tests;

use crate::support::{Kernels, threads};

static KERNELS: Kernels = Kernels::new(|| Compiler::new(include_str!("blocks.hip")));

pub fn tests() -> Vec<Test> {
    tests![
        grids_and_blocks_have_three_dimensions,
        each_block_has_its_own_shared_memory,
        barriers_work_in_a_loop,
        dynamic_shared_arrays_alias_each_other,
        barriers_count_votes,
    ]
}

fn grids_and_blocks_have_three_dimensions(stream: &Stream) -> TestResult {
    let (grid, block) = ([3, 2, 4], [5, 3, 2]);
    let pack = |i: u32, [x, y, _]: [u32; 3]| ((i / (x * y)) << 8) | ((i / x % y) << 4) | (i % x);
    let expected: Vec<_> = (0..24 * 30)
        .map(|i| (4 << 24) | (pack(i / 30, grid) << 12) | pack(i % 30, block))
        .collect();
    assert_eq!(
        KERNELS.run(
            stream,
            "coordinates",
            Launch::new(grid, block),
            &[0_u32; 24 * 30]
        )?,
        expected
    );
    Ok(())
}

fn each_block_has_its_own_shared_memory(stream: &Stream) -> TestResult {
    let values: Vec<i32> = (0..64 * 9).collect();
    let expected: Vec<_> = values
        .iter()
        .map(|i| i / 64 * 64 + i % 8 * 8 + i / 8 % 8)
        .collect();
    assert_eq!(
        KERNELS.run(stream, "transpose", Launch::new(9, [8, 8]), &values)?,
        expected
    );
    Ok(())
}

fn barriers_work_in_a_loop(stream: &Stream) -> TestResult {
    for count in [1, 100, 1024] {
        let values: Vec<i32> = (1..=count).collect();
        let expected: Vec<_> = values.iter().map(|n| n * (n + 1) / 2).collect();
        assert_eq!(
            KERNELS.run(stream, "prefix_sums", threads(count as u32), &values)?,
            expected
        );
    }
    Ok(())
}

fn dynamic_shared_arrays_alias_each_other(stream: &Stream) -> TestResult {
    let values: Vec<i32> = (0..300).collect();
    let expected: Vec<_> = values
        .iter()
        .map(|i| i / 100 * 1100 + 99 - i % 100)
        .collect();
    assert_eq!(
        KERNELS.run(
            stream,
            "reverse",
            Launch::new(3, 100).shared_bytes(400),
            &values
        )?,
        expected
    );
    Ok(())
}

fn barriers_count_votes(stream: &Stream) -> TestResult {
    let votes = KERNELS.run(stream, "barrier_votes", threads(100), &[[-1; 5]; 100])?;
    assert_eq!(votes, [[34, 0, 1, 1, 0]; 100]);
    Ok(())
}
