use hip_safe::rtc::Compiler;
use hip_safe::{Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult};
use hiptensor_test_util::tests;

use crate::support::Kernels;

static KERNELS: Kernels = Kernels::new(|| Compiler::new(include_str!("atomics.hip")));

pub fn tests() -> Vec<Test> {
    tests![
        integer_atomics_lose_no_update,
        wide_and_float_atomics_lose_no_update,
        shared_atomics_give_each_thread_a_ticket,
        a_fence_publishes_a_write
    ]
}

fn integer_atomics_lose_no_update(stream: &Stream) -> TestResult {
    let count = 32 * 64;
    let before = [0, 10_000, u32::MAX, 0, 0, u32::MAX, 0, 0, 0, 0, 0, 0, 0, 0];
    let after = KERNELS.run(stream, "on_integers", Launch::new(32, 64), &before)?;
    let sum: u32 = (0..count).sum();
    let xor = (0..count).fold(0, |all, i| all ^ (i * i));
    assert_eq!(
        after[..5],
        [
            sum,
            10_000 - 2 * count,
            5,
            count - 1,
            (count - 1).wrapping_neg()
        ]
    );
    assert_eq!(
        after[5..10],
        [0xffff_0000, 0xf_ffff, xor, count % 100, 100 - count % 100]
    );
    assert_eq!([after[10] + after[11], after[12], after[13]], [sum, 77, 1]);
    Ok(())
}

fn wide_and_float_atomics_lose_no_update(stream: &Stream) -> TestResult {
    let after = KERNELS.run(stream, "on_wide_values", Launch::new(16, 8), &[0_u64; 4])?;
    assert_eq!(
        after,
        [
            (127 * 64) << 32,
            127 << 33,
            32.0_f64.to_bits(),
            64.0_f32.to_bits().into()
        ]
    );
    Ok(())
}

fn shared_atomics_give_each_thread_a_ticket(stream: &Stream) -> TestResult {
    for mut block in KERNELS.run(stream, "tickets", Launch::new(3, 96), &[[0_u32; 96]; 3])? {
        block.sort_unstable();
        assert!(block.into_iter().eq(0..96), "{block:?}");
    }
    Ok(())
}

fn a_fence_publishes_a_write(stream: &Stream) -> TestResult {
    let cells = KERNELS.run(stream, "last_block_sums", Launch::new(40, 1), &[0_u32; 42])?;
    assert_eq!(cells[..2], [40, 820]);
    Ok(())
}
