//! A number that knows how far a kernel's rounding may have moved it.

use std::fmt;
use std::iter::Sum;
use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::convert::{from_f64, to_f64};
use crate::reference::rounding::{MOST_DRIFT, likely_roundings};
use crate::{Comparable, Element, Floating};

/// A real float, in which a kernel computes or stores numbers.
pub trait Precision: Floating<Wide = f64> + Comparable<f64> {}

impl<T: Floating<Wide = f64> + Comparable<f64>> Precision for T {}

/// A value in f64, with the error that a kernel which computes in `C` could have made in it.
///
/// Write a formula with it once, and [`Reference::from_fn`](crate::Reference::from_fn) has both the
/// answer and its tolerance. An `f64` beside it is a constant of the kernel.
///
/// ```
/// use hiptensor_test_util::{Reference, Tracked, assert_close};
///
/// let x = [-3.0f32, 0.5, 20.0];
/// let silu = Reference::from_fn(&[3], |i| {
///     let x = Tracked::new(x[i]);
///     x / (1.0 + (-x).exp())
/// })?;
/// assert_close!(x.map(|x| x / (1.0 + (-x).exp())), silu);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
///
/// Add many terms with [`Iterator::sum`]. That allows for any order, and its error grows with the
/// square root of their number. A loop of `+=` allows for the worst case of that one order.
///
/// The errors allow for a GPU's quick division and functions, such as `__expf`, and for subnormal
/// results that are flushed to zero. They do not allow for overflow.
#[derive(Clone, Copy)]
pub struct Tracked<C = f32> {
    value: f64,
    error: f64,
    compute: PhantomData<C>,
}

impl Tracked {
    /// An input of a kernel that computes in f32. Of a complex number it takes the real part.
    pub fn new(input: impl Element) -> Self {
        Self::of(input)
    }
}

impl<C: Precision> Tracked<C> {
    /// The relative error of one rounding, with that of our own f64.
    const UNIT: f64 = (C::DATA_TYPE.epsilon() + f64::EPSILON) / 2.0;
    /// The same inside a function. Those of the 16-bit types work in f32.
    pub(super) const FUNCTION_UNIT: f64 = Self::UNIT.min(f32::EPSILON as f64 / 2.0);
    /// What an underflow loses. GPUs may flush the subnormals of all but f16.
    const UNDERFLOW: f64 = match C::DATA_TYPE.smallest_normal() {
        normal if normal > f32::MIN_POSITIVE as f64 => normal * Self::UNIT,
        normal => normal,
    };

    /// As [`new`](Tracked::new) for any compute type, as in `Tracked::<f64>::of(x)`.
    pub fn of(input: impl Element) -> Self {
        let value = to_f64(input);
        match to_f64(from_f64::<C>(value)) == value {
            true => Self::within(value, 0.0),
            false => Self::rounded(value, 0.0),
        }
    }

    /// A value that the kernel knows only to within `error`, such as one from a table.
    #[inline]
    pub fn within(value: f64, error: f64) -> Self {
        let error = match (value.is_finite(), error.is_nan()) {
            (false, _) => 0.0,
            (true, true) => f64::INFINITY,
            (true, false) => error.abs(),
        };
        let compute = PhantomData;
        Self {
            value,
            error,
            compute,
        }
    }

    /// The right answer.
    pub fn value(self) -> f64 {
        self.value
    }

    /// How far the kernel's number may lie from it.
    pub fn error(self) -> f64 {
        self.error
    }

    /// Allows for the kernel storing this number as a `T` and going on from that. The value stays.
    ///
    /// A reference allows for the result's own last rounding without this.
    #[must_use]
    pub fn round_to<T: Precision>(self) -> Self {
        if self.error == 0.0 && to_f64(from_f64::<T>(self.value)) == self.value {
            return self;
        }
        Tracked::<T>::rounded(self.value, self.error).computing_in()
    }

    /// The same number, for a part of the formula that the kernel computes in `D`.
    pub fn cast<D: Precision>(self) -> Tracked<D> {
        match D::DATA_TYPE.epsilon() > C::DATA_TYPE.epsilon()
            || D::DATA_TYPE.smallest_normal() > C::DATA_TYPE.smallest_normal()
        {
            true => self.round_to::<D>().computing_in(),
            false => self.computing_in(),
        }
    }

    fn computing_in<D: Precision>(self) -> Tracked<D> {
        Tracked::within(self.value, self.error)
    }

    /// The result of an operation whose operands have moved it by up to `error`.
    #[inline]
    pub(super) fn rounded(value: f64, error: f64) -> Self {
        let reach = value.abs() + error;
        let underflow = if reach == 0.0 { 0.0 } else { Self::UNDERFLOW };
        Self::within(value, error + Self::UNIT * reach + underflow)
    }

    /// Allows for so many more roundings inside a function.
    #[inline]
    pub(super) fn loosened(self, roundings: f64) -> Self {
        let more = roundings * Self::FUNCTION_UNIT * self.value.abs();
        Self::within(self.value, self.error + more)
    }

