//! The filters round, and must still let through an error that only just beats the worst so far.

use fastrand::Rng;
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size};
use hiptensor_test_util::{
    Comparable, Tolerance, compare, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, host,
};

use crate::for_types;
use crate::long_arrays::longest_thin;

pub fn tests() -> Vec<Test> {
    for_types!(the_next_larger_error_wins: f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz)
}

/// A thread's second pack of a long array of bytes lies this far after its first.
const STEP: usize = 4096;

fn the_next_larger_error_wins<T: Comparable<T>>(stream: &Stream) -> TestResult {
    [Tolerance::Relative(1.0), Tolerance::Default]
        .into_iter()
        .try_for_each(|tolerance| check::<T>(stream, tolerance))
}

fn check<T: Comparable<T>>(stream: &Stream, tolerance: Tolerance) -> TestResult {
    let mut pairs = Vec::new();
    for codes in 0..=u16::MAX {
        let [a, b] = codes.to_le_bytes().map(bytemuck::cast::<u8, T>);
        pairs.push((host::compare(&[a], &[b], tolerance)?.max_error(), a, b));
    }
    let mut rng = Rng::with_seed(1);
    rng.shuffle(&mut pairs);
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    pairs.dedup_by_key(|pair| pair.0);

    let cases = match size() {
        Size::Small => 6,
        Size::Normal => 60,
        Size::Huge => pairs.len(),
    };
    // Both ends: the least error over 0, the largest finite one, and then one that is not finite.
    let mut chosen = vec![1, 2, pairs.len() - 2, pairs.len() - 1];
    chosen.extend(rng.choose_multiple(1..pairs.len(), cases));
    let len = longest_thin::<T>(stream) + STEP;
    for at in chosen {
        let (mut a, mut b) = (vec![T::zeroed(); len], vec![T::zeroed(); len]);
        let (first, second) = (rng.usize(..16), STEP + rng.usize(..16));
        (_, a[first], b[first]) = pairs[at - 1];
        (_, a[second], b[second]) = pairs[at];
        let report = compare(&stream.upload(&a)?, &stream.upload(&b)?, tolerance)?;
        let worst = report.worst().map(|worst| (worst.index, worst.error));
        assert_eq!(worst, Some((second, pairs[at].0)), "{:?}", pairs[at]);
    }
    Ok(())
}
