//! How far rounding in the compute type moves an element, in any order of its terms.
//!
//! Let `u` be half the type's epsilon, `S` the sum of the sizes of the terms, and `v` their sum.
//!
//! - No partial sum exceeds the *reach* `(S + |v|) / 2`, the larger of the positive and the negative
//!   terms' sums. So `n` additions lose at most `n u (1 + n u)` of the reach, and never over `n u S`.
//! - Each rounding that a term meets on its own, such as its product, loses `u` of `S`.
//! - A product of `n` factors loses a share `(1 + u)ⁿ - 1`.
//! - A rounding that underflows loses the smallest subnormal instead, which gives the *floor*.
//!
//! That is the worst case. By default a chain counts only its [`likely_roundings`], as their errors
//! mostly cancel. They do not where all terms are equal, or in a matrix core that truncates. There the
//! partial sums grow evenly towards `v` and each loses up to `u` of itself: a *drift* of `n u |v| / 2`.
//!
//! Summing `S` takes a product two thirds longer, so a large one uses the norms of the element's two
//! lines, whose product is at least `S` (Cauchy-Schwarz). That could be far too much, if large factors
//! met only small ones. So both lines must be *even*: the mean of their sizes, squared, is at least
//! 17/32 of the mean of their squares. Two such lines are within an angle of `acos(1/16)`, which keeps
//! the product of their norms under `16 S`. For normal data it is `1.6 S`.
//!
//! A complex number's size is the sum of its parts' magnitudes, and both parts get the same bound.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex;

use super::plan::{LONGEST_TILE_CHUNK, Method, Operation, Plan};
use crate::DataType;

/// The largest share of a sum that counts as drift. More would hide real faults in long sums.
pub(crate) const MOST_DRIFT: f64 = 1.0 / 512.0;

/// How many of a chain's `n` roundings add up, at most, in all but one of 10⁹ chains.
///
/// Errors of mean zero that are each within `u` exceed `λ √n u` with a probability under
/// `2 exp(-λ² / 2)` (Azuma's inequality).
pub(crate) fn likely_roundings(n: f64) -> f64 {
    n.min(6.5 * n.sqrt())
}

/// What is known of the arithmetic of the kernel under test.
pub(super) struct Arithmetic<'a> {
    pub inputs: &'a [DataType],
    pub compute: DataType,
    pub is_worst_case: bool,
}

impl Arithmetic<'_> {
    /// The type that a tile sums its sizes in. They need the range of the terms, but few digits.
    pub fn size_type(&self) -> DataType {
        match self.compute.is_float64() || self.inputs.iter().any(|input| input.is_float64()) {
            true => DataType::F64,
            false => DataType::F32,
        }
    }
}

/// `Finish` in `kernels/finish.hip`. An element's bound is the floor plus the three weighted sizes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Finish {
    pub alpha: Complex<f64>,
    pub beta: Complex<f64>,
    pub per_size: f64,
    pub per_value: f64,
    pub per_addend: f64,
    pub floor: f64,
    /// What equal terms add to `per_value`.
    pub drift: f64,
    pub terms: f64,
    /// The compute type's epsilon over that of f64.
    pub coarseness: f64,
}

impl Finish {
    pub fn new(plan: &Plan, arithmetic: &Arithmetic<'_>, [alpha, beta]: [Complex<f64>; 2]) -> Self {
        let (operation, inputs, compute) = (plan.operation, arithmetic.inputs, arithmetic.compute);
        if compute.is_integer() {
            return Self {
                alpha,
                beta,
                ..Self::zeroed()
            };
        }
        let is_narrowed = |input: &&DataType| {
            input.epsilon() < compute.epsilon()
                || input.smallest_normal() < compute.smallest_normal()
        };
        let (terms, parts) = (plan.first.summed.count as f64, inputs[0].parts() as f64);
        let conversions = inputs.iter().filter(is_narrowed).count() as f64;
        let (chained, mut single) = match operation {
            Operation::Contract => (terms * parts - 1.0, conversions + 1.0),
            Operation::Sum => (terms - 1.0, conversions),
            // A complex product is off by at most √5 u.
            Operation::Product => ((terms - 1.0) * (2.0 * parts - 1.0), terms * conversions),
            Operation::Minimum | Operation::Maximum | Operation::Norm => (0.0, conversions),
        };
        let mut chained = chained.max(0.0);
        if alpha != Complex::ONE {
            // The factor's own conversion, and its product.
            single += 1.0 + parts;
        }
        if beta != Complex::ZERO {
            (chained, single) = (chained + 1.0, single.max(2.0 + parts));
        }

        // The reference's own roundings count too.
        let unit = (compute.epsilon() + f64::EPSILON) / 2.0;
        let compounded = |roundings: f64| (roundings * unit.ln_1p()).exp_m1().min(f64::MAX);
        let per_term = compounded(single);
        let of_chain = |roundings: f64| match operation {
            Operation::Product => compounded(roundings) * (1.0 + per_term),
            _ => roundings * unit * (1.0 + roundings * unit).min(2.0) * (1.0 + per_term),
        };
        let per_reach = match arithmetic.is_worst_case {
            true => of_chain(chained),
            false => of_chain(likely_roundings(chained)),
        };
        let mut per_size = per_reach / 2.0 + per_term;
        let (mut per_value, mut per_addend) = (per_reach / 2.0, per_reach + per_term);

        let (mut drift, mut underflows) = (0.0, 0.0);
        match operation {
            Operation::Contract | Operation::Sum => {
                underflows = terms * parts * single;
                let room = (of_chain(chained) - per_reach).min(MOST_DRIFT);
                let suits_matrix_cores = |input: &DataType| input.component().size() <= 2;
                if operation == Operation::Contract && inputs.iter().all(suits_matrix_cores) {
                    per_value += room.min(chained * unit / 2.0);
                    // The chain may start from the addend, which is then in every partial sum.
                    per_addend += room;
                } else {
                    drift = room.min(chained * unit / 2.0 - per_reach).max(0.0);
                }
            }
            Operation::Product => underflows = chained,
            Operation::Minimum | Operation::Maximum | Operation::Norm => {}
        }
        if !matches!(operation, Operation::Contract | Operation::Sum) {
            // The size of such an element is that of its value.
            (per_size, per_value) = (0.0, per_size + per_value);
        }
        if matches!(plan.method, Method::Tiles(_)) {
            let roundings = terms.min(LONGEST_TILE_CHUNK as f64) + 2.0;
            per_size *= 1.0 + roundings * arithmetic.size_type().epsilon();
        }

        let scaled = |weight: f64, factor: Complex<f64>| (weight * factor.l1_norm()).min(f64::MAX);
        let subnormal = compute.smallest_normal() * compute.epsilon();
        Self {
            alpha,
            beta,
            per_size: scaled(per_size, alpha),
            per_value: scaled(per_value, alpha),
            per_addend: scaled(per_addend, beta),
            floor: (underflows + single) * subnormal * alpha.l1_norm().max(1.0),
            drift: scaled(drift, alpha),
            terms,
            coarseness: compute.epsilon() / f64::EPSILON,
        }
    }

    /// That of [`Operation::Norm`] over the same terms.
    pub fn for_norms(&self) -> Self {
        Self {
            terms: self.terms,
            ..Self::zeroed()
        }
    }

    /// Whether every bound is 0.
    pub fn is_exact(&self) -> bool {
        [self.per_size, self.per_value, self.per_addend, self.floor] == [0.0; 4]
    }
}
