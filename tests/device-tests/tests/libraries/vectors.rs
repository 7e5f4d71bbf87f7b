//! gemv and the operations on vectors, judged by the test utilities' references.

use std::any::TypeId;

use hip_libs::blas::{Blas, Matrix, Scalar, Strided};
use hip_libs::rocblas_sys::rocblas_set_workspace;
use hip_libs::{Complex, bf16, f16};
use hip_safe::Stream;
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparable, ComputeType, Contraction, Floating, Reduce, Reduction, TensorDescriptor,
    assert_close,
};

use crate::gemm::{Operand, random};
use crate::is_not_amd;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        in_f16,
        in_bf16,
        in_f32,
        in_f64,
        in_complex_f32,
        in_complex_f64,
        conjugates,
        empty_vectors
    ];
    let of_rocblas = tests![a_gemv_with_too_little_scratch_memory_succeeds].into_iter();
    all.extend(of_rocblas.map(|test| test.ignore_if(is_not_amd)));
    all
}

/// `five` is the norm of `three_four`.
fn all<T>(
    stream: &Stream,
    [alpha, beta]: [T::Compute; 2],
    three_four: &[T],
    five: T::Real,
) -> TestResult
where
    T: Scalar<Compute: Floating + Comparable<T::Wide>, Real: Floating>
        + Floating
        + Comparable<T::Wide>,
{
    let blas = Blas::new(stream)?;
    let mut rng = fastrand::Rng::with_seed(3);
    for seed in 0..if size() == Size::Small { 2 } else { 20 } {
        let ([m, n], [x_step, y_step]) = (
            [(); 2].map(|()| rng.usize(1..70)),
            [(); 2].map(|()| rng.usize(1..4)),
        );
        let vector = |len, step| TensorDescriptor::with_strides(&[len], &[step]);
        let (x_host, y_host) = (
            random::<T>(m.max(n) * x_step, seed),
            random::<T>(m * y_step, !seed),
        );
        let (x, mut y) = (stream.upload(&x_host)?, stream.upload(&y_host)?);
        let (x_tensor, y_tensor) = (vector(m, x_step)?, vector(m, y_step)?);

        let a = Operand::<T>::new(stream, [1, m, n], 1, &mut rng);
        blas.gemv(
            alpha,
            a.matrix(),
            Strided::new(&x, n, x_step),
            beta,
            Strided::new(&mut y, m, y_step),
        )?;
        let gemv =
            Contraction::new("bmn,n->m", &a.tensor, &vector(n, x_step)?, &y_tensor)?.alpha(alpha);
        assert_close!(
            y.to_vec()?,
            gemv.on_host_adding(&a.values, &x_host, beta, &y_host)?
        );

        y.copy_from_host(&y_host)?;
        let x = Strided::new(&x, m, x_step);
        let dot = Contraction::new("m,m->", &x_tensor, &y_tensor, &TensorDescriptor::new(&[])?)?;
        assert_close!(
            [blas.dot(x, Strided::new(&y, m, y_step))?],
            dot.on_host(&x_host, &y_host)?
        );

        blas.axpy(alpha, x, Strided::new(&mut y, m, y_step))?;
        let (sum, axpy) = (
            y.to_vec()?,
            Reduction::new(Reduce::Sum, "m->m", &x_tensor, &y_tensor)?.alpha(alpha),
        );
        // rocBLAS rounds the product of a bf16 before it adds.
        let is_bf16 = TypeId::of::<T>() == TypeId::of::<bf16>();
        let axpy = if is_bf16 {
            axpy.compute(ComputeType::Bf16)
        } else {
            axpy
        };
        assert_close!(sum, axpy.on_host_adding(&x_host, 1f32, &y_host)?);

        blas.scal(beta, Strided::new(&mut y, m, y_step))?;
        let (scaled, scal) = (
            y.to_vec()?,
            Reduction::new(Reduce::Sum, "m->m", &y_tensor, &y_tensor)?.alpha(beta),
        );
        assert_close!(scaled, scal.on_host(&sum)?);
        assert!((0..scaled.len()).all(|at| at % y_step == 0 || scaled[at] == y_host[at]));
    }
    assert_eq!(blas.nrm2(&stream.upload(three_four)?)?, five);
    Ok(())
}

