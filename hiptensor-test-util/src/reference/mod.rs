//! The right answers of contractions, reductions and permutations, with tolerances of their own.

mod device;
mod host;
pub(crate) mod labels;
mod modes;
mod operations;
mod plan;
mod request;
pub(crate) mod rounding;
mod terms;
pub(crate) mod variant;

use std::fmt;
use std::sync::OnceLock;

use hip_safe::{Buffer, DeviceSlice};

use crate::compare::{Computed, Memory, Operand};
use crate::{AsOperand, Comparable, Comparison, Element, Report, Result, TensorDescriptor};
pub use operations::{Contraction, Permutation, Reduce, Reduction};

/// The right answer of an operation such as a [`Contraction`], in `f64`, `Complex<f64>` or `i32`.
///
/// Each element has a bound on how far rounding in the compute type moves it, in any order of its
/// terms. With [`Tolerance::Default`](crate::Tolerance::Default), a result passes if it is within
/// that bound plus its own last rounding. Any other tolerance ignores the bounds.
///
/// The bound is statistical: a chain of `n` roundings counts as `6.5 √n`, which random errors exceed in
/// about one of 10⁹ elements at most. [`Contraction::worst_case`] counts them all.
///
/// It knows the result's tensor, so `assert_close!(result, reference)` needs nothing more.
pub struct Reference<W: Element> {
    storage: Storage<W>,
    result: TensorDescriptor,
    own: TensorDescriptor,
}

enum Storage<W: Element> {
    /// The values, then their bounds.
    Host([Vec<W>; 2]),
    /// An exact operation has no bounds. A comparison needs some, and gets zeros that are made for it.
    Device(device::Outputs<W>, OnceLock<Zeros<W>>),
}

enum Zeros<W: Element> {
    Device(Buffer<W>),
    /// For a device that has no room. They take no pages of memory.
    Host(Vec<W>),
}

impl<W: Element> Reference<W> {
    /// Both vectors are in the memory order of `result.packed()`.
    pub(crate) fn from_host(values: Vec<W>, bounds: Vec<W>, result: &TensorDescriptor) -> Self {
        Self::new(Storage::Host([values, bounds]), result)
    }

    fn from_device(outputs: device::Outputs<W>, result: &TensorDescriptor) -> Self {
        Self::new(Storage::Device(outputs, OnceLock::new()), result)
    }

    fn new(storage: Storage<W>, result: &TensorDescriptor) -> Self {
        Self {
            storage,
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
        Ok(match &self.storage {
            Storage::Host([values, _]) => values.clone(),
            Storage::Device(outputs, _) => outputs.values.to_vec()?,
        })
    }

    /// The bound of each value, and of each part of a complex one.
    pub fn bounds(&self) -> Result<Vec<W>> {
        let mut bounds = match &self.storage {
            Storage::Host([_, bounds]) => bounds.clone(),
            Storage::Device(outputs, _) => outputs.bounds.to_vec()?,
        };
        bounds.resize(self.own.element_count(), W::zeroed());
        Ok(bounds)
    }
}

impl<W: Element> Zeros<W> {
    fn like(values: &Buffer<W>) -> Self {
        // A capture would record the zeroing and not run it.
        let zeros = (!values.stream().is_capturing()).then(|| values.stream().zeros(values.len()));
        match zeros {
            Some(Ok(zeros)) => Self::Device(zeros),
            _ => Self::Host(bytemuck::zeroed_vec(values.len())),
        }
    }
}

impl<W: Element> AsOperand<W> for Reference<W> {
    fn as_comparison_operand(&self) -> Operand<'_, W> {
        let [values, bounds] = match &self.storage {
            Storage::Host([values, bounds]) => [Memory::Host(values), Memory::Host(bounds)],
            Storage::Device(device::Outputs { values, bounds }, zeros) => {
                let made = (bounds.is_empty()).then(|| zeros.get_or_init(|| Zeros::like(values)));
                let bounds = match made {
                    None => Memory::Device(bounds),
                    Some(Zeros::Device(zeros)) => Memory::Device(zeros),
                    Some(Zeros::Host(zeros)) => Memory::Host(zeros),
                };
                [Memory::Device(values), bounds]
            }
        };
        let computed = Some(Computed {
            bounds,
            result: &self.result,
            own: &self.own,
        });
        Operand { values, computed }
    }
}

impl<W: Element> fmt::Debug for Reference<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reference")
            .field("tensor", &self.own)
            .field("on_device", &matches!(self.storage, Storage::Device(..)))
            .finish_non_exhaustive()
    }
}
