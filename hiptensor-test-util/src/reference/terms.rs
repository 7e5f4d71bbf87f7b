//! The arithmetic of references. `kernels/terms.hip` and `finish.hip` are the device's.

use std::num::Wrapping;

use bytemuck::Zeroable;
use num_complex::Complex;

use super::plan::Operation;
use super::rounding::Finish;
use crate::number::Real;

/// A real number has no imaginary part, whatever `im` holds.
type Number = Complex<f64>;

/// It changes nothing that it is added to.
const NOTHING: Number = Complex::new(-0.0, -0.0);

/// Some terms of a real or a complex element.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Partial<const COMPLEX: bool> {
    pub value: Number,
    /// The sum of their sizes.
    pub size: f64,
}

impl<const COMPLEX: bool> Partial<COMPLEX> {
    #[inline(always)]
    pub fn empty(operation: Operation) -> Self {
        let re = match operation {
            Operation::Contract | Operation::Sum | Operation::Norm => NOTHING.re,
            Operation::Product => 1.0,
            Operation::Minimum => f64::INFINITY,
            Operation::Maximum => f64::NEG_INFINITY,
        };
        let value = Complex { re, ..NOTHING };
        Self { value, size: 0.0 }
    }

    #[inline(always)]
    pub fn of(value: Number) -> Self {
        let size = Self::size_of(value);
        Self { value, size }
    }

    #[inline(always)]
    pub fn add_product(&mut self, a: Number, b: Number) {
        self.value = Self::multiply_add(a, b, self.value);
        self.size = Self::size_of(a).mul_add(Self::size_of(b), self.size);
    }

    #[inline(always)]
    pub fn add_square(&mut self, number: Number) {
        let size = Self::size_of(number);
        self.value.re = size.mul_add(size, self.value.re);
        self.size += size;
    }

    #[inline(always)]
    pub fn merge(&mut self, operation: Operation, other: Self) {
        let (ours, theirs) = (self.value.re, other.value.re);
        match operation {
            Operation::Contract | Operation::Sum | Operation::Norm => {
                self.value += other.value;
                self.size += other.size;
            }
            Operation::Product => self.value = Self::multiply_add(self.value, other.value, NOTHING),
            Operation::Minimum if theirs < ours || theirs.is_nan() => self.value = other.value,
            Operation::Maximum if theirs > ours || theirs.is_nan() => self.value = other.value,
            Operation::Minimum | Operation::Maximum => {}
        }
    }

    /// The element's value, from all its terms.
    #[inline(always)]
    pub fn value(&self, operation: Operation, how: &Finish, added: Option<Number>) -> Number {
        // The sign of a contraction's zero would show how its tiles were padded.
        let zero = match operation {
            Operation::Contract => Number::ZERO,
            _ => NOTHING,
        };
        let mut value = Self::scale_add(how.alpha, self.value, zero);
        if let Some(added) = added {
            value = Self::scale_add(how.beta, added, value);
        }
        // Processors differ in the bits of the NaNs that they make.
        let nan = f64::from_bits(0xfff << 51);
        let [re, im] = [value.re, value.im].map(|part| if part.is_nan() { nan } else { part });
        Complex { re, im }
    }

    /// The same for integers. Their sums are exact in f64, and wrap as those of i32 do.
    #[inline(always)]
    pub fn whole_value(&self, how: &Finish, added: Option<Number>) -> Number {
        let wrapped = |number: Number| Wrapping(number.re as i64 as i32);
        let added = wrapped(how.beta) * wrapped(added.unwrap_or_default());
        f64::from((wrapped(how.alpha) * wrapped(self.value) + added).0).into()
    }

    /// The norm of an even line, and -1 for any other.
    #[inline(always)]
    pub fn even_norm(&self, how: &Finish) -> Number {
        let (squares, large) = (self.value.re, f64::from_bits((1023 + 900) << 52));
        let is_in_range = self.size == 0.0 || (squares > 1.0 / large && squares < large);
        let is_even = self.size * self.size >= 17.0 / 32.0 * how.terms * squares;
        Number::from(if is_in_range && is_even {
            squares.sqrt()
        } else {
            -1.0
        })
    }

    /// The bound on the error of each part. The first term matters only if there is a drift.
    #[inline(always)]
    pub fn bound(
        &self,
        operation: Operation,
        how: &Finish,
        first: Number,
        added: Option<Number>,
    ) -> f64 {
        let mut per_value = how.per_value;
        if how.drift != 0.0 && self.drifts(how, first) {
            per_value += how.drift;
        }
        let mut bound = per_value.mul_add(Self::size_of(self.value), how.floor);
        if matches!(operation, Operation::Contract | Operation::Sum) {
            // A size that overflows must not allow every error.
            bound = how.per_size.mul_add(self.size.min(f64::MAX), bound);
        }
        if let Some(added) = added {
            bound = how.per_addend.mul_add(Self::size_of(added), bound);
        }
        bound.min(f64::MAX.binade() / 8.0)
    }

    /// Whether this is a sum of equal terms, which the compute type cannot add exactly.
    #[inline(always)]
    fn drifts(&self, how: &Finish, first: Number) -> bool {
        let (size, term) = (Self::size_of(self.value), Self::size_of(first));
        let unevenness = Self::size_of(Self::scale_add((-how.terms).into(), first, self.value));
        // The last place of `size * coarseness` is that of the sum in the compute type.
        unevenness < size * (1.0 / f64::from(1 << 30))
            && (-size).mul_add(how.coarseness, size.mul_add(how.coarseness, term)) != term
    }

    #[inline(always)]
    fn size_of(number: Number) -> f64 {
        match COMPLEX {
            true => number.l1_norm(),
            false => number.re.abs(),
        }
    }

    #[inline(always)]
    fn multiply_add(a: Number, b: Number, mut sum: Number) -> Number {
        sum.re = a.re.mul_add(b.re, sum.re);
        if COMPLEX {
            sum.re = (-a.im).mul_add(b.im, sum.re);
            sum.im = a.im.mul_add(b.re, a.re.mul_add(b.im, sum.im));
        }
        sum
    }

    /// A real factor scales each part, so that an infinity in one does not make the other NaN.
    #[inline(always)]
    fn scale_add(factor: Number, number: Number, sum: Number) -> Number {
        if factor.im != 0.0 {
            return Self::multiply_add(factor, number, sum);
        }
        Complex {
            re: factor.re.mul_add(number.re, sum.re),
            im: factor.re.mul_add(number.im, sum.im),
        }
    }
}
