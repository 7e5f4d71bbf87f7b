//! Random numbers.

use std::collections::HashSet;
use std::thread;

use hip_libs::ErrorKind;
use hip_libs::rand::{Float, Generator};
use hip_safe::{DeviceSlice, Stream};
use hiptensor_test_util::Element;
use hiptensor_test_util::convert::{from_f64, to_f64};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};

use crate::assert_refused;

const LEN: usize = 8191;
/// Neither distribution of these tests gives it.
const UNWRITTEN: f64 = -1e9;

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        bad_parameters_are_refused,
        a_capture_is_refused_and_stays_usable
    ];
    let longer = tests![
        a_generator_works_beside_another_streams_capture,
        another_streams_buffer_takes_turns
    ];
    tests.extend(longer.into_iter().map(with_many_calls));
    tests.extend(of_type::<f32>().into_iter().chain(of_type::<f64>()));
    tests
}

/// rocRAND starts 262,144 threads however few numbers it draws, which takes an emulator a while.
fn with_many_calls(test: Test) -> Test {
    test.ignore_for((size() == Size::Small).then_some("it makes too many calls for the small size"))
}

fn of_type<T: Float + Element>() -> [Test; 4] {
    [
        Test::new(
            "uniform_numbers_are_uniform",
            uniform_numbers_are_uniform::<T>,
        ),
        Test::new("normal_numbers_are_normal", normal_numbers_are_normal::<T>),
        with_many_calls(Test::new(
            "a_seed_decides_the_sequence",
            a_seed_decides_the_sequence::<T>,
        )),
        with_many_calls(Test::new(
            "any_slice_gets_fresh_numbers",
            any_slice_gets_fresh_numbers::<T>,
        )),
    ]
    .map(|test| test.in_module(&T::DATA_TYPE.to_string()))
}

fn widened<T: Element>(values: &DeviceSlice<T>) -> hip_libs::Result<Vec<f64>> {
    Ok(values.to_vec()?.into_iter().map(to_f64).collect())
}

/// The share of `values` below each limit must be within five standard errors of its probability.
#[track_caller]
fn assert_distributed(values: &[f64], points: &[(f64, f64)]) {
    let count = values.len() as f64;
    for &(limit, probability) in points {
        let share = values.iter().filter(|&&value| value < limit).count() as f64 / count;
        let error = (probability * (1.0 - probability) / count).sqrt();
        assert!(
            (share - probability).abs() < 5.0 * error,
            "{share} are below {limit}, not {probability}"
        );
    }
}

fn uniform_numbers_are_uniform<T: Float + Element>(stream: &Stream) -> TestResult {
    let mut values = stream.zeros::<T>(LEN)?;
    Generator::new(stream, 1)?.fill_uniform(&mut values)?;
    let values = widened(&values)?;
    assert!(values.iter().all(|&value| value > 0.0 && value <= 1.0));
    assert_distributed(
        &values,
        &[0.01, 0.25, 0.5, 0.75, 0.99].map(|limit| (limit, limit)),
    );
    Ok(())
}

fn normal_numbers_are_normal<T: Float + Element>(stream: &Stream) -> TestResult {
    let mut values = stream.zeros::<T>(LEN)?;
    Generator::new(stream, 2)?.fill_normal(&mut values, from_f64(10.0), from_f64(3.0))?;
    let points = [
        (4.0, 0.02275),
        (7.0, 0.15866),
        (10.0, 0.5),
        (13.0, 0.84134),
        (16.0, 0.97725),
    ];
    assert_distributed(&widened(&values)?, &points);
    Ok(())
}

fn a_seed_decides_the_sequence<T: Float + Element>(stream: &Stream) -> TestResult {
    // The seed changes while the earlier calls may still be queued.
    let draw = |generator: &Generator, next_seed| -> hip_libs::Result<_> {
        let (mut uniform, mut normal) = (stream.zeros::<T>(33)?, stream.zeros::<T>(33)?);
        generator.fill_uniform(&mut uniform)?;
        generator.fill_normal(&mut normal, from_f64(0.0), from_f64(1.0))?;
        generator.set_seed(next_seed)?;
        Ok([widened(&uniform)?, widened(&normal)?].concat())
    };
    let generator = Generator::new(stream, 7)?;
    // The second seed differs only in its high half.
    let (first, other) = (draw(&generator, 7 | 1 << 40)?, draw(&generator, 7)?);
    assert!(
        first
            .iter()
            .zip(&other)
            .all(|(first, other)| first != other)
    );
    assert_eq!(draw(&generator, 0)?, first);
    assert_eq!(draw(&Generator::new(stream, 7)?, 0)?, first);
    Ok(())
}

