//! A comparison of tensors that are never in memory whole, as `hiprs compare` makes it.

use std::ops::ControlFlow;

use super::rule::{Measure, Rule};
use super::scan::scan;
use super::{Comparison, Findings, Report};
use crate::element::components;
use crate::number::{Scalar, vectorised};
use crate::{DataType, Element, Result, TensorDescriptor};

/// Pieces may come in any order, and to several clones. Their elements may be of any types that
/// hold the stored values exactly, with f64 only for a side that is stored so.
#[derive(Clone)]
pub struct Pieces {
    rule: Rule,
    tensor: TensorDescriptor,
    /// Those of pieces that came with rising indices, which is how a scan needs them.
    rising: Findings,
    end: usize,
    earlier: Findings,
    largest_difference: f64,
}

impl Comparison<'_> {
    /// `tensor` is the result's, and `stored` has the types that set the tolerance.
    #[doc(hidden)]
    pub fn in_pieces(&self, tensor: &TensorDescriptor, stored: [DataType; 2]) -> Result<Pieces> {
        let rule = Rule::new(self.tolerance, self.accepts_non_finite, stored, false)?;
        Ok(Pieces::new(rule, tensor))
    }
}

impl Pieces {
    fn new(rule: Rule, tensor: &TensorDescriptor) -> Self {
        let nothing = Findings::nothing(Some(tensor), tensor.element_count());
        Self {
            rule,
            tensor: tensor.clone(),
            rising: nothing.clone(),
            end: 0,
            earlier: nothing,
            largest_difference: 0.0,
        }
    }

    /// Compares the elements from the index `start` on.
    pub fn add<A: Element, B: Element>(&mut self, start: usize, result: &[A], reference: &[B]) {
        if start < self.end {
            let nothing = Findings::nothing(Some(&self.tensor), self.tensor.element_count());
            (self.earlier).merge(&std::mem::replace(&mut self.rising, nothing));
        }
        self.end = start + result.len();
        scan(&mut self.rising, &self.rule, result, [reference; 2], start);
        if let Some(so_far) = self.largest_difference() {
            self.largest_difference = so_far.max(vectorised(
                #[inline(always)]
                || largest_difference(result, reference),
            ));
        }
    }

    /// Adds what a clone has seen.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.earlier.merge(&other.earlier);
        self.earlier.merge(&other.rising);
        self.largest_difference = self.largest_difference.max(other.largest_difference);
        self
    }

    /// Call it once each element has been added with these types. It gives the report, or else pieces
    /// to which each element must be added again.
    pub fn finish<A: Element, B: Element>(mut self) -> ControlFlow<Report, Self> {
        self.earlier.merge(&self.rising);
        let (tensor, compared) = (Some(&self.tensor), self.tensor.element_count());
        if self.rule.settle(&self.earlier, compared) {
            return ControlFlow::Break(Report::new::<A, B>(
                self.rule,
                compared,
                &self.earlier,
                tensor,
            ));
        }
        ControlFlow::Continue(Self::new(self.rule, &self.tensor))
    }

    /// The largest finite `|a - b|` of a part so far, where the tolerance gives unequal values no error.
    pub fn largest_difference(&self) -> Option<f64> {
        (self.rule.measure == Measure::Excess).then_some(self.largest_difference)
    }
}

#[inline(always)]
fn largest_difference<A: Element, B: Element>(result: &[A], reference: &[B]) -> f64 {
    let pairs = components(result).iter().zip(components(reference));
    let distances = pairs.map(|(a, b)| (a.as_f64() - b.as_f64()).abs());
    // The bits have the order of the values, and their maximum vectorises.
    let bits = distances.map(|distance| {
        if distance.is_finite() {
            distance.to_bits() as i64
        } else {
            0
        }
    });
    f64::from_bits(bits.fold(0, i64::max) as u64)
}