    /// The sum of the products of exact inputs, as `sum` would give it but several times sooner.
    pub(super) fn dot(a: &[f64], b: &[f64]) -> Self {
        let (mut value, mut size, mut index, len) = (0.0, 0.0, 0, a.len().min(b.len()));
        // Tests are built without optimisation, where an iterator costs ten times as much.
        while index < len {
            let term = a[index] * b[index];
            value += term;
            size += term.abs();
            index += 1;
        }
        let len = len as f64;
        // A factor of the sum may have gone into each term, so two roundings count.
        Self::summed(
            value,
            size,
            2.0 * Self::UNIT * size + len * Self::UNDERFLOW,
            len,
        )
    }

    /// The same for a weighted sum of exact rows of `length` elements.
    pub(super) fn weighted_rows<'a>(
        rows: impl Iterator<Item = (Self, &'a [f64])>,
        length: usize,
    ) -> Vec<Self> {
        let (mut sums, mut count) = (vec![[0.0; 3]; length], 0.0);
        let columns = &mut sums[..];
        for (weight, row) in rows {
            let (product, mut index) = (Self::rounded(weight.value, weight.error), 0);
            while index < length {
                let ([value, size, error], term) =
                    (&mut columns[index], product.value * row[index]);
                *value += term;
                *size += term.abs();
                *error += product.error * row[index].abs();
                index += 1;
            }
            count += 1.0;
        }
        let sum = |[value, size, error]: [f64; 3]| {
            Self::summed(value, size, error + count * Self::UNDERFLOW, count)
        };
        sums.into_iter().map(sum).collect()
    }

    /// A sum of `count` terms, from the sums of their values, their magnitudes and their errors.
    fn summed(value: f64, size: f64, error: f64, count: f64) -> Self {
        let reach = (size + value.abs()) / 2.0 + error;
        let share = likely_roundings((count - 1.0).max(0.0)) * Self::UNIT;
        Self::within(value, error + share * (1.0 + share) * reach)
    }
}

/// A product of magnitudes in which an exact 0 beats an unbounded error.
#[inline]
fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

impl<C: Precision> Add for Tracked<C> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::rounded(self.value + other.value, self.error + other.error)
    }
}

impl<C: Precision> Sub for Tracked<C> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::rounded(self.value - other.value, self.error + other.error)
    }
}

impl<C: Precision> Mul for Tracked<C> {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let error = times(self.value.abs() + self.error, other.error)
            + times(other.value.abs(), self.error);
        Self::rounded(self.value * other.value, error)
    }
}

impl<C: Precision> Div for Tracked<C> {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let quotient = self.value / other.value;
        let least_divisor = (other.value.abs() - other.error).max(0.0);
        let error = times(
            self.error + times(quotient.abs(), other.error),
            least_divisor.recip(),
        );
        // The quick division is within 2.5 units in the last place.
        Self::rounded(quotient, error).loosened(4.0)
    }
}

impl<C: Precision> Neg for Tracked<C> {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            value: -self.value,
            ..self
        }
    }
}

macro_rules! with_constants {
    ($($operator:ident $method:ident $assigning:ident $assign:ident;)*) => {$(
        impl<C: Precision> $operator<f64> for Tracked<C> {
            type Output = Self;

            fn $method(self, constant: f64) -> Self {
                self.$method(Self::of(constant))
            }
        }

        impl<C: Precision> $operator<Tracked<C>> for f64 {
            type Output = Tracked<C>;

            fn $method(self, other: Tracked<C>) -> Tracked<C> {
                Tracked::of(self).$method(other)
            }
        }

        impl<C: Precision, Other: Into<Self>> $assigning<Other> for Tracked<C> {
            fn $assign(&mut self, other: Other) {
                *self = self.$method(other.into());
            }
        }
    )*};
}

with_constants! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
}

impl<C: Precision> From<f64> for Tracked<C> {
    fn from(constant: f64) -> Self {
        Self::of(constant)
    }
}

impl<C: Precision> Sum for Tracked<C> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let (mut value, mut size, mut error, mut count) = (0.0, 0.0, 0.0, 0.0);
        let mut squares = 0.0;
        for term in terms {
            squares += term.value * term.value;
            value += term.value;
            size += term.value.abs();
            error += term.error;
            count += 1.0;
        }
        let sum = Self::summed(value, size, error, count);
        // Terms that differ by less than the sum's last place all round the same way.
        let (mean, last_place) = (value / count, 2.0 * Self::UNIT * value);
        let drift = match squares / count - mean * mean < last_place * last_place {
            true => (count * Self::UNIT / 2.0).min(MOST_DRIFT) * value.abs(),
            false => 0.0,
        };
        Self::within(value, sum.error.max(error + drift))
    }
}

impl<'a, C: Precision> Sum<&'a Self> for Tracked<C> {
    fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
        terms.copied().sum()
    }
}

impl<C> fmt::Debug for Tracked<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ± {:.1e}", self.value, self.error)
    }
}
