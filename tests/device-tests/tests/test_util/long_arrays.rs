//! A short array has a thread for each pack and a long one has tiles. The limit depends on the device.

use fastrand::Rng;
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size};
use hiptensor_test_util::{Complex, Tolerance, compare, f16, host};

use crate::for_types;
use crate::number::Number;

pub fn tests() -> Vec<Test> {
    for_types!(both_sides_of_the_limit_match_the_host: i8, f16, f32, f64, Complex<f32>)
}

/// The most elements that get a thread for each pack.
pub fn longest_thin<T>(stream: &Stream) -> usize {
    stream.device().properties().compute_units as usize * 256 * 16 / size_of::<T>()
}

fn both_sides_of_the_limit_match_the_host<T: Number>(stream: &Stream) -> TestResult {
    let limit = longest_thin::<T>(stream);
    let shapes = [
        (0, limit),
        (1, limit),
        (0, limit + 1),
        (3, limit - 3),
        (0, 5 * limit + 7),
    ];
    let cases = if size() == Size::Small { 2 } else { 40 };
    for (seed, &(start, len)) in (0..cases).zip(shapes.iter().cycle()) {
        let mut rng = Rng::with_seed(seed);
        let reference: Vec<_> = (0..start + len)
            .map(|_| T::of(rng.i8(-9..9).into()))
            .collect();
        let mut result = reference.clone();
        // From runs, which fill the list out of one pack, to single elements in many blocks.
        let gap = 1 << rng.u32(..14);
        let mut index = rng.usize(start..len);
        for _ in 0..1 << rng.u32(2..12) {
            result[index] = T::of(rng.i8(20..100).into());
            index = (index + rng.usize(1..=gap)) % result.len();
        }
        let (a, b) = (stream.upload(&result)?, stream.upload(&reference)?);
        assert_eq!(
            compare(&a.slice(start..)?, &b.slice(start..)?, Tolerance::Default)?,
            host::compare(&result[start..], &reference[start..], Tolerance::Default)?,
            "seed {seed}"
        );
    }
    Ok(())
}
