//! What BLAS must never be handed. Each refusal names its operand and changes nothing.

use hip_libs::blas::{Blas, Matrix, Strided};
use hip_libs::{Complex, ErrorKind};
use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        matrices,
        any_layout_that_passes_fits,
        vectors,
        complex_operands
    ];
    all.push(
        Test::new("another_device", another_device).ignore_if(device_tests::lacks_a_second_device),
    );
    all
}

#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: hip_libs::Result<T>, text: &str) {
    crate::assert_refused(outcome, ErrorKind::InvalidInput, text);
}

fn matrices(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let (input, mut output) = (stream.upload(&[1f32; 12])?, stream.upload(&[7f32; 12])?);
    let of = |rows, columns| Matrix::row_major(&input, rows, columns);
    let mut gemm = |a, b, [rows, columns, count, step]: [usize; 4]| {
        let c = Matrix::row_major(&mut output, rows, columns)
            .batch(count)
            .batch_stride(step);
        blas.gemm(1.0, a, b, 0.0, c)
    };
    let (square, huge) = ([2, 2, 1, 0], 1 << 31);
    refused(
        gemm(of(2, 3), of(2, 2), square),
        "gemm: a is 2 x 3, so b must have 3 rows, but it is 2 x 2",
    );
    refused(
        gemm(of(2, 3), of(3, 3), square),
        "c is 2 x 2, but the product is 2 x 3",
    );
    refused(
        gemm(of(2, 7), of(7, 2), square),
        "a is 2 x 7 and spans 14 elements, but its memory has 12",
    );
    refused(
        gemm(of(2, 2), of(2, 2).stride(11), square),
        "b is 2 x 2 and spans 13",
    );
    refused(
        gemm(of(4, 1), of(1, 4), [4, 4, 1, 0]),
        "c is 4 x 4 and spans 16",
    );
    refused(
        gemm(of(2, 2).stride(1), of(2, 2), square),
        "a is 2 x 2, so its stride of 1 is shorter than a row",
    );
    refused(
        gemm(of(2, 2).batch(3), of(2, 2), [2, 2, 2, 4]),
        "a is a batch of 3 times 2 x 2, but c is a batch of 2",
    );
    refused(
        gemm(
            of(2, 2),
            of(2, 2).batch(2).batch_stride(usize::MAX),
            [2, 2, 2, 4],
        ),
        "b is a batch of 2 times 2 x 2 and spans",
    );
    for step in 0..4 {
        refused(
            gemm(of(2, 2), of(2, 2), [2, 2, 2, step]),
            "neither follow each other nor lie side by side",
        );
    }
    refused(
        gemm(of(huge, 0), of(0, 0), [huge, 0, 1, 0]),
        "the number of rows of a is 2147483648",
    );
    refused(
        gemm(of(2, 2), of(2, 2).stride(huge), square),
        "the stride of b is 2147483648",
    );
    refused(
        gemm(of(2, 2), of(2, 2), [2, 2, huge, 0]),
        "the batch of c is 2147483648",
    );
    assert_eq!(output.to_vec()?, [7.0; 12]);
    Ok(())
}

/// Whatever is accepted writes each element of the result once, and nothing else.
fn any_layout_that_passes_fits(stream: &Stream) -> TestResult {
    let (blas, mut random) = (Blas::new(stream)?, fastrand::Rng::with_seed(5));
    let ones = stream.upload(&[1f32; 4])?;
    let (mut buffer, mut accepted) = (stream.zeros::<f32>(60)?, 0);
    while accepted < 40 {
        let mut number = |limit| {
            if random.u8(..20) == 0 {
                usize::MAX >> random.u8(..40)
            } else {
                random.usize(..limit)
            }
        };
        let [rows, columns, count, stride, step] = [4, 4, 4, 12, 12].map(&mut number);
        let (a, b) = (
            Matrix::row_major(&ones, rows, 1),
            Matrix::row_major(&ones, 1, columns),
        );
        let c = Matrix::row_major(buffer.slice_mut(20..40)?, rows, columns)
            .stride(stride)
            .batch(count)
            .batch_stride(step);
        match blas.gemm(1.0, a, b, 1.0, c) {
            Err(error) => assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}"),
            Ok(()) if rows == 0 || columns == 0 || count == 0 => {}
            Ok(()) => {
                let values = buffer.to_vec()?;
                let written = |part: &[f32]| part.iter().filter(|&&it| it == 1.0).count();
                assert_eq!(
                    [written(&values), written(&values[20..40])],
                    [rows * columns * count; 2]
                );
                buffer.zero()?;
                accepted += 1;
            }
        }
    }
    Ok(())
}

fn vectors(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let (x, mut y) = (stream.upload(&[1f32; 6])?, stream.upload(&[7f32; 4])?);
    refused(
        blas.axpy(1.0, &x, &mut y),
        "axpy: y has 4 elements, but x has 6",
    );
    refused(
        blas.axpy(1.0, Strided::new(&x, 4, 2), &mut y),
        "x has 4 elements with a stride of 2 and so spans 7",
    );
    refused(
        blas.scal(1.0, Strided::new(&mut y, 2, 0)),
        "scal: x has a stride of 0",
    );
    refused(
        blas.nrm2(Strided::new(&x, usize::MAX, 1)),
        "the length of x is",
    );
    refused(
        blas.dot_into(&x, &x, &mut y),
        "dot: result has 4 elements, and must have 1",
    );
    let a = Matrix::row_major(&x, 1, 6);
    refused(
        blas.gemv(1.0, a, &x, 0.0, &mut y),
        "gemv: y has 4 elements, but a is 1 x 6",
    );
    refused(
        blas.gemv(1.0, a.transposed(), &x, 0.0, &mut y),
        "gemv: x has 6 elements, but a is 6 x 1",
    );
    refused(
        blas.gemv(1.0, a.batch(0), &x, 0.0, &mut y),
        "only gemm takes a batch",
    );
    refused(
        blas.enqueue(stream.device().stream()?.work("other"), drop),
        "of another stream",
    );
    assert_eq!(y.to_vec()?, [7.0; 4]);
    Ok(())
}

fn complex_operands(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let (parts, mut c) = (stream.zeros::<f32>(10)?, stream.zeros::<Complex<f32>>(4)?);
    refused(
        blas.nrm2(parts.slice(1..9)?.cast::<Complex<f32>>()?),
        "needs a multiple of 8",
    );
    let (a, one) = (parts.cast::<Complex<f32>>()?, Complex::ONE);
    let a = Matrix::row_major(&a, 2, 2);
    refused(
        blas.gemm(one, a, a.adjoint(), one, Matrix::column_major(&mut c, 2, 2)),
        "b is conjugated",
    );
    refused(
        blas.gemm(one, a, a, one, Matrix::row_major(&mut c, 2, 2).adjoint()),
        "c is a result",
    );
    Ok(())
}

fn another_device(stream: &Stream) -> TestResult {
    let (x, y) = (stream.zeros::<f32>(1)?, Device::new(1)?.stream()?.zeros(1)?);
    refused(Blas::new(stream)?.dot(&x, &y), "dot: y is on device 1");
    Ok(())
}
