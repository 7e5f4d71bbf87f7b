//! Matrix products, judged by the test utilities' references.

use hip_libs::blas::{Blas, Matrix, ProductOf, Scalar};
use hip_libs::{Complex, bf16, f16};
use hip_safe::{Buffer, Stream};
use hiptensor_test_util::harness::{Size, Test, TestResult, size, tests};
use hiptensor_test_util::{
    Comparable, Contraction, Fill, Floating, TensorDescriptor, Tolerance, assert_close,
};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        in_f16,
        in_bf16,
        in_f32,
        in_f64,
        in_complex_f32,
        in_complex_f64,
        into_f32,
        sums_of_16_bit_types_are_kept_in_f32,
        adjoints,
        what_follows_an_operand_stays_out,
        a_beta_of_zero_ignores_the_result,
        empty_products,
    ];
    let of_the_cpu = tests![a_long_sum_with_one_row_keeps_its_small_terms].into_iter();
    let is_not_cpu = |_| {
        let is_cpu = device_tests::is_cpu();
        (!is_cpu).then(|| "a GPU's library chooses the order of its sums".to_owned())
    };
    all.extend(of_the_cpu.map(|test| test.ignore_if(is_not_cpu)));
    all
}

/// Values in `len` elements.
pub fn random<T: Floating>(len: usize, seed: u64) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    Fill::normal(0.0, 1.0, seed).on_host(&mut values).unwrap();
    values
}

/// A batch of matrices with gaps everywhere, that starts at an odd element of its buffer.
pub struct Operand<T> {
    pub values: Vec<T>,
    pub tensor: TensorDescriptor,
    pub buffer: Buffer<T>,
    shape: [usize; 3],
    is_row_major: bool,
    strides: [usize; 2],
}

impl<T: Floating> Operand<T> {
    /// `shape` is the batch, the rows and the columns. The tensor repeats a single matrix `batch` times.
    pub fn new(
        stream: &Stream,
        shape: [usize; 3],
        batch: usize,
        random: &mut fastrand::Rng,
    ) -> Self {
        let ([count, rows, columns], is_row_major) = (shape, random.bool());
        let (length, lines) = if is_row_major {
            (columns, rows)
        } else {
            (rows, columns)
        };
        let (gap, lie_side_by_side) = (random.usize(..3), random.bool());
        let strides = match lie_side_by_side {
            true => [count * (length + gap), length + gap],
            false => [length + gap, (length + gap) * lines + gap],
        };
        let step = if count == 1 { 0 } else { strides[1] };
        let all = if is_row_major {
            [step, strides[0], 1]
        } else {
            [step, 1, strides[0]]
        };
        let tensor = TensorDescriptor::with_strides(&[batch, rows, columns], &all).unwrap();
        let values = self::random(tensor.span(), random.u64(..));
        let buffer = stream
            .upload(&[&[T::zeroed()], &values[..]].concat())
            .unwrap();
        Self {
            values,
            tensor,
            buffer,
            shape,
            is_row_major,
            strides,
        }
    }

    pub fn layout<M>(&self) -> impl Fn(M) -> Matrix<M> + use<M, T> {
        let Self {
            shape: [count, rows, columns],
            is_row_major,
            strides,
            ..
        } = *self;
        let new = if is_row_major {
            Matrix::row_major
        } else {
            Matrix::column_major
        };
        move |memory| {
            new(memory, rows, columns)
                .stride(strides[0])
                .batch(count)
                .batch_stride(strides[1])
        }
    }

    pub fn matrix(&self) -> Matrix<hip_safe::View<'_, T>> {
        self.layout()(self.buffer.slice(1..).unwrap())
    }
}

