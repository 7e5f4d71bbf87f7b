//! The outcome of a comparison.

use std::fmt;

use half::{bf16, f16};
use num_complex::Complex;

use super::rule::Rule;
use super::tally::{Entry, Tally};
use crate::element::{Bits, from_bits};
use crate::print::{Csv, join};
use crate::{DataType, Element, TensorDescriptor};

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
        tally: &Tally,
        tensor: Option<&TensorDescriptor>,
    ) -> Self {
        let describe = |entry: &Entry| {
            let (index, [a, b]) = (entry.index as usize, entry.values);
            let value = |data_type, bits| Value { data_type, bits };
            entry.is_some().then(|| Difference {
                index,
                coordinates: tensor.and_then(|tensor| tensor.coordinates(index)),
                result: value(A::DATA_TYPE, a),
                reference: value(B::DATA_TYPE, b),
                error: rule.error(from_bits::<A>(a), from_bits::<B>(b)),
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
        }
    }

    /// Whether no error exceeds the tolerance.
    pub fn passed(&self) -> bool {
        self.mismatches == 0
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

    /// The NaNs and infinities of the result, whether or not they were accepted.
    pub fn result_non_finite(&self) -> NonFinite {
        self.non_finite[0]
    }

    /// The NaNs and infinities of the reference, whether or not they were accepted.
    pub fn reference_non_finite(&self) -> NonFinite {
        self.non_finite[1]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
struct Rounded(f64);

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
        write_as!(Complex<f16>, Complex<bf16>, Complex<f32>, Complex<f64>);
        Ok(())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({})", self.data_type)
    }
}
