//! The outcome of a comparison.

use std::fmt;
use std::ops::RangeInclusive;

use half::{bf16, f16};
use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
use num_complex::Complex;

use super::Findings;
use super::rule::{Measure, Rule};
use super::spread::Spread;
use super::tally::Entry;
use crate::element::{Bits, from_bits};
use crate::print::{Csv, join};
use crate::{Bool, DataType, Element, TensorDescriptor};

/// What a comparison found. Host and device give equal reports, and `Display` explains one.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "tensors that differ give a report, not an error: check `passed()`"]
pub struct Report {
    rule: Rule,
    compared: usize,
    mismatches: usize,
    max_error: f64,
    worst: Option<Difference>,
    first: Vec<Difference>,
    non_finite: [NonFinite; 2],
    is_weak: bool,
    /// Present if there are mismatches.
    spread: Option<Box<Spread>>,
}

/// An element in which the two sides differ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// Its position among the compared elements, in the memory order of the result.
    pub index: usize,
    /// Its coordinates, if the comparison had a tensor descriptor.
    pub coordinates: Option<Vec<usize>>,
    /// Its value in the result.
    pub result: Value,
    /// Its value in the reference.
    pub reference: Value,
    /// Its error, as the tolerance measures it.
    pub error: f64,
}

/// How many elements of one side are not finite. A complex element can count as both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NonFinite {
    /// Elements with a NaN.
    pub nan: usize,
    /// Elements with an infinity.
    pub infinite: usize,
}

/// One element of any type. Values are equal when their types and bits are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    data_type: DataType,
    bits: Bits,
}

impl Report {
    pub(super) fn new<A: Element, B: Element>(
        rule: Rule,
        compared: usize,
        Findings { tally, spread, .. }: &Findings,
        tensor: Option<&TensorDescriptor>,
    ) -> Self {
        let describe = |entry: &Entry| {
            let (index, [a, b, bound]) = (entry.index as usize, entry.values);
            let value = |data_type, bits| Value { data_type, bits };
            entry.is_some().then(|| Difference {
                index,
                coordinates: tensor.and_then(|tensor| tensor.coordinates(index)),
                result: value(A::DATA_TYPE, a),
                reference: value(B::DATA_TYPE, b),
                error: rule.error(from_bits::<A>(a), from_bits::<B>(b), from_bits(bound)),
            })
        };
        Self {
            rule,
            compared,
            mismatches: tally.mismatches as usize,
            max_error: tally.max_error,
            worst: describe(&tally.worst),
            first: tally.first.iter().map_while(describe).collect(),
            non_finite: tally.non_finite.map(|[nan, infinite]| NonFinite {
                nan: nan as usize,
                infinite: infinite as usize,
            }),
            is_weak: tally.mismatches == 0 && tally.significant == 0,
            spread: (tally.mismatches > 0).then(|| Box::new(spread.clone())),
        }
    }

    /// Whether no error exceeds the tolerance.
    pub fn passed(&self) -> bool {
        self.mismatches == 0
    }

    /// Whether it passed, and a result of all zeros would have too. Such a test shows little: it
    /// needs a tighter tolerance or other inputs, unless zeros are the right answer.
    ///
    /// ```
    /// use hiptensor_test_util::{Tolerance, bf16, host};
    ///
    /// let (zeros, softmax) = ([bf16::ZERO; 128], [1.0f32 / 128.0; 128]);
    /// assert!(host::compare(&zeros, &softmax, Tolerance::HipTensor)?.is_weak());
    /// assert!(!host::compare(&zeros, &softmax, Tolerance::Default)?.passed());
    /// # Ok::<(), hiptensor_test_util::Error>(())
    /// ```
    pub fn is_weak(&self) -> bool {
        self.is_weak
    }

    /// How many elements were compared.
    pub fn compared(&self) -> usize {
        self.compared
    }

    /// How many elements have an error over the tolerance.
    pub fn mismatches(&self) -> usize {
        self.mismatches
    }

    /// The share of the elements that mismatch, from 0 to 1.
    pub fn mismatch_share(&self) -> f64 {
        self.mismatches as f64 / self.compared.max(1) as f64
    }

    /// The largest error, as the tolerance measures it. It is never NaN.
    pub fn max_error(&self) -> f64 {
        self.max_error
    }

    /// The largest error that passes.
    pub fn tolerance(&self) -> f64 {
        self.rule.limit
    }

    /// The lowest index with the largest error, unless that error is 0.
    pub fn worst_index(&self) -> Option<usize> {
        self.worst().map(|worst| worst.index)
    }

    /// The element at [`worst_index`](Self::worst_index).
    pub fn worst(&self) -> Option<&Difference> {
        self.worst.as_ref()
    }

    /// The first few mismatches, in the order of their indices.
    pub fn first_mismatches(&self) -> &[Difference] {
        &self.first
    }

    /// For each mode, from the lowest to the highest coordinate of a mismatch. With no descriptor
    /// it is one range of indices, and with no mismatches it is empty.
    pub fn mismatch_ranges(&self) -> Vec<RangeInclusive<usize>> {
        self.spread.as_deref().map_or(Vec::new(), Spread::ranges)
    }

