//! Comparing a result with its reference.

mod device;
mod report;
pub(crate) mod rule;
mod scan;
pub(crate) mod tally;

use hip_safe::DeviceSlice;

pub use report::{Difference, NonFinite, Report, Value};
use rule::Rule;
pub use rule::Tolerance;

use crate::layout::Layout;
use crate::{Comparable, Element, Error, Result, TensorDescriptor};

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
    tolerance: Tolerance,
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
        self.run(Operand::Device(result), Operand::Device(reference))
    }

    /// Compares two slices, on all cores. It needs no device.
    pub fn on_host<A: Comparable<B>, B: Element>(
        &self,
        result: &[A],
        reference: &[B],
    ) -> Result<Report> {
        self.judge::<A, B>([result.len(), reference.len()], |rule, layout| {
            Ok(scan::in_parallel(rule, layout, result, reference))
        })
    }

    /// Compares a device buffer with a slice. The buffer is read back a piece at a time.
    pub fn against_host<A: Comparable<B>, B: Element>(
        &self,
        result: &DeviceSlice<A>,
        reference: &[B],
    ) -> Result<Report> {
        self.run(Operand::Device(result), Operand::Host(reference))
    }

    #[doc(hidden)]
    pub fn run<A: Comparable<B>, B: Element>(
        &self,
        result: Operand<'_, A>,
        reference: Operand<'_, B>,
    ) -> Result<Report> {
        let lens = [result.readable_len()?, reference.readable_len()?];
        self.judge::<A, B>(lens, |rule, layout| match (result, reference) {
            (Operand::Device(a), Operand::Device(b)) => device::compare(rule, layout, a, b),
            (Operand::Host(a), Operand::Host(b)) => Ok(scan::in_parallel(rule, layout, a, b)),
            _ => scan::staged(rule, layout, result, reference),
        })
    }

    fn judge<A: Element, B: Element>(
        &self,
        lens: [usize; 2],
        count: impl FnOnce(&Rule, &Layout) -> Result<tally::Tally>,
    ) -> Result<Report> {
        let types = [A::DATA_TYPE, B::DATA_TYPE];
        let rule = Rule::new(self.tolerance, self.accepts_non_finite, types)?;
        let layout = match (self.tensors, lens) {
            (Some(tensors), _) => Layout::of(tensors, lens)?,
            (None, [result, reference]) if result == reference => Layout::dense(result),
            (None, [result, reference]) => return Err(Error::LengthMismatch { result, reference }),
        };
        let tally = count(&rule, &layout)?;
        let tensor = self.tensors.map(|[result, _]| result);
        Ok(Report::new::<A, B>(rule, layout.len, &tally, tensor))
    }
}

/// One side of a comparison, wherever it is.
#[derive(Clone, Copy)]
pub enum Operand<'a, T: Element> {
    Host(&'a [T]),
    Device(&'a DeviceSlice<T>),
}

impl<T: Element> Operand<'_, T> {
    fn readable_len(&self) -> Result<usize> {
        match self {
            Self::Host(slice) => Ok(slice.len()),
            Self::Device(slice) if slice.stream().is_capturing() => Err(Error::Capturing),
            Self::Device(slice) => Ok(slice.len()),
        }
    }
}

/// Lets [`assert_close!`](crate::assert_close) take whatever dereferences to a slice of either kind.
#[doc(hidden)]
pub trait AsOperand<T: Element> {
    fn as_comparison_operand(&self) -> Operand<'_, T>;
}

impl<T: Element> AsOperand<T> for [T] {
    fn as_comparison_operand(&self) -> Operand<'_, T> {
        Operand::Host(self)
    }
}

impl<T: Element> AsOperand<T> for DeviceSlice<T> {
    fn as_comparison_operand(&self) -> Operand<'_, T> {
        Operand::Device(self)
    }
}

/// Panics with the [`Report`] unless a result is close to its reference.
///
/// Each side may be on the host or on the device. The optional third argument is a [`Tolerance`] or
/// a [`Comparison`].
///
/// ```
/// use hiptensor_test_util::{Tolerance, assert_close};
///
/// assert_close!([1.0f32, 2.0], [1.0f64, 2.000001]);
/// assert_close!(vec![1, 2], [1, 3], Tolerance::Ulps(1.0));
/// ```
#[macro_export]
macro_rules! assert_close {
    ($result:expr, $reference:expr $(,)?) => {
        $crate::assert_close!($result, $reference, $crate::Tolerance::Default)
    };
    ($result:expr, $reference:expr, $how:expr $(,)?) => {{
        use $crate::AsOperand as _;
        let sides = ::std::concat!(
            "`",
            ::std::stringify!($result),
            "` against `",
            ::std::stringify!($reference),
            "`"
        );
        match $crate::Comparison::from($how).run(
            $result.as_comparison_operand(),
            $reference.as_comparison_operand(),
        ) {
            ::std::result::Result::Ok(report) => {
                ::std::assert!(report.passed(), "{sides} {report}")
            }
            ::std::result::Result::Err(error) => ::std::panic!("cannot compare {sides}: {error}"),
        };
    }};
}