fn any_slice_gets_fresh_numbers<T: Float + Element>(stream: &Stream) -> TestResult {
    let (generator, mut seen) = (Generator::new(stream, 3)?, HashSet::new());
    for (start, len) in [
        (0, 0),
        (0, 1),
        (0, 1),
        (0, 3),
        (0, 8),
        (0, 8),
        (1, 1),
        (1, 2),
        (1, 12),
        (2, 7),
        (3, 9),
    ] {
        for is_normal in [false, true] {
            let mut all = stream.upload(&[from_f64::<T>(UNWRITTEN); 16])?;
            let mut slice = all.slice_mut(start..start + len)?;
            match is_normal {
                true => generator.fill_normal(&mut slice, from_f64(0.0), from_f64(1.0))?,
                false => generator.fill_uniform(&mut slice)?,
            }
            for (at, value) in widened(&all)?.into_iter().enumerate() {
                let is_inside = (start..start + len).contains(&at);
                assert_eq!(
                    value != UNWRITTEN,
                    is_inside,
                    "element {at}, with {len} from {start}"
                );
                assert!(
                    !is_inside || seen.insert(value.to_bits()),
                    "{value} came twice"
                );
            }
        }
    }
    Ok(())
}

fn bad_parameters_are_refused(stream: &Stream) -> TestResult {
    let (generator, mut values) = (Generator::new(stream, 0)?, stream.zeros::<f32>(5)?);
    for (mean, deviation) in [(f32::NAN, 1.0), (0.0, f32::INFINITY), (0.0, -1.0)] {
        let outcome = generator.fill_normal(&mut values, mean, deviation);
        assert_refused(
            outcome,
            ErrorKind::InvalidInput,
            &format!("the deviation is {deviation}"),
        );
    }
    generator.fill_normal(&mut values, 2.0, 0.0)?;
    assert_eq!(values.to_vec()?, [2.0; 5]);
    Ok(())
}

fn a_capture_is_refused_and_stays_usable(stream: &Stream) -> TestResult {
    let generator = Generator::new(stream, 0)?;
    let (mut noise, mut copy) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
    let graph = stream.capture(|| {
        for outcome in [
            generator.fill_uniform(&mut noise),
            generator.fill_normal(&mut noise, 0.0, 1.0),
            generator.set_seed(1),
        ] {
            assert_refused(
                outcome,
                ErrorKind::InvalidState,
                "every replay would repeat",
            );
        }
        assert_refused(
            Generator::new(stream, 0),
            ErrorKind::InvalidState,
            "captures a graph",
        );
        copy.copy_from(&noise)
    })?;
    let mut replay = || -> hip_libs::Result<_> {
        generator.fill_uniform(&mut noise)?;
        graph.launch()?;
        Ok(copy.to_vec()?)
    };
    assert_ne!(replay()?, replay()?);
    Ok(())
}

/// A library that waits for the whole device at its first numbers, or as it ends a generator, would spoil the capture.
fn a_generator_works_beside_another_streams_capture(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let (generator, mut values) = (Generator::new(&other, 0)?, other.zeros::<f32>(5)?);
    let (mut wide, mut cleared) = (other.zeros::<f64>(LEN)?, stream.upload(&[1u8])?);
    generator.set_seed(1)?;
    let use_and_drop = || -> hip_libs::Result<_> {
        generator.fill_uniform(&mut values)?;
        generator.fill_normal(&mut wide, 0.0, 1.0)?;
        generator.fill_uniform(&mut wide)?;
        generator.fill_normal(&mut values, 100.0, 1.0)?;
        drop(generator);
        Ok(values.to_vec()?)
    };
    let graph = stream.capture(|| -> hip_libs::Result<()> {
        let values = thread::scope(|scope| scope.spawn(use_and_drop).join().unwrap())?;
        assert!(values.iter().all(|&value| value > 90.0), "{values:?}");
        Ok(cleared.zero()?)
    })?;
    graph.launch()?;
    assert_eq!(cleared.to_vec()?, [0]);
    Ok(())
}

fn another_streams_buffer_takes_turns(stream: &Stream) -> TestResult {
    let generator = Generator::new(stream, 0)?;
    let mut values = stream.device().stream()?.zeros::<f64>(1001)?;
    for mean in [1.0, 2.0, 3.0] {
        values.zero()?;
        generator.fill_normal(&mut values, mean, 0.0)?;
        assert_eq!(values.to_vec()?, [mean; 1001]);
    }
    Ok(())
}