/// The squares are beyond f16.
fn in_f16(stream: &Stream) -> TestResult {
    all(
        stream,
        [1.5, -0.5],
        &[768.0, -1024.0].map(f16::from_f32),
        1280.0,
    )
}

fn in_bf16(stream: &Stream) -> TestResult {
    all(stream, [1.5, -0.5], &[3.0, -4.0].map(bf16::from_f32), 5.0)
}

fn in_f32(stream: &Stream) -> TestResult {
    all(stream, [1.5, -0.5], &[3f32, -4.0], 5.0)
}

fn in_f64(stream: &Stream) -> TestResult {
    all(stream, [1.5, -0.5], &[3f64, -4.0], 5.0)
}

fn in_complex_f32(stream: &Stream) -> TestResult {
    all(
        stream,
        [Complex::new(1.5, 2.0), Complex::new(-0.5, 1.0)],
        &[Complex::new(3f32, -4.0)],
        5.0,
    )
}

fn in_complex_f64(stream: &Stream) -> TestResult {
    all(
        stream,
        [Complex::new(1.5, 2.0), Complex::new(-0.5, 1.0)],
        &[Complex::new(3f64, -4.0)],
        5.0,
    )
}

fn conjugates(stream: &Stream) -> TestResult {
    let (blas, i) = (Blas::new(stream)?, Complex::<f32>::I);
    let x = stream.upload(&[i, 2.0 * i])?;
    assert_eq!(
        [blas.dot(&x, &x)?, blas.dotc(&x, &x)?],
        [-5.0, 5.0].map(Complex::from)
    );

    let (a, mut y) = (
        stream.upload(&[i, 2.0 * i, 3.0 * i, 4.0 * i])?,
        stream.zeros(2)?,
    );
    for (a, expected) in [
        (Matrix::row_major(&a, 2, 2), [7.0, 10.0]),
        (Matrix::column_major(&a, 2, 2), [5.0, 11.0]),
    ] {
        blas.gemv(Complex::ONE, a.adjoint(), &x, Complex::ZERO, &mut y)?;
        assert_eq!(y.to_vec()?, expected.map(Complex::from));
    }
    Ok(())
}

fn empty_vectors(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let (none, mut y) = (stream.zeros::<f32>(0)?, stream.upload(&[1f32, 2.0])?);
    assert_eq!(
        [
            blas.dot(&y, &y)?,
            blas.dot(&none, &none)?,
            blas.nrm2(&none)?
        ],
        [5.0, 0.0, 0.0]
    );
    assert_eq!(blas.nrm2(&stream.zeros::<f16>(0)?)?, 0.0);
    blas.gemv(1.0, Matrix::row_major(&none, 2, 0), &none, 3.0, &mut y)?;
    blas.gemv(
        1.0,
        Matrix::row_major(&none, 0, 2),
        &y,
        3.0,
        stream.zeros(0)?,
    )?;
    blas.axpy(1.0, &none, y.slice_mut(..0)?)?;
    blas.scal(2.0, stream.zeros::<f32>(0)?)?;
    assert_eq!(y.to_vec()?, [3.0, 6.0]);
    Ok(())
}

/// rocBLAS wants some for a few long rows, and without it reports `perf_degraded`.
fn a_gemv_with_too_little_scratch_memory_succeeds(stream: &Stream) -> TestResult {
    const COLUMNS: usize = 8192;
    let (mut scratch, blas) = (stream.zeros::<u8>(4)?, Blas::new(stream)?);
    let start = scratch.as_mut_ptr().cast();
    // SAFETY: the memory outlives the handle's work, which is all on this stream.
    let shrink = |handle| unsafe { rocblas_set_workspace(handle, start, 4) };
    blas.enqueue(stream.work("shrink"), shrink)?.result()?;
    let (ones, mut y) = (
        stream.upload(&[1f32; 2 * COLUMNS])?,
        stream.zeros::<f32>(2)?,
    );
    let a = Matrix::row_major(&ones, 2, COLUMNS);
    blas.gemv(1.0, a, ones.slice(..COLUMNS)?, 0.0, &mut y)?;
    assert_eq!(y.to_vec()?, [COLUMNS as f32; 2]);
    Ok(())
}