fn random_products<T, U>(stream: &Stream, alpha: T::Compute, beta: T::Compute) -> TestResult
where
    T: Scalar<Compute: Floating> + Floating,
    U: ProductOf<T> + Floating<Wide = T::Wide> + Comparable<T::Wide>,
{
    let blas = Blas::new(stream)?;
    let mut random = fastrand::Rng::with_seed(size_of::<T>() as u64);
    for round in 0..if size() == Size::Small { 4 } else { 80 } {
        let [mut m, mut n, mut k] = [(); 3].map(|()| random.usize(1..24));
        // A few rows or columns with long sums, for which libraries have code of their own.
        if round >= 60 {
            *(if random.bool() { &mut m } else { &mut n }) = random.usize(1..5);
            k = random.usize(32..600);
        }
        let batch = random.usize(1..4);
        let [a_count, b_count] = [(); 2].map(|()| if random.u8(..4) == 0 { 1 } else { batch });
        let a = Operand::<T>::new(stream, [a_count, m, k], batch, &mut random);
        let b = Operand::<T>::new(stream, [b_count, k, n], batch, &mut random);
        let mut c = Operand::<U>::new(stream, [batch, m, n], batch, &mut random);
        let layout = c.layout();
        blas.gemm(
            alpha,
            a.matrix(),
            b.matrix(),
            beta,
            layout(c.buffer.slice_mut(1..)?),
        )?;
        drop(layout);

        let product =
            Contraction::new("bmk,bkn->bmn", &a.tensor, &b.tensor, &c.tensor)?.alpha(alpha);
        let result = c.buffer.slice(1..)?.to_vec()?;
        assert_close!(
            result,
            product.on_host_adding(&a.values, &b.values, beta, &c.values)?
        );
        let mut is_gap = vec![true; result.len()];
        for coordinates in (0..c.tensor.element_count()).filter_map(|it| c.tensor.coordinates(it)) {
            is_gap[coordinates
                .iter()
                .zip(c.tensor.strides())
                .map(|(at, stride)| at * stride)
                .sum::<usize>()] = false;
        }
        let mut in_gaps = (0..result.len()).filter(|&at| is_gap[at]);
        assert!(
            in_gaps.all(|at| result[at] == c.values[at]),
            "a gap of {:?} was written",
            c.tensor
        );
    }
    Ok(())
}

fn in_f16(stream: &Stream) -> TestResult {
    random_products::<f16, f16>(stream, 1.5, -0.5)
}

fn in_bf16(stream: &Stream) -> TestResult {
    random_products::<bf16, bf16>(stream, 1.5, -0.5)
}

fn in_f32(stream: &Stream) -> TestResult {
    random_products::<f32, f32>(stream, 1.5, -0.5)
}

fn in_f64(stream: &Stream) -> TestResult {
    random_products::<f64, f64>(stream, 1.5, -0.5)
}

fn in_complex_f32(stream: &Stream) -> TestResult {
    random_products::<Complex<f32>, Complex<f32>>(
        stream,
        Complex::new(1.5, 2.0),
        Complex::new(-0.5, 1.0),
    )
}

fn in_complex_f64(stream: &Stream) -> TestResult {
    random_products::<Complex<f64>, Complex<f64>>(
        stream,
        Complex::new(1.5, 2.0),
        Complex::new(-0.5, 1.0),
    )
}

fn into_f32(stream: &Stream) -> TestResult {
    random_products::<f16, f32>(stream, 1.5, -0.5)?;
    random_products::<bf16, f32>(stream, 1.5, -0.5)
}

/// Each half of the sum is beyond f16, and its steps are too fine for bf16.
fn sums_of_16_bit_types_are_kept_in_f32(stream: &Stream) -> TestResult {
    fn check<T: Scalar<Compute = f32> + Floating>(
        stream: &Stream,
        from: fn(f32) -> T,
    ) -> TestResult {
        const K: usize = 4096;
        let row = (0..K).map(|k| from(if k < K / 2 { 65.0 } else { -64.0 }));
        let a = stream.upload(&row.cycle().take(8 * K).collect::<Vec<_>>())?;
        let (b, mut c) = (stream.upload(&[from(1.0); K * 8])?, stream.zeros::<T>(64)?);
        let (a, b) = (Matrix::row_major(&a, 8, K), Matrix::column_major(&b, K, 8));
        Blas::new(stream)?.gemm(1.0, a, b, 0.0, Matrix::row_major(&mut c, 8, 8))?;
        assert_eq!(c.to_vec()?, [from(2048.0); 64]);
        Ok(())
    }
    check(stream, f16::from_f32)?;
    check(stream, bf16::from_f32)
}

