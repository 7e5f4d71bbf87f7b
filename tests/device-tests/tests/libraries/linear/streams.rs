//! Products among streams, threads and graphs.

use std::thread;

use hip_libs::blas::Matrix;
use hip_libs::blas::linear::{Activation, Epilogue, Linear, f8e4m3fn};
use hip_libs::{ErrorKind, f16};
use hip_safe::{Buffer, DeviceSlice, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use super::lacks;
use crate::assert_refused;

const N: usize = 16;

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_graph_outlives_all_that_it_uses,
        threads_share_one_handle_with_buffers_of_their_own_streams
    ];
    let scales = Test::new(
        "a_replay_reads_the_current_scales",
        a_replay_reads_the_current_scales,
    );
    tests.push(scales.ignore_if(|device| lacks(device, Linear::supports::<f8e4m3fn>)));
    tests
}

fn filled(stream: &Stream, len: usize, value: f32) -> hip_safe::Result<Buffer<f16>> {
    stream.upload(&vec![f16::from_f32(value); len])
}

#[track_caller]
fn assert_all(values: &DeviceSlice<f16>, expected: f32) {
    assert_eq!(values.to_vec().unwrap(), [f16::from_f32(expected); N * N]);
}

/// The capture sees each shape first, and compiles the second pass.
fn a_graph_outlives_all_that_it_uses(stream: &Stream) -> TestResult {
    let linear = Linear::new(stream)?;
    let (mut x, weights) = (filled(stream, N * N, 0.0)?, filled(stream, N * N, 0.25)?);
    let biases = [filled(stream, N, 1.0)?, filled(stream, N, 2.0)?];
    let (mut hidden, mut y) = (filled(stream, N * N, 0.0)?, filled(stream, N * N, 0.0)?);
    let graph = stream.capture(|| {
        assert_refused(
            Linear::new(stream),
            ErrorKind::InvalidState,
            "captures a graph",
        );
        let [first, second] = biases
            .each_ref()
            .map(|bias| Epilogue::new().bias(bias).activation(Activation::Relu));
        let weights = Matrix::column_major(&weights, N, N);
        linear.product(
            Matrix::row_major(&x, N, N),
            weights,
            Matrix::row_major(&mut hidden, N, N),
            first,
        )?;
        linear.product(
            Matrix::row_major(&hidden, N, N),
            weights,
            Matrix::column_major(&mut y, N, N),
            second,
        )
    })?;
    assert_all(&y, 0.0);
    drop((linear, weights, biases, hidden));
    // They would get the freed memory.
    let _others = [N, N, N * N, N * N].map(|len| filled(stream, len, f32::NAN));
    for (input, expected) in [(1.0, 22.0), (-1.0, 2.0)] {
        x.copy_from(&filled(stream, N * N, input)?)?;
        graph.launch()?;
        assert_all(&y, expected);
    }
    Ok(())
}

fn a_replay_reads_the_current_scales(stream: &Stream) -> TestResult {
    let (linear, x) = (
        Linear::new(stream)?,
        stream.upload(&[f8e4m3fn::ONE; N * N])?,
    );
    let (mut scales, mut y) = (stream.zeros::<f32>(2)?, filled(stream, N * N, 0.0)?);
    let graph = stream.capture(|| {
        let (a, c) = (Matrix::row_major(&x, N, N), Matrix::row_major(&mut y, N, N));
        let (a_scale, b_scale) = (scales.slice(..1)?, scales.slice(1..)?);
        linear.scaled_product(a, &a_scale, a.transposed(), &b_scale, c, Epilogue::new())
    })?;
    for pair in [[1.0, 2.0], [0.5, 3.0]] {
        scales.copy_from_host(&pair)?;
        graph.launch()?;
        assert_all(&y, N as f32 * pair[0] * pair[1]);
    }
    Ok(())
}

/// They have one shape, and so one descriptor, but each has a bias of its own.
fn threads_share_one_handle_with_buffers_of_their_own_streams(stream: &Stream) -> TestResult {
    let linear = Linear::new(stream)?;
    let count = |step: f32| -> hip_libs::Result<()> {
        let own = stream.device().stream()?;
        let (x, mut y) = (filled(&own, N * N, 1.0)?, filled(&own, N * N, 0.0)?);
        for added in [step, 2.0 * step, 3.0 * step] {
            let (a, bias) = (Matrix::row_major(&x, N, N), filled(&own, N, added)?);
            linear.product(
                a,
                a.transposed(),
                Matrix::row_major(&mut y, N, N),
                Epilogue::new().bias(&bias),
            )?;
            assert_all(&y, N as f32 + added);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [1.0, 10.0].map(|step| scope.spawn(move || count(step)));
        threads
            .into_iter()
            .try_for_each(|thread| Ok(thread.join().unwrap()?))
    })
}
