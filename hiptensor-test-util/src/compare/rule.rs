//! Tolerances, and the error of a pair. `kernels/measure.hip` is the device's.

use std::fmt;

use super::Findings;
use super::mean::Summation;
use super::report::Rounded;
use super::torch::{self, promoted_type};
use crate::convert::to_complex;
use crate::element::components;
use crate::number::{Real, Scalar};
use crate::print::Csv;
use crate::{ComputeType, DataType, Element, Error, Result};

/// How far a result `a` may be from its reference `b`.
///
/// Each tolerance defines an error, computed in f64, and a limit that no error may exceed. A NaN or
/// an infinity has an infinite error. A complex element has the larger error of its two parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// `|a - b| <= r (|b| + s)`, which follows the size of the data. Integers must be equal.
    ///
    /// - `r` is the epsilon of an 8-bit float, else 2⁻⁶ if either side is bf16, else 2⁻⁹ if either is
    ///   f16, else 10⁻⁵.
    /// - `s` is the mean of the finite `|b|`, cut to 7 bits, and at least each type's smallest normal
    ///   number. A `b` of -8,192 or less counts as 0 there, as it may be a mask.
    ///
    /// The error is what `|a - b|` has over `r |b|`, so it is 0 for most of a good result. Its limit
    /// is `r s`. Where large values raise that over many of the others, it is at most 2⁻⁶, or `r`.
    ///
    /// Against a [`Reference`](crate::Reference), it is the reference's own tolerance instead.
    #[default]
    Default,
    /// As `Default`, with the operation's compute type counted as a third side.
    Compute(ComputeType),
    /// hipTensor's rule: `|a - b| / (|a| + |b| + 1) <= r`, with the `r` of `Default`. The `+ 1` hides
    /// errors in small values, so keep it for replaying a C++ test.
    HipTensor,
    /// The values must be equal. 0 equals -0. The error is that of `HipTensor`.
    Exact,
    /// The error of `HipTensor`, with the given limit.
    Relative(f64),
    /// `|a - b| <= absolute + relative * |b|`, for each part of a complex number. The error is the
    /// left side divided by the right, and its limit is 1.
    AbsoluteRelative {
        /// The allowance at 0.
        absolute: f64,
        /// The allowance for each unit of `|b|`.
        relative: f64,
    },
    /// The error is `|a - b|` in units of the last place: the spacing of the less precise type at
    /// `b`, or 1 for integers. A correctly rounded result is within 0.5 of a more precise reference.
    Ulps(f64),
    /// The verdict of `torch.testing.assert_close` with its defaults: `|a - b| <= atol + rtol * |b|`.
    /// The error is the left side divided by the right, and its limit is 1.
    ///
    /// | Type | f16 | bf16 | f32 | f64 | Any other |
    /// |---|---|---|---|---|---|
    /// | `rtol` | 1e-3 | 1.6e-2 | 1.3e-6 | 1e-7 | 0 |
    /// | `atol` | 1e-5 | 1e-5 | 1e-5 | 1e-7 | 0 |
    ///
    /// As in PyTorch, two types give the larger of each, every step is rounded to their promoted
    /// type, complex numbers count by their modulus, and an infinity equals itself.
    /// [`accept_matching_non_finite`](crate::Comparison::accept_matching_non_finite) is `equal_nan`.
    Torch,
}

/// How an error is measured, as in `kernels/measure.hip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    Relative,
    AbsoluteRelative,
    Ulps,
    Torch,
    Bounded,
    /// What `|a - b|` has over `factor * |b|`. The worst element is the same whatever the limit, so one
    /// pass can find both. The base is the least limit.
    Excess,
}

/// The default limit for data of very different sizes, unless the types' share of 1 is more.
const LEAST_CAP: f64 = 1.0 / 64.0;

/// A tolerance, checked and resolved for two element types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rule {
    pub measure: Measure,
    pub limit: f64,
    pub factor: f64,
    pub base: f64,
    pub accepts_non_finite: bool,
    pub types: [DataType; 2],
    /// Present while the limit waits for the reference's mean. Until then all finite errors pass.
    pub summation: Option<Summation>,
    /// Whether the limit was cut, as a few large values had raised the mean.
    pub is_capped: bool,
}

