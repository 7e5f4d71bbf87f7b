//! Operands that do not fit, and types that the GPU lacks.

use hip_libs::blas::Matrix;
use hip_libs::blas::linear::{Epilogue, Float8, Linear, f8e4m3fn, f8e4m3fnuz};
use hip_libs::{ErrorKind, f16};
use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::{assert_refused, is_cpu};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![operands_that_do_not_fit_are_named];
    let lacking = Test::new(
        "a_type_that_the_gpu_lacks_is_an_error",
        a_type_that_the_gpu_lacks_is_an_error,
    );
    tests.push(lacking.ignore_if(|_| is_cpu().then(|| "the processor has every type".to_owned())));
    tests
}

fn operands_that_do_not_fit_are_named(stream: &Stream) -> TestResult {
    let linear = Linear::new(stream)?;
    let (x, mut y) = (stream.zeros::<f16>(6)?, stream.upload(&[f16::ONE; 4])?);
    let (a, plain) = (Matrix::row_major(&x, 2, 3), Epilogue::new());
    let (b, inner) = (a.transposed(), Matrix::row_major(&x, 2, 0));
    for (a, b, count, epilogue, text) in [
        (a, a, 1, plain, "product: a is 2 x 3, so b must have 3 rows"),
        (a.stride(4), b, 1, plain, "a is 2 x 3 and spans 7 elements"),
        (a, b, 2, plain, "c is a batch of 2 times 2 x 2 and spans 8"),
        (
            a,
            b,
            1,
            plain.bias(&x),
            "the bias has 6 elements, but it must have 2",
        ),
        (
            inner,
            inner.transposed(),
            1,
            plain,
            "needs at least one column",
        ),
    ] {
        let c = Matrix::row_major(&mut y, 2, 2).batch(count);
        assert_refused(
            linear.product(a, b, c, epilogue),
            ErrorKind::InvalidInput,
            text,
        );
    }
    let (bytes, scales) = (stream.zeros::<f8e4m3fn>(4)?, stream.zeros::<f32>(2)?);
    let (square, c) = (
        Matrix::row_major(&bytes, 2, 2),
        Matrix::row_major(&mut y, 2, 2),
    );
    let outcome = linear.scaled_product(square, &scales.slice(..1)?, square, &scales, c, plain);
    assert_refused(
        outcome,
        ErrorKind::InvalidInput,
        "b_scale has 2 elements, but it must have 1",
    );
    let (other, scale) = (stream.zeros::<f8e4m3fnuz>(4)?, scales.slice(..1)?);
    let (other, c) = (
        Matrix::row_major(&other, 2, 2),
        Matrix::row_major(&mut y, 2, 2),
    );
    let outcome = linear.scaled_product(square, &scale, other, &scale, c, plain);
    assert_refused(
        outcome,
        ErrorKind::InvalidInput,
        "no GPU multiplies f8e4m3fn by f8e4m3fnuz",
    );

    // An empty result is no error.
    linear.product(
        Matrix::row_major(&x, 0, 3),
        b,
        Matrix::row_major(&mut y, 0, 2),
        plain,
    )?;
    assert_eq!(y.to_vec()?, [f16::ONE; 4]);
    Ok(())
}

/// No GPU has both kinds of 8-bit floats.
fn a_type_that_the_gpu_lacks_is_an_error(stream: &Stream) -> TestResult {
    fn refuse<T: Float8>(linear: &Linear) -> TestResult {
        assert!(!linear.supports::<T>()?);
        let stream = linear.stream();
        let (x, scale, mut y) = (
            stream.zeros::<T>(256)?,
            stream.upload(&[1.0])?,
            stream.zeros::<f16>(256)?,
        );
        let (a, c) = (
            Matrix::row_major(&x, 16, 16),
            Matrix::row_major(&mut y, 16, 16),
        );
        let outcome = linear.scaled_product(a, &scale, a.transposed(), &scale, c, Epilogue::new());
        assert_refused(
            outcome,
            ErrorKind::Unavailable,
            "On this GPU it multiplies f16",
        );
        Ok(())
    }
    let linear = Linear::new(stream)?;
    match linear.supports::<f8e4m3fn>()? {
        true => refuse::<f8e4m3fnuz>(&linear),
        false => refuse::<f8e4m3fn>(&linear),
    }
}