/// Added one by one, the ones would all be lost beside the first term.
fn a_long_sum_with_one_row_keeps_its_small_terms(stream: &Stream) -> TestResult {
    const K: usize = 20_001;
    const FIRST: f32 = (1 << 24) as f32;
    let (blas, mut row) = (Blas::new(stream)?, vec![1f32; K]);
    row[0] = FIRST;
    let (a, b) = (stream.upload(&row)?, stream.upload(&vec![1f32; K * 5])?);
    for b in [Matrix::row_major(&b, K, 5), Matrix::column_major(&b, K, 5)] {
        let (a, mut c) = (Matrix::row_major(&a, 1, K), stream.zeros::<f32>(5)?);
        blas.gemm(1.0, a, b, 0.0, Matrix::row_major(&mut c, 1, 5))?;
        for sum in c.to_vec()? {
            assert!((sum - FIRST - 20_000.0).abs() <= 256.0, "{sum}");
        }
    }
    Ok(())
}

fn adjoints(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let values = random::<Complex<f64>>(15, 1);
    let conjugates: Vec<_> = values.iter().map(Complex::conj).collect();
    let (a, mut c) = (stream.upload(&values)?, stream.zeros::<Complex<f64>>(9)?);
    for is_row_major in [true, false] {
        let describe = if is_row_major {
            TensorDescriptor::row_major
        } else {
            TensorDescriptor::new
        };
        let (a, c_matrix) = match is_row_major {
            true => (Matrix::row_major(&a, 5, 3), Matrix::row_major(&mut c, 3, 3)),
            false => (
                Matrix::column_major(&a, 5, 3),
                Matrix::column_major(&mut c, 3, 3),
            ),
        };
        blas.gemm(Complex::ONE, a.adjoint(), a, Complex::ZERO, c_matrix)?;
        let (tall, square) = (describe(&[5, 3])?, describe(&[3, 3])?);
        assert_close!(
            c.to_vec()?,
            Contraction::new("km,kn->mn", &tall, &tall, &square)?.on_host(&conjugates, &values)?
        );
    }
    Ok(())
}

fn a_beta_of_zero_ignores_the_result(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let (a, mut c) = (stream.upload(&[2f32; 4])?, stream.upload(&[f32::NAN; 4])?);
    let a = Matrix::row_major(&a, 2, 2);
    blas.gemm(1.0, a, a, 0.0, Matrix::row_major(&mut c, 2, 2))?;
    assert_close!(c.to_vec()?, [8f32; 4], Tolerance::Exact);
    Ok(())
}

fn empty_products(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let (mut none, mut c) = (
        stream.zeros::<f32>(0)?,
        stream.upload(&[1f32, 2.0, 3.0, 4.0])?,
    );
    let (a, b) = (
        Matrix::row_major(&none, 2, 0),
        Matrix::column_major(&none, 0, 2),
    );
    blas.gemm(1.0, a, b, 2.0, Matrix::row_major(&mut c, 2, 2))?;
    assert_eq!(c.to_vec()?, [2.0, 4.0, 6.0, 8.0]);
    blas.gemm(
        1.0,
        a,
        Matrix::row_major(&none, 0, 1),
        0.0,
        Matrix::row_major(&mut c, 2, 1).batch(2),
    )?;
    assert_eq!(c.to_vec()?, [0.0; 4]);

    let square = Matrix::row_major(&c, 2, 2);
    blas.gemm(
        1.0,
        Matrix::row_major(&c, 0, 2),
        square,
        0.0,
        Matrix::row_major(&mut none, 0, 2),
    )?;
    Ok(blas.gemm(
        1.0,
        square,
        square,
        0.0,
        Matrix::row_major(&mut none, 2, 2).batch(0),
    )?)
}

fn what_follows_an_operand_stays_out(stream: &Stream) -> TestResult {
    let blas = Blas::new(stream)?;
    let a = stream.upload(&[1f32, 10.0].map(Complex::from))?;
    let b = stream.upload(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0].map(Complex::from))?;
    let mut c = stream.zeros::<Complex<f32>>(3)?;
    blas.gemm(
        Complex::ONE,
        Matrix::column_major(&a, 1, 1),
        Matrix::column_major(&b, 3, 1).adjoint(),
        Complex::ZERO,
        Matrix::column_major(&mut c, 1, 3),
    )?;
    assert_eq!(c.to_vec()?, [1.0, 2.0, 3.0].map(Complex::from));
    Ok(())
}
