//! A comparison of tensors that are never in memory whole, as `hiprs compare` makes it.

use super::rule::Rule;
use super::scan::scan;
use super::{Comparison, Findings, Report};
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
}

impl Comparison<'_> {
    /// `tensor` is the result's, and `stored` has the types that set the tolerance.
    #[doc(hidden)]
    pub fn in_pieces(&self, tensor: &TensorDescriptor, stored: [DataType; 2]) -> Result<Pieces> {
        let nothing = Findings::nothing(Some(tensor), tensor.element_count());
        Ok(Pieces {
            rule: Rule::new(self.tolerance, self.accepts_non_finite, stored, false)?,
            tensor: tensor.clone(),
            rising: nothing.clone(),
            end: 0,
            earlier: nothing,
        })
    }
}

impl Pieces {
    /// Compares the elements from the index `start` on.
    pub fn add<A: Element, B: Element>(&mut self, start: usize, result: &[A], reference: &[B]) {
        if start < self.end {
            let nothing = Findings::nothing(Some(&self.tensor), self.tensor.element_count());
            (self.earlier).merge(&std::mem::replace(&mut self.rising, nothing));
        }
        self.end = start + result.len();
        scan(&mut self.rising, &self.rule, result, [reference; 2], start);
    }

    /// Adds what a clone has seen.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.earlier.merge(&other.earlier);
        self.earlier.merge(&other.rising);
        self
    }

    /// The report, once each element has been added with these types.
    pub fn report<A: Element, B: Element>(mut self) -> Report {
        self.earlier.merge(&self.rising);
        let compared = self.tensor.element_count();
        Report::new::<A, B>(self.rule, compared, &self.earlier, Some(&self.tensor))
    }

    /// The error of one pair.
    #[inline]
    pub fn error<A: Element, B: Element>(&self, result: A, reference: B) -> f64 {
        self.rule.error(result, reference, reference)
    }

    /// The largest error that passes.
    pub fn tolerance(&self) -> f64 {
        self.rule.limit
    }
}
