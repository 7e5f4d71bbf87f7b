//! The right answers of contractions, reductions and permutations, with tolerances of their own.

mod device;
mod host;
pub(crate) mod labels;
mod operations;
mod plan;
mod request;
pub(crate) mod rounding;
mod terms;
pub(crate) mod variant;

use std::fmt;

use hip_safe::{Buffer, DeviceSlice};

use crate::compare::{Computed, Memory, Operand};
use crate::{AsOperand, Comparable, Comparison, Floating, Report, Result, TensorDescriptor};
pub use operations::{Contraction, Permutation, Reduce, Reduction};

/// The outcome of a [`Contraction`], a [`Reduction`] or a [`Permutation`], in `f64` or `Complex<f64>`.
///
/// Each element has a bound: the most that rounding in the compute type can move it, in any order of
/// its terms. With [`Tolerance::Default`](crate::Tolerance::Default), a result passes if it is within
/// that bound plus its own last rounding. Any other tolerance ignores the bounds.
///
/// It is a worst case: for K terms in f32, up to K² / 2²⁴ of their mean size. So test sums of more than
/// a few thousand terms with small integers and [`Tolerance::Exact`](crate::Tolerance::Exact).
///
/// It knows the result's tensor, so `assert_close!(result, reference)` needs nothing more.
pub struct Reference<W: Floating> {
    storage: Storage<W>,
    result: TensorDescriptor,
    own: TensorDescriptor,
}

/// The values, then their bounds.
enum Storage<W: Floating> {
    Host([Vec<W>; 2]),
    Device([Buffer<W>; 2]),
}

impl<W: Floating> Reference<W> {
    /// Both vectors are in the memory order of `result.packed()`.
    pub(crate) fn from_host(values: Vec<W>, bounds: Vec<W>, result: &TensorDescriptor) -> Self {
        Self {
            storage: Storage::Host([values, bounds]),
            result: result.clone(),
            own: result.packed(),
        }
    }

    /// Judges a result on the device. `how` is a [`Tolerance`](crate::Tolerance) or a [`Comparison`].
    pub fn compare<'a, T: Comparable<W>>(
        &self,
        result: &DeviceSlice<T>,
        how: impl Into<Comparison<'a>>,
    ) -> Result<Report> {
        (how.into()).run(Memory::Device(result).into(), self.as_comparison_operand())
    }

    /// As [`compare`](Self::compare), for a result on the host.
    pub fn compare_host<'a, T: Comparable<W>>(
        &self,
        result: &[T],
        how: impl Into<Comparison<'a>>,
    ) -> Result<Report> {
        (how.into()).run(Memory::Host(result).into(), self.as_comparison_operand())
    }

    /// The layout of [`to_vec`](Self::to_vec): that of the result, without its padding.
    pub fn tensor(&self) -> &TensorDescriptor {
        &self.own
    }

    /// The values.
    pub fn to_vec(&self) -> Result<Vec<W>> {
        self.read(0)
    }

    /// The bound of each value, and of each part of a complex one.
    pub fn bounds(&self) -> Result<Vec<W>> {
        self.read(1)
    }

    fn read(&self, which: usize) -> Result<Vec<W>> {
        Ok(match &self.storage {
            Storage::Host(both) => both[which].clone(),
            Storage::Device(both) => both[which].slice(..self.own.span())?.to_vec()?,
        })
    }
}

impl<W: Floating> AsOperand<W> for Reference<W> {
    fn as_comparison_operand(&self) -> Operand<'_, W> {
        let [values, bounds] = match &self.storage {
            Storage::Host(both) => both.each_ref().map(|it| Memory::Host(it)),
            Storage::Device(both) => both.each_ref().map(|it| Memory::Device(it)),
        };
        let computed = Some(Computed {
            bounds,
            result: &self.result,
            own: &self.own,
        });
        Operand { values, computed }
    }
}

impl<W: Floating> fmt::Debug for Reference<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reference")
            .field("tensor", &self.own)
            .field("on_device", &matches!(self.storage, Storage::Device(_)))
            .finish_non_exhaustive()
    }
}