    /// The NaNs and infinities of the result, whether or not they were accepted.
    pub fn result_non_finite(&self) -> NonFinite {
        self.non_finite[0]
    }

    /// The NaNs and infinities of the reference, whether or not they were accepted.
    pub fn reference_non_finite(&self) -> NonFinite {
        self.non_finite[1]
    }

    /// Whether both sides have a kind of value that fails even against itself.
    fn may_match_in_non_finite(&self) -> bool {
        let [a, b] = self.non_finite;
        let infinite = a.infinite.min(b.infinite) > 0 && self.rule.measure != Measure::Torch;
        !self.rule.accepts_non_finite && (infinite || a.nan.min(b.nan) > 0)
    }

    fn advice_on_weakness(&self) -> &'static str {
        match self.rule.measure {
            _ if self.compared == 0 => "There are no elements.",
            _ if self.rule.types[0] == DataType::Bool => "`Fill::mask` gives a mix.",
            _ if self.rule.types[0].is_integer() => {
                "Use larger values, such as those of `fill` or `Fill::fast_uniform`."
            }
            _ if self.rule.limit == 0.0 => "The reference is all zeros.",
            Measure::Relative => "Try `Tolerance::Default`, or larger values.",
            Measure::Excess => "The reference is all zeros, or nearly too small for the type.",
            Measure::Bounded => "Try fewer terms, terms of one sign, or a finer compute type.",
            _ => "Try a tighter tolerance, such as `Tolerance::Ulps`, or larger values.",
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(
            f,
            self.advice_on_weakness(),
            "`Comparison::accept_matching_non_finite`",
        )
    }
}

impl Report {
    /// A pair's error for a picture. It is on the same side of the limit as its error here, and 0 only
    /// for equal values.
    #[doc(hidden)]
    #[inline]
    pub fn shade<A: Element, B: Element>(&self, result: A, reference: B) -> f64 {
        let rule = &self.rule;
        let error = rule.error(result, reference, reference);
        if rule.measure != Measure::Excess || error > rule.limit {
            return error;
        }
        let whole_allowance = Rule {
            measure: Measure::AbsoluteRelative,
            base: rule.limit,
            ..*rule
        };
        match whole_allowance.error(result, reference, reference) {
            0.0 => 0.0,
            share => (share * rule.limit).clamp(f64::from_bits(1), rule.limit),
        }
    }

    /// The text, for a reader whose remedies are not this crate's functions.
    #[doc(hidden)]
    pub fn with_advice(&self, if_weak: &str, accepting: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, if_weak, accepting))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, if_weak: &str, accepting: &str) -> fmt::Result {
        let (mismatches, compared) = (self.mismatches, self.compared);
        let [result, reference] = self.rule.types;
        let verdict = if self.passed() { "passed" } else { "FAILED" };
        let share = Rounded(100.0 * self.mismatch_share());
        write!(f, "{verdict}: {mismatches} of {compared} elements are off")?;
        write!(f, " ({share}%), {result} against {reference}")?;
        write!(f, "\n  tolerance: {}", self.rule)?;
        if let Some(worst) = &self.worst {
            write!(f, "\n  worst: {worst}")?;
        }
        if mismatches > 1 {
            write!(f, "\n  first {}:", self.first.len())?;
            for difference in &self.first {
                write!(f, "\n    {difference}")?;
            }
        }
        for (side, counts) in ["result", "reference"].iter().zip(self.non_finite) {
            let NonFinite { nan, infinite } = counts;
            if nan + infinite > 0 {
                write!(f, "\n  the {side} has {nan} NaN and {infinite} infinite")?;
            }
        }
        if self.is_weak() {
            write!(
                f,
                "\n  weak: a result of all zeros would pass too. {if_weak}"
            )?;
        }
        if !self.passed() && self.may_match_in_non_finite() {
            write!(f, "\n  to let those match, use {accepting}")?;
        }
        if let Some(spread) = self.spread.as_ref().filter(|_| compared > 1) {
            write!(f, "{spread}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "index {}", self.index)?;
        if let Some(coordinates) = &self.coordinates {
            write!(f, " at ({})", fmt::from_fn(|f| join(f, coordinates, ", ")))?;
        }
        let (result, reference, error) = (self.result, self.reference, Rounded(self.error));
        write!(f, " is {result}, expected {reference}, error {error}")
    }
}

/// Displays three significant digits.
pub(super) struct Rounded(pub f64);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = format!("{:.2e}", self.0).parse().unwrap_or(self.0);
        Csv(&rounded).fmt(f)
    }
}

impl Value {
    /// The type of the element.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The element, if it is a `T`.
    pub fn get<T: Element>(&self) -> Option<T> {
        (T::DATA_TYPE == self.data_type).then(|| from_bits(self.bits))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        macro_rules! write_as {
            ($($element:ty),*) => {$(
                if let Some(value) = self.get::<$element>() {
                    Csv(&value).fmt(f)?;
                }
            )*};
        }
        write_as!(f16, bf16, f32, f64, i8, u8, i16, u16, i32, u32, i64, u64);
        write_as!(f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, Bool);
        write_as!(Complex<f16>, Complex<bf16>, Complex<f32>, Complex<f64>);
        Ok(())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({})", self.data_type)
    }
}
