//! What needs no device. The workspace's device tests hold the device to the same results.

use std::collections::HashSet;

use hiptensor_test_util::{
    Comparison, Complex, ComputeType, Element, Error, Fill, TensorDescriptor, Tolerance, bf16, f16,
    host,
};

const SAMPLES: usize = 100_000;

fn filled<T: Element>(how: Fill<T>) -> Vec<T> {
    let mut values = vec![T::zeroed(); SAMPLES];
    how.on_host(&mut values).unwrap();
    values
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    values.sum::<f64>() / SAMPLES as f64
}

#[test]
fn the_default_tolerance_follows_the_coarsest_type() -> Result<(), Error> {
    macro_rules! limit {
        ($a:ty, $b:ty, $tolerance:expr) => {
            host::compare::<$a, $b>(&[], &[], $tolerance)?.tolerance()
        };
    }
    assert_eq!(limit!(f64, f32, Tolerance::Default), 1e-5);
    assert_eq!(limit!(f32, f16, Tolerance::Default), 2f64.powi(-9));
    assert_eq!(
        limit!(Complex<bf16>, Complex<f16>, Tolerance::Default),
        2f64.powi(-6)
    );
    assert_eq!(limit!(u8, u8, Tolerance::Default), 0.0);
    assert_eq!(
        limit!(f32, f32, Tolerance::Compute(ComputeType::F16)),
        2f64.powi(-9)
    );
    assert_eq!(
        limit!(f16, f16, Tolerance::Compute(ComputeType::Bf16)),
        2f64.powi(-6)
    );
    assert_eq!(
        limit!(f16, f16, Tolerance::Compute(ComputeType::F32)),
        2f64.powi(-9)
    );
    Ok(())
}

#[test]
fn other_tolerances_end_where_they_say() -> Result<(), Error> {
    let passes =
        |a: f64, b: f64, tolerance| host::compare(&[a], &[b], tolerance).map(|r| r.passed());
    let torch = Tolerance::AbsoluteRelative {
        absolute: 0.5,
        relative: 0.25,
    };
    assert!(passes(5.5, 4.0, torch)? && !passes(5.5f64.next_up(), 4.0, torch)?);
    assert!(!passes(2.4, 4.0, torch)? && passes(4.0, 5.6, torch)?);
    for value in [0.0f64, 1e-310, 1.0, 1e308] {
        assert!(passes(value.next_up(), value, Tolerance::Ulps(1.0))?);
        assert!(!passes(
            value.next_up().next_up(),
            value,
            Tolerance::Ulps(1.0)
        )?);
    }
    assert_eq!(
        host::compare(&[250u8], &[255], Tolerance::Ulps(4.0))?.max_error(),
        5.0
    );
    Ok(())
}

