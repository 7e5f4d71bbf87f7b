//! The types that products are summed in.

use std::ops::Add;

use matrixmultiply::CGemmOption::Standard;
use num_complex::{Complex32, Complex64};

use super::operand::Kind;
use crate::libraries::element::Element;

/// A matrix's first element, and the strides of its two indices.
pub(super) type Strided<T> = (*const T, [usize; 2]);

pub(super) trait Compute: Element + Default + Add<Output = Self> {
    const KIND: Kind;

    /// `self + a * b`
    fn add_product(self, a: Self, b: Self) -> Self;

    /// # Safety
    /// `a` is `m` by `k` and `b` is `k` by `n`. `c` has room for `m` by `n`, column by column.
    unsafe fn multiply(sizes: [usize; 3], a: Strided<Self>, b: Strided<Self>, c: *mut Self);
}

macro_rules! compute {
    ($($type:ty: $kind:ident, $gemm:ident($($option:ident),*), $one:expr, $zero:expr, $fma:expr;)*) => {$(
        impl Compute for $type {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn add_product(self, a: Self, b: Self) -> Self {
                $fma(a, b, self)
            }

            unsafe fn multiply([m, k, n]: [usize; 3], a: Strided<Self>, b: Strided<Self>, c: *mut Self) {
                let [a_steps, b_steps] = [a.1, b.1].map(|strides| strides.map(usize::cast_signed));
                // SAFETY: the caller's promise. A complex number is two parts in a row.
                unsafe {
                    matrixmultiply::$gemm(
                        $($option,)* m, k, n, $one, a.0.cast(), a_steps[0], a_steps[1],
                        b.0.cast(), b_steps[0], b_steps[1], $zero, c.cast(), 1, m.cast_signed(),
                    );
                }
            }
        }
    )*};
}

compute! {
    f32: F32, sgemm(), 1.0, 0.0, f32::mul_add;
    f64: F64, dgemm(), 1.0, 0.0, f64::mul_add;
    Complex32: C32, cgemm(Standard, Standard), [1.0, 0.0], [0.0; 2], |a, b, sum| a * b + sum;
    Complex64: C64, zgemm(Standard, Standard), [1.0, 0.0], [0.0; 2], |a, b, sum| a * b + sum;
}
