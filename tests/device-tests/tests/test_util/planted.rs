//! One wrong element is found wherever it is.

use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size};
use hiptensor_test_util::{Complex, Tolerance, bf16, compare, f16, host};

use crate::for_types;
use crate::number::Number;

pub fn tests() -> Vec<Test> {
    let mut all = for_types!(at_every_position_up_to_70: f16, f32, f64, Complex<f16>, i8);
    all.extend(for_types!(at_every_position_of_longer_tensors: f32));
    if size() == Size::Huge {
        all.extend(
            for_types!(at_every_position_of_longer_tensors: f16, bf16, f64, Complex<f32>, i8),
        );
    }
    all
}

fn at_every_position_up_to_70<T: Number>(stream: &Stream) -> TestResult {
    match size() {
        Size::Small => plant::<T>(stream, [1, 70], 23),
        _ => plant::<T>(stream, 1..=70, 1),
    }
}

fn at_every_position_of_longer_tensors<T: Number>(stream: &Stream) -> TestResult {
    match size() {
        Size::Small => plant::<T>(stream, [1000, 1025, 2049], 512),
        _ => plant::<T>(
            stream,
            [999, 1000, 1001, 1023, 1024, 1025, 2048, 2049, 2050],
            1,
        ),
    }
}

fn plant<T: Number>(
    stream: &Stream,
    lens: impl IntoIterator<Item = usize>,
    step: usize,
) -> TestResult {
    let wrong = T::of(120.0);
    for len in lens {
        let mut reference = vec![T::zeroed(); len];
        host::fill(&mut reference, 1);
        let (mut a, b) = (stream.upload(&reference)?, stream.upload(&reference)?);
        let mut result = reference.clone();
        for position in (0..len).rev().step_by(step) {
            result[position] = wrong;
            a.copy_from_host(&result)?;
            let report = compare(&a, &b, Tolerance::Default)?;
            let found = (report.mismatches(), report.worst_index());
            assert_eq!(found, (1, Some(position)), "among {len}");
            assert_eq!(
                report,
                host::compare(&result, &reference, Tolerance::Default)?
            );
            result[position] = reference[position];
        }
    }
    Ok(())
}
