//! Fourier transforms, judged by the sum that defines them.

use std::f64::consts::TAU;
use std::thread;
use std::time::Duration;

use hip_libs::fft::{Fft, Precision, RealFft};
use hip_libs::{Complex, ErrorKind};
use hip_safe::Stream;
use hiptensor_test_util::Floating;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};

use crate::assert_refused;
use crate::gemm::random;

pub fn tests() -> Vec<Test> {
    tests![
        complex_in_f32,
        complex_in_f64,
        real_in_f32,
        real_in_f64,
        a_graph_outlives_its_plan,
        a_replay_never_comes_between_a_copy_and_its_transform,
        plans_come_and_go_beside_a_capture,
        refusals,
    ]
}

fn shapes() -> &'static [(&'static [usize], usize)] {
    const ALL: &[(&[usize], usize)] = &[
        (&[16], 3),
        (&[4, 5], 2),
        (&[3, 4, 6], 1),
        (&[1], 2),
        (&[2], 1),
        (&[7], 3),
        (&[131], 2),
        (&[6, 1], 2),
        (&[1, 6], 1),
        (&[5, 3, 7], 2),
        (&[1, 1, 1], 1),
        (&[360], 1),
    ];
    if size() == Size::Small {
        &ALL[..3]
    } else {
        ALL
    }
}

/// Each signal's transform, with `sign` in the exponent.
fn by_definition(signals: &[Complex<f64>], lengths: &[usize], sign: f64) -> Vec<Complex<f64>> {
    let turns = |mut a: usize, mut b: usize| -> f64 {
        let along = |&length: &usize| {
            let product = (a % length) * (b % length) % length;
            (a, b) = (a / length, b / length);
            product as f64 / length as f64
        };
        lengths.iter().rev().map(along).sum()
    };
    let transform = |signal: &[Complex<f64>]| -> Vec<_> {
        let at = |k| {
            (signal.iter().enumerate())
                .map(|(j, x)| x * Complex::cis(sign * TAU * turns(j, k)))
                .sum()
        };
        (0..signal.len()).map(at).collect()
    };
    signals
        .chunks(lengths.iter().product())
        .flat_map(transform)
        .collect()
}

fn widen<T: Into<f64> + Copy>(values: &[Complex<T>]) -> Vec<Complex<f64>> {
    values
        .iter()
        .map(|it| Complex::new(it.re.into(), it.im.into()))
        .collect()
}

fn widen_real<T: Into<f64> + Copy>(values: &[T]) -> Vec<Complex<f64>> {
    values.iter().map(|&it| it.into().into()).collect()
}

