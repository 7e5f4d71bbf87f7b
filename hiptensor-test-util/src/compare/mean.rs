//! The mean magnitude of a reference, which sets the default limit. `kernels/magnitudes.hip` is the
//! device's quick sum.
//!
//! A float sum depends on its order, and the limit must not. So the limit takes only the mean's first
//! bits. The quick sum nearly always settles those, whatever its order. Where its roundings could
//! matter, a further pass sums exactly.

use super::tally::Tally;
use crate::DataType;
use crate::number::{Real, Scalar};

/// The significant bits that the limit takes.
const KEPT_BITS: u32 = 7;
/// It moves round numbers, which are common means, away from the edge of two limits.
const NUDGE: f64 = 1.001;
/// Values up to this count as 0. Masks of scores have them, from -10⁴ to a type's minimum, and would
/// raise the limit until every other element passed. Large data of both signs loses half its limit.
const MASKED: f64 = -8192.0;
/// The quick sum's relative error is less: a term meets at most 24 roundings in f32, then goes to f64.
const QUICK_ERROR: f64 = 1.0 / (1 << 19) as f64;
/// Those of finite f64s.
const EXPONENTS: usize = 2047;
/// The partial sums of the host's quick sum.
const LANES: usize = 32;
/// The components that the host's quick sum takes at once.
pub(super) const MOST_COMPONENTS: usize = 16 * LANES;

/// How a pass sums the magnitudes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Summation {
    Quick,
    /// Only the host does this.
    Exact,
}

/// The sum of the finite magnitudes in a part of the reference.
#[derive(Clone, Default)]
pub(super) struct Magnitudes {
    pub quick: f64,
    /// The exact sum of the significands for each exponent of an f64, or nothing.
    by_exponent: Vec<u128>,
    /// How many magnitudes other than 0 have each exponent.
    counts: Vec<u64>,
    exact_terms: u64,
}

impl Magnitudes {
    /// The quick sum works in `F`.
    #[inline(always)]
    pub fn add<F: Real>(&mut self, summation: Summation, components: &[impl Scalar]) {
        let values = components.iter().map(|part| part.as_f64());
        let finite = values.filter(|value| value.is_finite()).map(counted);
        match summation {
            Summation::Quick => match sum_in_lanes::<F>(components) {
                sum if sum.is_finite() => self.quick += sum,
                _ => self.quick += finite.sum::<f64>(),
            },
            Summation::Exact => {
                self.by_exponent.resize(EXPONENTS, 0);
                self.counts.resize(EXPONENTS, 0);
                for bits in finite.map(f64::to_bits) {
                    // A subnormal has the scale of exponent 1, without the leading bit.
                    let exponent = (bits >> f64::FRACTION_BITS).max(1);
                    let significand = bits - ((exponent - 1) << f64::FRACTION_BITS);
                    self.by_exponent[exponent as usize] += u128::from(significand);
                    self.counts[exponent as usize] += u64::from(bits != 0);
                    self.exact_terms += 1;
                }
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.quick += other.quick;
        self.exact_terms += other.exact_terms;
        let len = self.by_exponent.len().max(other.by_exponent.len());
        self.by_exponent.resize(len, 0);
        for (ours, theirs) in self.by_exponent.iter_mut().zip(&other.by_exponent) {
            *ours += theirs;
        }
        self.counts.resize(len, 0);
        for (ours, theirs) in self.counts.iter_mut().zip(&other.counts) {
            *ours += theirs;
        }
    }

    /// After an exact sum, whether far more values lie near or under `limit` than if they were
    /// all of one scale. Then a share of about `factor` would.
    pub fn is_lopsided(&self, limit: f64, factor: f64) -> bool {
        let exponent = (limit.to_bits() >> f64::FRACTION_BITS) as usize;
        let under: u64 = self.counts.iter().take(exponent + 1).sum();
        under >= 8 && under as f64 >= self.exact_terms as f64 * (4.0 * factor).max(1.0 / 16.0)
    }

    /// The first bits of the mean of a whole reference, or `None` if the quick sum leaves them open.
    pub fn mean(
        &self,
        summation: Summation,
        reference: DataType,
        len: usize,
        tally: &Tally,
    ) -> Option<f64> {
        if summation == Summation::Exact {
            return Some(first_bits(self.exact_mean()));
        }
        let left_out: u64 = tally.non_finite[1].iter().sum();
        // The tally counts elements, and does not say how many of their parts are finite.
        if self.quick.is_infinite() || reference.is_complex() && left_out > 0 {
            return None;
        }
        let terms = (len as u64 - left_out).max(1) as f64 * reference.parts() as f64;
        let [low, high] = [-QUICK_ERROR, QUICK_ERROR].map(|error| {
            let mean = self.quick / terms;
            first_bits(mean + mean * error)
        });
        (low == high).then_some(low)
    }

    fn exact_mean(&self) -> f64 {
        let terms = self.exact_terms.max(1) as f64;
        let shares = (0..).zip(&self.by_exponent).map(|(exponent, &sum)| {
            sum as f64 / terms * f64::EPSILON * f64::from_bits(exponent << f64::FRACTION_BITS)
        });
        shares.sum()
    }
}

/// Under f64's normal numbers a mean has lost bits, and no limit follows it that far.
fn first_bits(mean: f64) -> f64 {
    let dropped = f64::MANTISSA_DIGITS - KEPT_BITS;
    let nudged = (mean * NUDGE).clamp(f64::MIN_POSITIVE, f64::MAX);
    f64::from_bits(nudged.to_bits() >> dropped << dropped)
}

#[inline(always)]
fn counted<F: Real>(value: F) -> F {
    match value <= F::of(MASKED) {
        true => F::zero(),
        false => value.abs(),
    }
}

/// A tree of independent sums, so that it vectorises.
#[inline(always)]
fn sum_in_lanes<F: Real>(components: &[impl Scalar]) -> f64 {
    debug_assert!(components.len() <= MOST_COMPONENTS);
    let mut sums = [F::zero(); LANES];
    let (rows, rest) = components.as_chunks::<LANES>();
    for row in rows {
        add_each(&mut sums, row);
    }
    add_each(&mut sums, rest);
    for width in [16, 8, 4, 2, 1] {
        let (near, far) = sums.split_at_mut(width);
        add_each(near, far);
    }
    sums[0].as_f64()
}

#[inline(always)]
fn add_each<F: Real>(sums: &mut [F], terms: &[impl Scalar]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum = *sum + counted(F::of(term));
    }
}
