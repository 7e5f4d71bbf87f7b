//! The inputs that hipTensor's comparison gets wrong. Sizes over 2³² are in `huge`.

use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{Complex, Error, Tolerance, compare, host};

use crate::agreed;

pub fn tests() -> Vec<Test> {
    tests![
        the_last_element_counts,
        imaginary_parts_count,
        f64_is_not_narrowed,
        the_largest_values_do_not_overflow,
        integers_are_exact,
        a_meaningless_tolerance_is_an_error,
        no_elements_pass,
        unequal_lengths_are_an_error,
        threads_are_independent,
    ]
}

fn the_last_element_counts(stream: &Stream) -> TestResult {
    let report = agreed(stream, &[0f32; 3], &[0f32, 0.0, 1.0], Tolerance::HipTensor)?;
    assert!(!report.passed());
    assert_eq!((report.max_error(), report.worst_index()), (0.5, Some(2)));
    Ok(())
}

fn imaginary_parts_count(stream: &Stream) -> TestResult {
    let result = [Complex::new(1f32, 0.0), Complex::new(2.0, 0.0)];
    let reference = [Complex::new(1f32, 0.0), Complex::new(2.0, 9.0)];
    let report = agreed(stream, &result, &reference, Tolerance::Default)?;
    assert_eq!((report.mismatches(), report.worst_index()), (1, Some(1)));
    Ok(())
}

fn f64_is_not_narrowed(stream: &Stream) -> TestResult {
    let report = agreed(stream, &[1.0], &[1.0 + 1e-9], Tolerance::Relative(1e-12))?;
    assert!(!report.passed());
    assert_eq!(format!("{:.2e}", report.max_error()), "3.33e-10");
    Ok(())
}

fn the_largest_values_do_not_overflow(stream: &Stream) -> TestResult {
    let error = |a: f64, b: f64| agreed(stream, &[a], &[b], Tolerance::HipTensor);
    assert!(error(1e308, 1e308)?.passed());
    assert_eq!(error(1e308, -1e308)?.max_error(), 1.0);
    assert!((error(1e308, 1.5e308)?.max_error() - 0.2).abs() < 1e-15);
    let narrow = agreed(
        stream,
        &[1e-9f32, 3e38],
        &[0f32, 2e38],
        Tolerance::HipTensor,
    )?;
    assert_eq!((narrow.mismatches(), narrow.worst_index()), (1, Some(1)));
    Ok(())
}

fn integers_are_exact(stream: &Stream) -> TestResult {
    for tolerance in [
        Tolerance::Exact,
        Tolerance::Relative(0.0),
        Tolerance::Default,
        Tolerance::HipTensor,
    ] {
        let report = agreed(stream, &[1i64 << 53], &[(1 << 53) + 1], tolerance)?;
        assert_eq!((report.mismatches(), report.worst_index()), (1, Some(0)));
    }
    Ok(())
}

fn a_meaningless_tolerance_is_an_error(stream: &Stream) -> TestResult {
    let buffer = stream.zeros::<f32>(1)?;
    for bad in [f64::NAN, -1e-9] {
        let both = |absolute, relative| Tolerance::AbsoluteRelative { absolute, relative };
        let simple = [Tolerance::Relative(bad), Tolerance::Ulps(bad)];
        let compound = [both(bad, 1.0), both(1.0, bad), both(f64::INFINITY, 0.0)];
        for tolerance in simple.into_iter().chain(compound) {
            for outcome in [
                compare(&buffer, &buffer, tolerance),
                host::compare(&[0.0], &[0.0], tolerance),
            ] {
                assert!(
                    matches!(outcome, Err(Error::InvalidTolerance { .. })),
                    "{outcome:?}"
                );
            }
        }
    }
    Ok(())
}

fn no_elements_pass(stream: &Stream) -> TestResult {
    assert!(!agreed(stream, &[0f32], &[1f32], Tolerance::Default)?.passed());
    let report = agreed(stream, &[0f32; 0], &[0f32; 0], Tolerance::Default)?;
    assert!(report.passed());
    assert_eq!((report.max_error(), report.worst_index()), (0.0, None));
    assert_eq!(report.mismatch_share(), 0.0);
    Ok(())
}

fn unequal_lengths_are_an_error(stream: &Stream) -> TestResult {
    let (a, b) = (stream.zeros::<f32>(2)?, stream.zeros::<f32>(3)?);
    let on_host = host::compare(&[0f32; 2], &[0f32; 3], Tolerance::Default);
    for outcome in [compare(&a, &b, Tolerance::Default), on_host] {
        let message = outcome.unwrap_err().to_string();
        assert_eq!(message, "the result has 2 elements but the reference has 3");
    }
    Ok(())
}

fn threads_are_independent(shared: &Stream) -> TestResult {
    let rounds = if size() == Size::Small { 2 } else { 50 };
    let find_own_mismatch = |position: usize| -> Result<(), Error> {
        let own = shared.device().stream()?;
        let stream = if position < 4 { shared } else { &own };
        let mut values = vec![0f32; 5000];
        values[position] = 1.0;
        let (a, b) = (stream.upload(&values)?, stream.zeros::<f32>(5000)?);
        for _ in 0..rounds {
            let report = compare(&a, &b, Tolerance::Default)?;
            assert_eq!(
                (report.mismatches(), report.worst_index()),
                (1, Some(position))
            );
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8)
            .map(|n| scope.spawn(move || find_own_mismatch(n)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| Ok(thread.join().unwrap()?))
    })
}
