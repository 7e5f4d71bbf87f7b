//! `c = alpha * a * b + beta * c`, summed in the compute type.

use num_complex::{Complex32, Complex64};

use super::compute::Compute;
use super::matrix::Matrix;
use super::operand::{Kind, Operand};
use super::thin;

pub(super) struct Product {
    pub alpha: Complex64,
    pub a: Operand,
    pub b: Operand,
    pub beta: Complex64,
    pub c: Operand,
    pub compute: Kind,
}

impl Product {
    pub fn run(&self) {
        match self.compute {
            Kind::F16 | Kind::Bf16 | Kind::F32 => self.run_in::<f32>(),
            Kind::F64 => self.run_in::<f64>(),
            Kind::C32 => self.run_in::<Complex32>(),
            Kind::C64 => self.run_in::<Complex64>(),
        }
    }

    /// As in BLAS, what a factor of zero multiplies is not read.
    fn run_in<T: Compute>(&self) {
        let [m, n, count] = self.c.lengths;
        let k = self.a.lengths[1];
        if m == 0 || n == 0 {
            return;
        }
        let alpha = if k == 0 { Complex64::ZERO } else { self.alpha };
        for batch in 0..count {
            let sums = if alpha == Complex64::ZERO {
                vec![T::default(); m * n]
            } else {
                // SAFETY: the result is written only after the two are gone.
                unsafe { multiply(Matrix::new(&self.a, batch), Matrix::new(&self.b, batch)) }
            };
            for (column, sums) in sums.chunks_exact(m).enumerate() {
                let first = self.c.index([0, column, batch]);
                for (row, sum) in sums.iter().enumerate() {
                    let index = first + row * self.c.strides[0];
                    let mut value = alpha * sum.widen();
                    if self.beta != Complex64::ZERO {
                        value += self.beta * self.c.read(index);
                    }
                    self.c.write(index, value);
                }
            }
        }
    }
}

/// The product of two matrices that are not empty, column by column.
fn multiply<T: Compute>(a: Matrix<'_>, b: Matrix<'_>) -> Vec<T> {
    let [m, k, n] = [a.rows, a.columns, b.columns];
    assert_eq!(k, b.rows);
    if let Some(sums) = thin::multiply(a, b) {
        return sums;
    }
    let mut sums = vec![T::default(); m * n];
    if let Some(rows) = thin::multiply(b.transposed(), a.transposed()) {
        for (row, values) in rows.chunks_exact(n).enumerate() {
            for (sum, &value) in sums[row..].iter_mut().step_by(m).zip(values) {
                *sum = value;
            }
        }
        return sums;
    }
    let ((a, a_strides), (b, b_strides)) = (a.values::<T>(), b.values::<T>());
    let (a, b) = ((a.as_ptr(), a_strides), (b.as_ptr(), b_strides));
    // SAFETY: the three have these sizes.
    unsafe { T::multiply([m, k, n], a, b, sums.as_mut_ptr()) };
    sums
}
