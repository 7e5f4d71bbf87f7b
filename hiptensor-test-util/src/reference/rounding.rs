//! The most that rounding in the compute type can move an element, in any order of its terms.
//!
//! Let `u` be half the type's epsilon, `S` the sum of the sizes of the terms, and `v` their sum.
//!
//! - No partial sum exceeds the *reach* `(S + |v|) / 2`, the larger of the positive and the negative
//!   terms' sums. So `n` additions lose at most `n u (1 + n u)` of the reach, and never over `n u S`.
//! - Each rounding that a term meets on its own, such as its product, loses `u` of the *total* `S`.
//! - A product of `n` factors loses a share `(1 + u)ⁿ - 1`.
//! - A rounding that underflows loses the smallest subnormal instead, which gives the *floor*.
//!
//! A complex number's size is the sum of its parts' magnitudes, and both parts get the same bound.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex;

use super::plan::Operation;
use crate::DataType;

/// How many of a chain's `n` roundings add up, at most, in all but one of 10⁹ chains.
///
/// Errors of mean zero that are each within `u` exceed `λ √n u` with a probability under
/// `2 exp(-λ² / 2)` (Azuma's inequality).
pub(crate) fn likely_roundings(n: f64) -> f64 {
    n.min(6.5 * n.sqrt())
}

/// `Finish` in `kernels/finish.hip`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Finish {
    pub alpha: Complex<f64>,
    pub beta: Complex<f64>,
    pub per_reach: f64,
    pub per_total: f64,
    pub floor: f64,
}

impl Finish {
    pub fn new(
        operation: Operation,
        terms: usize,
        inputs: &[DataType],
        compute: DataType,
        [alpha, beta]: [Complex<f64>; 2],
    ) -> Self {
        let is_narrowed = |input: &&DataType| {
            input.epsilon() < compute.epsilon()
                || input.smallest_normal() < compute.smallest_normal()
        };
        let (terms, parts) = (terms as f64, inputs[0].parts() as f64);
        let conversions = inputs.iter().filter(is_narrowed).count() as f64;
        let (chained, mut single) = match operation {
            Operation::Contract => (terms * parts - 1.0, conversions + 1.0),
            Operation::Sum => (terms - 1.0, conversions),
            // A complex product is off by at most √5 u.
            Operation::Product => (
                (terms - 1.0) * (2.0 * parts - 1.0) + terms * conversions,
                0.0,
            ),
            Operation::Minimum | Operation::Maximum => (0.0, conversions),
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
        let per_reach = match operation {
            Operation::Product => compounded(chained),
            _ => chained * unit * (1.0 + chained * unit).min(2.0),
        };
        let underflows = match operation {
            Operation::Contract | Operation::Sum => terms * parts * single,
            Operation::Product => chained,
            Operation::Minimum | Operation::Maximum => 0.0,
        };
        let subnormal = compute.smallest_normal() * compute.epsilon();
        Self {
            alpha,
            beta,
            per_reach: per_reach * (1.0 + compounded(single)),
            per_total: compounded(single),
            floor: (underflows + single) * subnormal * alpha.l1_norm().max(1.0),
        }
    }
}