impl Rule {
    pub fn new(
        tolerance: Tolerance,
        accepts_non_finite: bool,
        types: [DataType; 2],
        has_bounds: bool,
    ) -> Result<Self> {
        let invalid = |reason| Error::InvalidTolerance { tolerance, reason };
        let following_the_data = |compute: DataType| {
            if types[0].is_integer() {
                return (Measure::Relative, 0.0, 1.0, 1.0);
            }
            let normals = [types[0], types[1], compute].map(DataType::smallest_normal);
            let (factor, floor) = (
                precision(types, compute),
                normals.into_iter().fold(0.0, f64::max),
            );
            (Measure::Excess, f64::MAX, factor, factor * floor)
        };
        let (measure, limit, factor, base) = match tolerance {
            Tolerance::Default if has_bounds => {
                // A result may have been rounded to f32 on its way to a narrower type.
                let twice = types[0].epsilon() > DataType::F32.epsilon();
                let units = if twice { 0.5 + 1.0 / 8192.0 } else { 0.5 };
                let base = types[0].smallest_normal();
                (Measure::Bounded, 1.0, units * types[0].epsilon(), base)
            }
            Tolerance::Torch if types[0].is_integer() => (Measure::Relative, 0.0, 1.0, 1.0),
            Tolerance::Torch => {
                let [relative, absolute] = torch::defaults(types);
                (Measure::Torch, 1.0, relative, absolute)
            }
            Tolerance::Default => following_the_data(types[0]),
            Tolerance::Compute(compute) => following_the_data(compute.data_type()),
            Tolerance::HipTensor => (Measure::Relative, precision(types, types[0]), 1.0, 1.0),
            Tolerance::Exact => (Measure::Relative, 0.0, 1.0, 1.0),
            Tolerance::Relative(limit) => (Measure::Relative, limit, 1.0, 1.0),
            Tolerance::AbsoluteRelative { absolute, relative } => {
                (Measure::AbsoluteRelative, 1.0, relative, absolute)
            }
            Tolerance::Ulps(limit) => {
                let coarser = types[usize::from(types[1].epsilon() > types[0].epsilon())];
                let base = coarser.smallest_normal();
                (Measure::Ulps, limit, coarser.epsilon(), base)
            }
        };
        if !(limit >= 0.0 && factor >= 0.0 && base >= 0.0) {
            return Err(invalid("it must not be negative or NaN"));
        }
        if factor.is_infinite() || base.is_infinite() {
            return Err(invalid("both parts must be finite"));
        }
        Ok(Self {
            measure,
            // Even an infinite tolerance must fail a NaN, whose error is infinite.
            limit: limit.abs().min(f64::MAX),
            factor: factor.abs(),
            base: base.abs(),
            accepts_non_finite,
            types,
            summation: (measure == Measure::Excess).then_some(Summation::Quick),
            is_capped: false,
        })
    }

    /// Learns from a pass over all `len` elements. Unless its findings are final, the rule is then
    /// that of another pass.
    pub(super) fn settle(&mut self, findings: &Findings, len: usize) -> bool {
        let Some(summation) = self.summation else {
            return true;
        };
        let tally = &findings.tally;
        let Some(mean) = (findings.magnitudes).mean(summation, self.types[1], len, tally) else {
            self.summation = Some(Summation::Exact);
            return false;
        };
        let (mut limit, cap) = (
            self.base.max(self.factor * mean),
            self.factor.max(LEAST_CAP),
        );
        // Only a pass with large errors is worth the exact pass that tells whether the mean is fair.
        if cap < tally.max_error && tally.max_error <= limit {
            if summation == Summation::Quick {
                self.summation = Some(Summation::Exact);
                return false;
            }
            if findings.magnitudes.is_lopsided(limit, self.factor) {
                (limit, self.is_capped) = (cap, true);
            }
        }
        (self.limit, self.summation) = (limit, None);
        tally.max_error <= self.limit
    }

    /// The limit that decides whether zeros would pass. A reference that raises it fails them anyway.
    #[inline]
    pub fn least_limit(&self) -> f64 {
        match self.measure {
            Measure::Excess => self.base,
            _ => self.limit,
        }
    }

    /// Whether the filter works in f64 rather than f32.
    pub fn is_wide(&self) -> bool {
        self.types.iter().any(|side| side.is_float64())
    }

    /// The filter is right for factors between this magnitude and its reciprocal.
    pub fn smallest_factor(&self) -> f64 {
        2f64.powi(if self.is_wide() { -500 } else { -60 })
    }

    /// The factor and the base, as the error's arithmetic takes them.
    #[inline]
    pub fn weights(&self) -> [f64; 2] {
        match self.measure {
            Measure::Torch if !self.is_wide() => {
                [self.factor.as_f32().into(), self.promoted(self.base)]
            }
            _ => [self.factor, self.base],
        }
    }

    /// The factor and the base for the filter. NaN sends every unequal pair to the exact path.
    pub fn fast_weights(&self) -> [f64; 2] {
        if self.measure == Measure::Excess {
            // The filter's subtraction cancels, so no caution could make up for a factor that is too large.
            let is_exact = self.is_wide() || f64::from(self.factor.as_f32()) == self.factor;
            let lowered = self.factor.as_f32().next_down().into();
            return [if is_exact { self.factor } else { lowered }, self.base];
        }
        let small = self.smallest_factor();
        let trusted = |weight: &f64| *weight == 0.0 || (small..=1.0 / small).contains(weight);
        let weights = self.weights();
        if matches!(self.measure, Measure::Ulps | Measure::Bounded) || weights.iter().all(trusted) {
            weights
        } else {
            [f64::NAN; 2]
        }
    }

