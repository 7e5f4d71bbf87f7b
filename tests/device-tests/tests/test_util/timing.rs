//! The timer's calls, and its errors. What it measures is left to the benchmarks.

use std::cell::RefCell;
use std::time::Duration;

use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};
use hiptensor_test_util::{Error, Timer, ceil_div, fill};

pub fn tests() -> Vec<Test> {
    tests![
        a_timing_is_consistent,
        contenders_alternate_and_have_a_ratio,
        errors_end_the_run
    ]
}

fn a_timing_is_consistent(stream: &Stream) -> TestResult {
    let cold = Timer::new().warm_up(Duration::ZERO).samples(3);
    [cold, cold.warm_cache()]
        .into_iter()
        .try_for_each(|timer| check_timing(stream, timer))
}

fn check_timing(stream: &Stream, timer: Timer) -> TestResult {
    let (mut buffer, mut calls) = (stream.zeros::<f32>(10_000)?, 0);
    let timing = timer.bytes(40_000).run(stream, || {
        calls += 1;
        fill(&mut buffer, 1)
    })?;
    assert!(calls >= 2 + 3);
    let [low, high] = timing.quartiles();
    assert!((low..=high).contains(&timing.median()), "{timing}");
    let bytes = timing.bytes_per_second().unwrap() * timing.median().as_secs_f64();
    assert!((bytes / 40_000.0 - 1.0).abs() < 0.01, "{timing}");
    assert_eq!(timing.operations_per_second(), None);
    Ok(())
}

fn contenders_alternate_and_have_a_ratio(stream: &Stream) -> TestResult {
    let state = RefCell::new((stream.zeros::<f32>(1000)?, Vec::new()));
    let fills = |count| {
        let (buffer, order) = &mut *state.borrow_mut();
        order.push(count);
        (0..count).try_for_each(|seed| fill(buffer, seed))
    };
    let timer = Timer::new().warm_up(Duration::ZERO).samples(5);
    let pair = timer.run_pair(stream, || fills(12), || fills(0))?;
    assert!(pair.first.median() > pair.second.median(), "{pair}");
    let [low, high] = pair.ratio_quartiles();
    assert!(
        pair.ratio() > 1.0 && (low..=high).contains(&pair.ratio()),
        "{pair}"
    );
    assert!(state.borrow().1.chunk_by(u32::eq).count() > 5);
    Ok(())
}

fn errors_end_the_run(stream: &Stream) -> TestResult {
    let outcome = Timer::new().run(stream, || ceil_div(1, 0).map(drop));
    assert!(matches!(outcome, Err(Error::DivisionByZero)));
    let outcome = Timer::new().run(stream, || -> TestResult { Err("its own".into()) });
    assert_eq!(outcome.unwrap_err().to_string(), "its own");
    Ok(())
}