/// An FFT's error is relative to the size of the whole result.
#[track_caller]
fn assert_near<T>(actual: &[Complex<f64>], expected: &[Complex<f64>], lengths: &[usize]) {
    let limit = if size_of::<T>() == 4 { 2e-6 } else { 1e-13 };
    let error: f64 = actual
        .iter()
        .zip(expected)
        .map(|(a, b)| (a - b).norm_sqr())
        .sum();
    let error = (error / expected.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt();
    assert!(
        actual.len() == expected.len() && error < limit,
        "{lengths:?} is off by {error:e}"
    );
}

fn complex<T: Precision + Into<f64>>(stream: &Stream) -> TestResult
where
    Complex<T>: Floating,
{
    for &(lengths, batch) in shapes() {
        let fft = Fft::<T>::new(stream, lengths, batch)?;
        let values = random::<Complex<T>>(fft.signal_len(), 1);
        let (input, mut output) = (stream.upload(&values)?, stream.zeros(values.len())?);
        for (sign, run, run_in_place) in [
            (
                -1.0,
                Fft::forward as fn(&_, &_, &mut _) -> _,
                Fft::forward_in_place as fn(&_, &mut _) -> _,
            ),
            (1.0, Fft::inverse, Fft::inverse_in_place),
        ] {
            let expected = by_definition(&widen(&values), lengths, sign);
            run(&fft, &input, &mut output)?;
            assert_near::<T>(&widen(&output.to_vec()?), &expected, lengths);
            assert_eq!(input.to_vec()?, values);
            output.copy_from(&input)?;
            run_in_place(&fft, &mut output)?;
            assert_near::<T>(&widen(&output.to_vec()?), &expected, lengths);
        }
    }
    Ok(())
}

fn real<T: Precision + Floating + Into<f64>>(stream: &Stream) -> TestResult {
    for &(lengths, batch) in shapes() {
        let fft = RealFft::<T>::new(stream, lengths, batch)?;
        let (values, last) = (random::<T>(fft.signal_len(), 2), lengths[lengths.len() - 1]);
        let whole = by_definition(&widen_real(&values), lengths, -1.0);
        let expected: Vec<_> = whole
            .chunks(last)
            .flat_map(|row| &row[..last / 2 + 1])
            .copied()
            .collect();
        let scale = lengths.iter().product::<usize>() as f64;
        let scaled: Vec<_> = widen_real(&values).iter().map(|it| it * scale).collect();

        let mut signal = stream.upload(&values)?;
        let (mut spectrum, mut back) = (
            stream.zeros(fft.spectrum_len())?,
            stream.zeros(values.len())?,
        );
        fft.forward(&signal, &mut spectrum)?;
        fft.inverse(&spectrum, &mut back)?;
        assert_eq!(signal.to_vec()?, values);
        assert_near::<T>(&widen(&spectrum.to_vec()?), &expected, lengths);
        assert_near::<T>(&widen_real(&back.to_vec()?), &scaled, lengths);

        spectrum.zero()?;
        fft.forward_destroying_input(&mut signal, &mut spectrum)?;
        fft.inverse_destroying_input(&mut spectrum, &mut signal)?;
        assert_near::<T>(&widen_real(&signal.to_vec()?), &scaled, lengths);
    }
    Ok(())
}

fn complex_in_f32(stream: &Stream) -> TestResult {
    complex::<f32>(stream)
}

fn complex_in_f64(stream: &Stream) -> TestResult {
    complex::<f64>(stream)
}

fn real_in_f32(stream: &Stream) -> TestResult {
    real::<f32>(stream)
}

fn real_in_f64(stream: &Stream) -> TestResult {
    real::<f64>(stream)
}

/// A prime length needs a work area.
fn a_graph_outlives_its_plan(stream: &Stream) -> TestResult {
    let (fft, values) = (
        RealFft::<f32>::new(stream, &[131], 1)?,
        random::<f32>(131, 3),
    );
    let (signal, mut spectrum) = (stream.upload(&values)?, stream.zeros(fft.spectrum_len())?);
    let graph = stream.capture(|| {
        assert_refused(
            Fft::<f32>::new(stream, &[4], 1),
            ErrorKind::InvalidState,
            "captures a graph",
        );
        fft.forward(&signal, &mut spectrum)
    })?;
    drop((fft, signal));
    let _other = [(); 4].map(|()| stream.upload(&[f32::NAN; 132]));
    graph.launch()?;
    graph.launch()?;
    let expected = by_definition(&widen_real(&values), &[131], -1.0);
    assert_near::<f32>(&widen(&spectrum.to_vec()?), &expected[..66], &[131]);
    Ok(())
}

/// On AMD, planning during any capture would fail and spoil it.
fn plans_come_and_go_beside_a_capture(stream: &Stream) -> TestResult {
    let other = stream.device().stream()?;
    let [fft, spare] = [stream, &other].map(|stream| Fft::<f32>::new(stream, &[16], 3));
    let (fft, spare, mut values) = (fft?, spare?, stream.upload(&[Complex::ONE; 48])?);
    thread::scope(|scope| {
        let mut planner = None;
        let graph = stream.capture(|| {
            scope.spawn(|| drop(spare)).join().unwrap();
            planner = Some(scope.spawn(|| Fft::<f32>::new(&other, &[16], 3)));
            thread::sleep(Duration::from_millis(200));
            fft.forward_in_place(&mut values)
        })?;
        planner.unwrap().join().unwrap()?;
        graph.launch()?;
        assert_eq!(values.to_vec()?[16], Complex::from(16.0));
        Ok(())
    })
}

fn refusals(stream: &Stream) -> TestResult {
    let refused = |outcome, text| assert_refused::<()>(outcome, ErrorKind::InvalidInput, text);
    let plan = |lengths: &[usize], batch| Fft::<f32>::new(stream, lengths, batch).map(drop);
    refused(plan(&[], 1), "1 to 3 lengths, not 0");
    refused(plan(&[2; 4], 1), "1 to 3 lengths, not 4");
    refused(plan(&[4, 0], 1), "has no elements");
    refused(plan(&[4], 0), "has no elements");
    refused(plan(&[1 << 50], 1), "larger than the memory");
    refused(plan(&[1 << 32, 1 << 32], 2), "larger than the memory");

    let (fft, real) = (
        Fft::<f32>::new(stream, &[16], 3)?,
        RealFft::<f32>::new(stream, &[16], 3)?,
    );
    let (mut parts, mut whole, mut half) = (
        stream.zeros::<f32>(49)?,
        stream.zeros(48)?,
        stream.zeros(27)?,
    );
    refused(
        fft.forward(&half, &mut whole),
        "input has 27 elements, but an FFT of [16] with a batch of 3 needs 48",
    );
    refused(fft.inverse(&whole, &mut half), "output has 27 elements");
    refused(real.forward(&parts, &mut half), "signal has 49 elements");
    refused(
        real.forward(&*parts.slice(1..)?, &mut whole),
        "spectrum has 48 elements",
    );
    refused(
        real.inverse(&half, &mut *parts.slice_mut(1..)?),
        "needs a multiple of 8",
    );
    Ok(())
}

fn a_replay_never_comes_between_a_copy_and_its_transform(stream: &Stream) -> TestResult {
    let fft = RealFft::<f32>::new(stream, &[16], 3)?;
    let (ones, twos) = (stream.upload(&[1.0; 48])?, stream.upload(&[2.0; 48])?);
    let (mut ours, mut theirs) = (stream.zeros(27)?, stream.zeros(27)?);
    let graph = stream.capture(|| fft.forward(&twos, &mut theirs))?;
    let rounds = if size() == Size::Small { 5 } else { 1000 };
    thread::scope(|scope| {
        let replays = scope.spawn(|| {
            (0..rounds).try_for_each(|_| graph.launch().and_then(|()| stream.synchronize()))
        });
        for _ in 0..rounds {
            fft.forward(&ones, &mut ours)?;
            assert_eq!(ours.to_vec()?[0], Complex::from(16.0));
        }
        Ok(replays.join().unwrap()?)
    })
}
