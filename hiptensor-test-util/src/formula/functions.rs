//! The usual functions of a [`Tracked`] number, as accurate as GPUs' quick versions are.

use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::ops::RangeInclusive;

use super::tracked::{Precision, Tracked};

/// The roundings that a function may add, which make 4 units in the last place with the last one.
const ROUNDINGS: f64 = 7.0;
const ALL: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;
const POSITIVE: RangeInclusive<f64> = 0.0..=f64::INFINITY;

macro_rules! monotonic {
    ($($(#[$doc:meta])* $name:ident: $function:expr, $domain:expr;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(self) -> Self {
            self.through($function, $domain).inexact()
        }
    )*};
}

macro_rules! steps {
    ($($(#[$doc:meta])* $name:ident: $function:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// Its error is 0, unless the error so far reaches across a step.
        #[must_use]
        pub fn $name(self) -> Self {
            self.through($function, ALL)
        }
    )*};
}

impl<C: Precision> Tracked<C> {
    /// The exact value of a monotonic function, with the most that the error so far can move it.
    #[inline]
    pub(super) fn through(
        self,
        function: impl Fn(f64) -> f64,
        domain: RangeInclusive<f64>,
    ) -> Self {
        let (x, value) = (self.value(), function(self.value()));
        if self.error() == 0.0 {
            return Self::within(value, 0.0);
        }
        let low = function((x - self.error()).max(*domain.start()));
        let high = function((x + self.error()).min(*domain.end()));
        Self::within(value, (low - value).abs().max((high - value).abs()))
    }

    #[inline]
    pub(super) fn inexact(self) -> Self {
        Self::rounded(self.value(), self.error()).loosened(ROUNDINGS)
    }

    /// For a function whose quick version has an absolute error near its zeros.
    fn inexact_near_zero(self) -> Self {
        Self::within(self.value(), self.error() + 8.0 * Self::FUNCTION_UNIT).inexact()
    }

    /// The quick versions first multiply their argument by a rounded constant.
    fn rescaled(self) -> Self {
        self.loosened(2.0)
    }

    monotonic! {
        /// The square root.
        sqrt: f64::sqrt, POSITIVE;
        /// 1 over the square root.
        rsqrt: |x: f64| x.sqrt().recip(), POSITIVE;
        /// The cube root.
        cbrt: f64::cbrt, ALL;
        /// `exp(x) - 1`, accurate near 0.
        exp_m1: f64::exp_m1, ALL;
        /// `ln(1 + x)`, accurate near 0.
        ln_1p: f64::ln_1p, -1.0..=f64::INFINITY;
        /// The inverse sine.
        asin: f64::asin, -1.0..=1.0;
        /// The inverse cosine.
        acos: f64::acos, -1.0..=1.0;
        /// The inverse tangent.
        atan: f64::atan, ALL;
        /// The inverse hyperbolic sine.
        asinh: libm::asinh, ALL;
        /// The inverse hyperbolic cosine.
        acosh: libm::acosh, 1.0..=f64::INFINITY;
        /// The inverse hyperbolic tangent.
        atanh: libm::atanh, -1.0..=1.0;
        /// The error function.
        erf: libm::erf, ALL;
    }

    steps! {
        /// The greatest integer that is not above it.
        floor: f64::floor;
        /// The least integer that is not below it.
        ceil: f64::ceil;
        /// Its integer part, as a cast gives it.
        trunc: f64::trunc;
        /// The nearest integer with halves away from zero, as `roundf` gives it.
        round: f64::round;
        /// The nearest integer with halves to even, as `rintf` gives it.
        round_ties_even: f64::round_ties_even;
    }

    /// 1 over it.
    #[must_use]
    pub fn recip(self) -> Self {
        Self::within(1.0, 0.0) / self
    }

    /// 2 to this power.
    #[must_use]
    pub fn exp2(self) -> Self {
        self.through(f64::exp2, ALL).inexact()
    }

    /// e to this power.
    #[must_use]
    pub fn exp(self) -> Self {
        self.rescaled().through(f64::exp, ALL).inexact()
    }

    /// The natural logarithm.
    #[must_use]
    pub fn ln(self) -> Self {
        self.through(f64::ln, POSITIVE).inexact_near_zero()
    }

    /// The logarithm to base 2.
    #[must_use]
    pub fn log2(self) -> Self {
        self.through(f64::log2, POSITIVE).inexact_near_zero()
    }

    /// It to a power.
    #[must_use]
    pub fn powf(self, exponent: impl Into<Self>) -> Self {
        let exponent: Self = exponent.into().rescaled();
        let by_base = self.abs().through(|x| x.powf(exponent.value()), POSITIVE);
        let by_exponent = exponent.through(|y| self.value().abs().powf(y), ALL);
        let value = self.value().powf(exponent.value());
        Self::within(value, by_base.error() + by_exponent.error()).inexact()
    }

    /// The sine.
    #[must_use]
    pub fn sin(self) -> Self {
        self.wave(f64::sin, f64::cos)
    }

    /// The cosine.
    #[must_use]
    pub fn cos(self) -> Self {
        self.wave(f64::cos, f64::sin)
    }

    fn wave(self, function: fn(f64) -> f64, slope: fn(f64) -> f64) -> Self {
        // NVIDIA's quick versions truncate the rescaled argument, which costs a third rounding.
        let (x, shift) = (self.value(), self.rescaled().loosened(1.0).error());
        let steepest = (slope(x).abs() + shift).min(1.0);
        Self::within(function(x), (shift * steepest).min(2.0)).inexact_near_zero()
    }

    /// The tangent.
    #[must_use]
    pub fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The hyperbolic sine.
    #[must_use]
    pub fn sinh(self) -> Self {
        self.rescaled().through(f64::sinh, ALL).inexact()
    }

    /// The hyperbolic cosine.
    #[must_use]
    pub fn cosh(self) -> Self {
        self.rescaled().abs().through(f64::cosh, POSITIVE).inexact()
    }

    /// The hyperbolic tangent.
    #[must_use]
    pub fn tanh(self) -> Self {
        self.rescaled().through(f64::tanh, ALL).inexact_near_zero()
    }

    /// `1 / (1 + exp(-x))`.
    #[must_use]
    pub fn sigmoid(self) -> Self {
        (1.0 + (-self).exp()).recip()
    }

    /// GELU, by the error function.
    #[must_use]
    pub fn gelu(self) -> Self {
        0.5 * self * (1.0 + (self * FRAC_1_SQRT_2).erf())
    }

    /// GELU, by its approximation with `tanh`.
    #[must_use]
    pub fn gelu_tanh(self) -> Self {
        let inner = (2.0 / PI).sqrt() * (self + 0.044715 * self * self * self);
        0.5 * self * (1.0 + inner.tanh())
    }

    /// The magnitude.
    #[must_use]
    pub fn abs(self) -> Self {
        Self::within(self.value().abs(), self.error())
    }

    /// The greater of the two. As in `fmaxf`, a NaN loses.
    #[must_use]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other: Self = other.into();
        let value = self.value().max(other.value());
        let [low, high] = [-1.0, 1.0].map(|side| {
            (self.value() + side * self.error()).max(other.value() + side * other.error())
        });
        Self::within(value, (value - low).max(high - value))
    }

    /// The lesser of the two. As in `fminf`, a NaN loses.
    #[must_use]
    pub fn min(self, other: impl Into<Self>) -> Self {
        -(-self).max(-other.into())
    }
}
