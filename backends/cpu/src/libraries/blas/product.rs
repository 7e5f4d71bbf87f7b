//! `c = alpha * a * b + beta * c`, summed in the compute type by matrixmultiply.

use matrixmultiply::CGemmOption::Standard;
use num_complex::{Complex32, Complex64};

use super::operand::{Kind, Operand};
use crate::libraries::element::Element;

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
            let mut sums = vec![T::default(); m * n];
            if alpha != Complex64::ZERO {
                let (a, b) = (pack::<T>(&self.a, batch), pack::<T>(&self.b, batch));
                assert!(a.len() == m * k && b.len() == k * n);
                // SAFETY: the three are dense and have these sizes.
                unsafe { T::multiply([m, k, n], a.as_ptr(), b.as_ptr(), sums.as_mut_ptr()) };
            }
            for (index, sum) in sums.into_iter().enumerate() {
                let at = [index % m, index / m, batch];
                let mut value = alpha * sum.widen();
                if self.beta != Complex64::ZERO {
                    value += self.beta * self.c.get(at);
                }
                self.c.set(at, value);
            }
        }
    }
}

/// One matrix of a batch, column by column.
fn pack<T: Compute>(matrix: &Operand, batch: usize) -> Vec<T> {
    let [rows, columns, _] = matrix.lengths;
    let column = |column| (0..rows).map(move |row| T::narrow(matrix.get([row, column, batch])));
    (0..columns).flat_map(column).collect()
}

trait Compute: Element + Default {
    /// # Safety
    /// The pointers lead to dense column-major matrices of `m * k`, `k * n` and `m * n` elements.
    unsafe fn multiply(sizes: [usize; 3], a: *const Self, b: *const Self, c: *mut Self);
}

macro_rules! compute {
    ($($type:ty: $gemm:ident($($option:ident),*), $one:expr, $zero:expr;)*) => {$(
        impl Compute for $type {
            unsafe fn multiply([m, k, n]: [usize; 3], a: *const Self, b: *const Self, c: *mut Self) {
                let (rows, depth) = (m as isize, k as isize);
                // SAFETY: the caller's promise. A complex number is two parts in a row.
                unsafe {
                    matrixmultiply::$gemm(
                        $($option,)* m, k, n, $one, a.cast(), 1, rows, b.cast(), 1, depth,
                        $zero, c.cast(), 1, rows,
                    );
                }
            }
        }
    )*};
}

compute! {
    f32: sgemm(), 1.0, 0.0;
    f64: dgemm(), 1.0, 0.0;
    Complex32: cgemm(Standard, Standard), [1.0, 0.0], [0.0; 2];
    Complex64: zgemm(Standard, Standard), [1.0, 0.0], [0.0; 2];
}