    /// The share of an error that the filter takes as its threshold. The rest exceeds the roundings
    /// of the filter and of the measure.
    pub fn caution(&self) -> f64 {
        let own = 2f64.powi(if self.is_wide() { -49 } else { -20 });
        match self.measure {
            // The filter looks at one part at a time, and a modulus is up to √2 times the larger.
            Measure::Torch if self.types[0].is_complex() => 0.65,
            Measure::Torch => 1.0 - own - 4.0 * promoted_type(self.types).epsilon(),
            _ => 1.0 - own,
        }
    }

    /// `bound` counts only for [`Measure::Bounded`].
    // Outside of the caller's vectorised code, each `mul_add` would be a call.
    #[inline(always)]
    pub fn error<A: Element, B: Element>(&self, a: A, b: B, bound: B) -> f64 {
        if self.measure == Measure::Torch {
            return self.torch_error(to_complex(a), to_complex(b));
        }
        let (a, b, bound) = ([a], [b], [bound]);
        let parts = components(&a).iter().zip(components(&b));
        let mut worst = 0f64;
        for ((&a, &b), bound) in parts.zip(components(&bound)) {
            worst = worst.max(self.part_error(a, b, bound.as_f64()));
        }
        worst
    }

    #[inline(always)]
    fn part_error<A: Element + Scalar, B: Element + Scalar>(&self, a: A, b: B, bound: f64) -> f64 {
        let (x, y) = (a.as_f64(), b.as_f64());
        if !(x.is_finite() && y.is_finite()) {
            let accepted = self.accepts_non_finite && (x == y || x.is_nan() && y.is_nan());
            return if accepted { 0.0 } else { f64::INFINITY };
        }
        let distance = if A::DATA_TYPE.is_integer() && size_of::<A>().max(size_of::<B>()) == 8 {
            // Subtracting after the conversion would lose the low bits.
            let whole = a.as_integer().abs_diff(b.as_integer());
            // Converting 128 bits is a slow call, and only integers of two types need it.
            match const { A::DATA_TYPE as u32 == B::DATA_TYPE as u32 } {
                true => whole as u64 as f64,
                false => whole as f64,
            }
        } else {
            (x - y).abs()
        };
        if distance == 0.0 {
            return 0.0;
        }
        if self.measure == Measure::Excess {
            let excess = (-self.factor).mul_add(y.abs(), distance);
            return if excess > 0.0 { excess } else { 0.0 };
        }
        let scale = self.scale(x, y, self.base, bound);
        if !(distance.is_finite() && scale.is_finite()) && self.is_wide() {
            // At these magnitudes halving is exact, or is lost in the other operand.
            let (x, y) = (x * 0.5, y * 0.5);
            return (x - y).abs() / self.scale(x, y, self.base * 0.5, bound * 0.5);
        }
        distance / scale
    }

    #[inline(always)]
    fn scale(&self, a: f64, b: f64, base: f64, bound: f64) -> f64 {
        match self.measure {
            Measure::Relative => a.abs() + b.abs() + 1.0,
            Measure::AbsoluteRelative | Measure::Torch => self.factor.mul_add(b.abs(), base),
            Measure::Bounded => {
                // Just under a power of two, the spacing is the smaller one.
                let farthest = (b.abs() + bound) * 1f64.next_down();
                self.factor.mul_add(farthest.binade().max(base), bound)
            }
            Measure::Excess => 1.0,
            Measure::Ulps if self.types[0].is_integer() => 1.0,
            Measure::Ulps => self.factor * b.binade().max(base),
        }
    }
}

/// hipTensor's limit for these types.
fn precision(types: [DataType; 2], compute: DataType) -> f64 {
    let sides = [types[0], types[1], compute].map(DataType::component);
    if types[0].is_integer() {
        0.0
    } else if types.iter().any(|side| side.is_float8()) {
        types[0].epsilon().max(types[1].epsilon())
    } else if sides.contains(&DataType::Bf16) {
        1.0 / 64.0
    } else if sides.contains(&DataType::F16) {
        1.0 / 512.0
    } else {
        1e-5
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (limit, factor, base) = (Csv(&self.limit), Csv(&self.factor), Csv(&self.base));
        match self.measure {
            Measure::Relative if self.limit == 0.0 => f.write_str("0 (exact)"),
            Measure::Relative => write!(f, "{limit} for |a - b| / (|a| + |b| + 1)"),
            Measure::AbsoluteRelative => write!(f, "1 for |a - b| / ({base} + {factor} |b|)"),
            Measure::Torch => write!(f, "1 for |a - b| / ({base} + {factor} |b|), as in torch"),
            Measure::Bounded => {
                f.write_str("1 for |a - b| over the most that rounding can explain")
            }
            Measure::Excess if self.is_capped => write!(
                f,
                "{limit} for |a - b| - {factor} |b|, as many values lie far under the mean |b|"
            ),
            Measure::Excess => {
                let size = match self.limit == self.base {
                    true => "the smallest normal number",
                    false => "the mean |b|",
                };
                let limit = Rounded(self.limit);
                write!(
                    f,
                    "{limit} for |a - b| - {factor} |b|, which is {factor} of {size}"
                )
            }
            Measure::Ulps => write!(f, "{limit} units in the last place"),
        }
    }
}