#[test]
fn a_report_explains_itself() -> Result<(), Error> {
    let tensor = TensorDescriptor::new(&[2, 3])?;
    let result = [1.0, 0.1, 3.0, 4.0, f32::NAN, 6.0];
    let comparison = Comparison::new(Tolerance::Default).tensor(&tensor);
    let report = comparison.on_host(&result, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    let text = "\
FAILED: 2 of 6 elements are off (33.3%), f32 against f64
  tolerance: 1e-5 for |a - b| / (|a| + |b| + 1)
  worst: index 4 at (0, 2) is NaN, expected 5, error inf
  first 2:
    index 1 at (1, 0) is 0.1, expected 2, error 0.613
    index 4 at (0, 2) is NaN, expected 5, error inf
  the result has 1 NaN and 0 infinite";
    assert_eq!(report.to_string(), text);
    let value = report.first_mismatches()[0].result;
    assert_eq!((value.get::<f32>(), value.get::<f64>()), (Some(0.1), None));
    Ok(())
}

#[test]
fn threads_merge_to_the_first_mismatches() -> Result<(), Error> {
    let reference = vec![0f32; 500_000];
    let mut result = reference.clone();
    result
        .iter_mut()
        .skip(7)
        .step_by(40_000)
        .for_each(|value| *value = 1.0);
    let report = host::compare(&result, &reference, Tolerance::Default)?;
    assert_eq!((report.mismatches(), report.worst_index()), (13, Some(7)));
    let listed = report
        .first_mismatches()
        .iter()
        .map(|mismatch| mismatch.index);
    assert!(listed.eq((7..).step_by(40_000).take(8)));
    Ok(())
}

#[test]
fn uniform_values_are_independent_and_use_every_bit() {
    let values = filled(Fill::<Complex<f64>>::uniform(-1.0..1.0, 1));
    assert!(mean(values.iter().map(|v| v.re)).abs() < 0.01);
    assert!((mean(values.iter().map(|v| v.im * v.im)) - 1.0 / 3.0).abs() < 0.01);
    assert!(mean(values.iter().map(|v| v.re * v.im)).abs() < 0.01);
    assert!(values.iter().all(|v| f64::from(v.re as f32) != v.re));

    let seen: HashSet<_> = values.iter().map(|v| v.re.to_bits()).collect();
    let next_seed = filled(Fill::<Complex<f64>>::uniform(-1.0..1.0, 2));
    assert!(next_seed.iter().all(|v| !seen.contains(&v.re.to_bits())));
}

#[test]
fn uniform_values_cover_their_range_and_no_more() {
    let distinct = |values: Vec<i8>| values.into_iter().collect::<HashSet<_>>();
    assert_eq!(
        distinct(filled(Fill::uniform(-2..2, 1))),
        [-2, -1, 0, 1].into()
    );
    assert_eq!(distinct(filled(Fill::uniform(.., 1))).len(), 256);
    assert!(
        mean(
            filled(Fill::<i64>::uniform(.., 1))
                .iter()
                .map(|v| v.signum() as f64)
        )
        .abs()
            < 0.02
    );
    let coarse = filled(Fill::<bf16>::uniform(bf16::ZERO..bf16::ONE, 1));
    assert!(
        coarse
            .iter()
            .all(|value| (bf16::ZERO..bf16::ONE).contains(value))
    );
    assert!(
        filled(Fill::<f32>::uniform(.., 1))
            .iter()
            .all(|value| value.is_finite())
    );
}

#[test]
fn normal_values_have_the_right_shape() {
    let wide = filled(Fill::<f64>::normal(5.0, 2.0, 1));
    let narrow = filled(Fill::<f32>::normal(5.0, 2.0, 2))
        .into_iter()
        .map(f64::from)
        .collect();
    let whole = filled(Fill::<i32>::normal(5e3, 2e3, 3))
        .iter()
        .map(|&v| f64::from(v) / 1e3)
        .collect();
    for values in [wide, narrow, whole] {
        let moment = |power| mean(values.iter().map(|v| ((v - 5.0) / 2.0).powi(power)));
        for (power, expected, slack) in [
            (1, 0.0, 0.015),
            (2, 1.0, 0.02),
            (3, 0.0, 0.05),
            (4, 3.0, 0.15),
        ] {
            assert!((moment(power) - expected).abs() < slack, "moment {power}");
        }
    }
}

#[test]
fn a_meaningless_distribution_is_an_error() {
    let bad = [
        Fill::<f32>::uniform(1.0..1.0, 0),
        Fill::uniform(2.0..=1.0, 0),
        Fill::uniform(0.0..f32::INFINITY, 0),
        Fill::uniform(f32::NAN.., 0),
        Fill::normal(0.0, -1.0, 0),
        Fill::normal(f64::NAN, 1.0, 0),
        Fill::normal(1e300, 1.0, 0),
    ];
    for fill in bad {
        assert!(
            matches!(fill.on_host(&mut [0.0]), Err(Error::InvalidDistribution(_))),
            "{fill:?}"
        );
    }
    assert!(Fill::<u8>::uniform(..0, 0).on_host(&mut []).is_err());
}
