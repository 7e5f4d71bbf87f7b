//! Comparing a result with its reference.

mod assert;
mod device;
mod mean;
mod operand;
mod pieces;
mod reader;
mod record;
mod report;
pub(crate) mod rule;
mod scan;
mod scratch;
pub(crate) mod spread;
pub(crate) mod tally;
mod threads;
pub(crate) mod torch;

use hip_safe::DeviceSlice;

pub use assert::enforce;
use mean::{Magnitudes, Summation};
pub use operand::AsOperand;
pub(crate) use operand::{Computed, Memory, Operand};
pub use pieces::Pieces;
pub use report::{Difference, NonFinite, Report, Value};
pub use rule::Tolerance;
use rule::{Measure, Rule};
use spread::Spread;
use tally::Tally;

use crate::layout::Layout;
use crate::{Comparable, Element, Error, Result, TensorDescriptor};

/// What a comparison has found in a part of the tensors.
#[derive(Clone)]
struct Findings {
    tally: Tally,
    spread: Spread,
    magnitudes: Magnitudes,
}

impl Findings {
    #[inline]
    fn nothing(tensor: Option<&TensorDescriptor>, len: usize) -> Self {
        Self {
            tally: Tally::EMPTY,
            spread: Spread::empty(tensor, len),
            magnitudes: Magnitudes::default(),
        }
    }

    fn merge(&mut self, other: &Self) {
        self.tally.merge(&other.tally);
        self.spread.merge(&other.spread);
        self.magnitudes.merge(&other.magnitudes);
    }
}

/// Compares two device buffers, after the work that is pending on their streams.
///
/// It is an error if the lengths differ or the tolerance is invalid. [`Comparison`] has more
/// options.
pub fn compare<A: Comparable<B>, B: Element>(
    result: &DeviceSlice<A>,
    reference: &DeviceSlice<B>,
    tolerance: Tolerance,
) -> Result<Report> {
    Comparison::new(tolerance).on_device(result, reference)
}

/// A comparison with options.
///
/// ```
/// use hiptensor_test_util::{Comparison, TensorDescriptor, Tolerance};
///
/// // Two columns of two rows, each followed by an element of padding.
/// let tensor = TensorDescriptor::with_strides(&[2, 2], &[1, 3])?;
/// let report = Comparison::new(Tolerance::Exact)
///     .tensor(&tensor)
///     .on_host(&[1, 2, -1, 3, 4], &[1, 2, -2, 3, 5])?;
/// assert_eq!(report.mismatches(), 1);
/// assert_eq!(report.worst().unwrap().coordinates, Some(vec![1, 1]));
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Comparison<'a> {
    pub(crate) tolerance: Tolerance,
    accepts_non_finite: bool,
    tensors: Option<[&'a TensorDescriptor; 2]>,
}

impl From<Tolerance> for Comparison<'_> {
    fn from(tolerance: Tolerance) -> Self {
        Self::new(tolerance)
    }
}

impl<'a> Comparison<'a> {
    /// A comparison of two whole buffers.
    pub fn new(tolerance: Tolerance) -> Self {
        Self {
            tolerance,
            ..Self::default()
        }
    }

    /// Lets a NaN match any NaN, and an infinity match the same infinity.
    pub fn accept_matching_non_finite(mut self) -> Self {
        self.accepts_non_finite = true;
        self
    }

    /// Compares only the elements of this tensor, and reports their coordinates.
    ///
    /// A buffer that is longer than a dense tensor is an error, as the rest would go unjudged. That of a
    /// padded tensor may end with more padding, too short to hold the tensor again.
    pub fn tensor(self, both: &'a TensorDescriptor) -> Self {
        self.tensors(both, both)
    }

    /// As [`tensor`](Self::tensor), for sides with the same lengths and different strides.
    pub fn tensors(
        mut self,
        result: &'a TensorDescriptor,
        reference: &'a TensorDescriptor,
    ) -> Self {
        self.tensors = Some([result, reference]);
        self
    }

    /// Compares two device buffers, after the work that is pending on their streams.
    pub fn on_device<A: Comparable<B>, B: Element>(
        &self,
        result: &DeviceSlice<A>,
        reference: &DeviceSlice<B>,
    ) -> Result<Report> {
        self.run(
            Memory::Device(result).into(),
            Memory::Device(reference).into(),
        )
    }

    /// Compares two slices, on all cores. It needs no device.
    pub fn on_host<A: Comparable<B>, B: Element>(
        &self,
        result: &[A],
        reference: &[B],
    ) -> Result<Report> {
        self.run(Memory::Host(result).into(), Memory::Host(reference).into())
    }

    /// Compares a device buffer with a slice. The buffer is read back a piece at a time.
    pub fn against_host<A: Comparable<B>, B: Element>(
        &self,
        result: &DeviceSlice<A>,
        reference: &[B],
    ) -> Result<Report> {
        self.run(
            Memory::Device(result).into(),
            Memory::Host(reference).into(),
        )
    }

    #[doc(hidden)]
    pub fn run<A: Comparable<B>, B: Element>(
        &self,
        result: Operand<'_, A>,
        reference: Operand<'_, B>,
    ) -> Result<Report> {
        let lens = [
            result.values.readable_len()?,
            reference.values.readable_len()?,
        ];
        let (types, bounds) = (
            [A::DATA_TYPE, B::DATA_TYPE],
            reference.computed.map(|computed| computed.bounds),
        );
        let mut rule = Rule::new(
            self.tolerance,
            self.accepts_non_finite,
            types,
            bounds.is_some(),
        )?;
        let bounds = bounds.filter(|_| rule.measure == Measure::Bounded);
        // A computed reference knows its own layout, and that of the result that it is for.
        let tensors = match (result.computed, reference.computed, self.tensors) {
            (Some(a), Some(b), _) => Some([a.own, b.own]),
            (None, Some(b), given) => Some([given.map_or(b.result, |tensors| tensors[0]), b.own]),
            (Some(a), None, given) => Some([a.own, given.map_or(a.result, |tensors| tensors[1])]),
            (None, None, given) => given,
        };
        let layout = match (tensors, lens) {
            (Some(tensors), _) => {
                let layout = Layout::of(tensors, lens)?;
                // A computed side's buffer is not the caller's.
                if result.computed.is_none() {
                    tensors[0].check_covers("result", lens[0])?;
                }
                if reference.computed.is_none() {
                    tensors[1].check_covers("reference", lens[1])?;
                }
                layout
            }
            (None, [result, reference]) if result == reference => Layout::dense(result),
            (None, [result, reference]) => return Err(Error::LengthMismatch { result, reference }),
        };
        let tensor = tensors.map(|[result, _]| result);
        let (a, b) = (result.values, reference.values);
        loop {
            let mut findings = Findings::nothing(tensor, layout.len);
            match (a, b, bounds.unwrap_or(b)) {
                (Memory::Device(a), Memory::Device(b), Memory::Device(bounds))
                    if rule.summation != Some(Summation::Exact) =>
                {
                    device::compare(&rule, &layout, &mut findings, a, [b, bounds])?;
                }
                _ => findings = threads::compare(&rule, &layout, findings, a, b, bounds)?,
            }
            if rule.settle(&findings, layout.len) {
                return Ok(Report::new::<A, B>(rule, layout.len, &findings, tensor));
            }
        }
    }
}
