//! Norms over the whole range of each type.

use hip_libs::blas::{Blas, Scalar, Strided};
use hip_libs::{Complex, bf16, f16};
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};

pub fn tests() -> Vec<Test> {
    tests![
        of_f32,
        of_f64,
        of_bf16,
        of_f16,
        dots_of_16_bits_count_each_element_once,
        of_complex_numbers,
        of_a_long_strided_vector,
        of_what_is_not_finite,
        a_graph_rescales_only_the_replays_that_need_it,
    ]
}

#[track_caller]
fn assert_near<R: Into<f64>>(norm: R, expected: f64) {
    let (norm, epsilon) = (
        norm.into(),
        [f32::EPSILON.into(), f64::EPSILON][size_of::<R>() / 8],
    );
    assert!(
        (norm - expected).abs() <= 8.0 * epsilon * expected,
        "{norm:e} is not {expected:e}"
    );
}

/// Through both calls.
fn check<T>(blas: &Blas, values: &[T], expected: f64) -> TestResult
where
    T: Scalar<Real: Into<f64>>,
{
    let (x, mut norm) = (blas.stream().upload(values)?, blas.stream().zeros(1)?);
    assert_near(blas.nrm2(&x)?, expected);
    blas.nrm2_into(&x, &mut norm)?;
    assert_near(norm.to_vec()?[0], expected);
    Ok(())
}

/// At 1e-22 the squares are subnormal, and keep only a few bits.
fn of_f32(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    for unit in [
        0.0,
        f32::from_bits(1),
        1e-30,
        1e-22,
        1.0,
        1e30,
        f32::MAX / 5.1,
    ] {
        check(&blas, &[3.0 * unit, -4.0 * unit], 5.0 * f64::from(unit))?;
    }
    check(&blas, &[1e-30f32, 1e30, 1.0], 1e30)
}

fn of_f64(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    for unit in [f64::from_bits(1), 1e-200, 1e-160, 1e200, f64::MAX / 5.1] {
        check(&blas, &[3.0 * unit, -4.0 * unit], 5.0 * unit)?;
    }
    Ok(())
}

fn of_bf16(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    for unit in [0.0, 2f32.powi(-100), 2f32.powi(-20), 2f32.powi(100)] {
        check(
            &blas,
            &[3.0 * unit, -4.0 * unit].map(bf16::from_f32),
            5.0 * f64::from(unit),
        )?;
    }
    Ok(())
}

fn of_f16(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    for unit in [0.0, 2f32.powi(-24), 2f32.powi(13)] {
        check(
            &blas,
            &[3.0 * unit, -4.0 * unit].map(f16::from_f32),
            5.0 * f64::from(unit),
        )?;
    }
    Ok(())
}

/// Small whole numbers keep every sum exact, at each alignment, stride and number of blocks.
fn dots_of_16_bits_count_each_element_once(stream: &Stream) -> TestResult {
    let (blas, mut random) = (Blas::new(stream)?, fastrand::Rng::with_seed(1));
    let (cases, longest) = if size() == Size::Small {
        (12, 20_000)
    } else {
        (60, 1_000_000)
    };
    let numbers: Vec<_> = (0..2 * longest + 9)
        .map(|_| f32::from(random.i8(-3..=3)))
        .collect();
    let halves = stream.upload(
        &numbers
            .iter()
            .map(|&x| f16::from_f32(x))
            .collect::<Vec<_>>(),
    )?;
    let brains = stream.upload(
        &numbers
            .iter()
            .map(|&x| bf16::from_f32(x))
            .collect::<Vec<_>>(),
    )?;
    for case in 0..cases {
        let len = random.usize(..[10, 100, longest][case % 3]);
        let first = random.usize(..9);
        let second = [first, (first + 8) % 16, random.usize(..9)][random.usize(..3)].min(9);
        let strides = [[1, 1], [1, 1], [2, 1], [1, 2]][case % 4];
        let term = |at| numbers[first + at * strides[0]] * numbers[second + at * strides[1]];
        macro_rules! dot {
            ($memory:ident) => {
                blas.dot(
                    Strided::new($memory.slice(first..)?, len, strides[0]),
                    Strided::new($memory.slice(second..)?, len, strides[1]),
                )?
            };
        }
        let expected: f32 = (0..len).map(term).sum();
        assert_eq!(
            [dot!(halves), dot!(brains)],
            [expected; 2],
            "{len} from {first} and {second}"
        );
    }
    Ok(())
}

fn of_complex_numbers(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    check(
        &blas,
        &[Complex::new(3e30f32, -4e30), Complex::new(0.0, 12e30)],
        13e30,
    )?;
    check(
        &blas,
        &[Complex::new(3e-200, -4e-200), Complex::new(0.0, 12e-200)],
        13e-200,
    )
}

/// It takes several blocks, and what lies between its elements must not count.
fn of_a_long_strided_vector(stream: &Stream) -> TestResult {
    let root = if size() == Size::Small { 100 } else { 1100 };
    let (blas, unit) = (Blas::new(stream)?, 2f32.powi(100));
    let x = stream.upload(&[unit, f32::NAN].repeat(root * root))?;
    let norm = blas.nrm2(Strided::new(&x, root * root, 2))?;
    assert_near(norm, f64::from(unit) * root as f64);
    Ok(())
}

fn of_what_is_not_finite(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    assert_eq!(blas.nrm2(&stream.upload(&[f32::MAX; 2])?)?, f32::INFINITY);
    assert!(blas.nrm2(&stream.upload(&[1e30, f32::NAN])?)?.is_nan());
    Ok(())
}

/// The kernel's first use is inside the capture.
fn a_graph_rescales_only_the_replays_that_need_it(stream: &Stream) -> TestResult {
    let (blas, mut x, mut norm) = (
        Blas::new(stream)?,
        stream.zeros::<f32>(2)?,
        stream.zeros(1)?,
    );
    let graph = stream.capture(|| blas.nrm2_into(&x, &mut norm))?;
    drop(blas);
    for unit in [1e30, 1.0, 1e-30] {
        x.copy_from_host(&[3.0 * unit, 4.0 * unit])?;
        graph.launch()?;
        assert_near(norm.to_vec()?[0], 5.0 * f64::from(unit));
    }
    Ok(())
}
