//! What the closure of a check gets: sizes, tensors and the comparison.

use std::cell::RefCell;
use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::panic::Location;

use hip_safe::{Stream, View, ViewMut};
use typed_arena::Arena;

use super::asked::Size;
use super::data::filled;
use super::failure::Cause;
use super::guards::{Guarded, Poison, Role};
use super::plan::Plan;
use super::verdict::{self, Call, Shown};
use super::{CaseResult, Data, invalid};
use crate::fill::pattern::random_bits;
use crate::{
    AsOperand, Comparable, Comparison, Element, Error, Fill, Result, Shape, TensorDescriptor,
    Tolerance,
};

/// One case of a [`Check`](crate::Check).
///
/// A shape is the lengths of a row-major tensor, or a [`TensorDescriptor`]. Each tensor lies between
/// guard bands, and its padding is guarded too. Inputs and outputs are each numbered from 0, in the
/// order in which they are asked for.
pub struct Case {
    stream: Stream,
    plan: Plan,
    poison: Poison,
    /// For each comparison, in their order, an error that passes whatever its own limit is.
    usual_limits: Vec<f64>,
    tensors: Arena<Guarded>,
    record: RefCell<Record>,
}

/// What the closure has done with a case.
#[derive(Default)]
pub(super) struct Record {
    pub sizes: Vec<Size>,
    pub inputs: usize,
    outputs: usize,
    pub shown: Vec<(Call, Shown)>,
    /// For each comparison up to the first that failed.
    pub chance_limits: Vec<Option<f64>>,
    /// Kept here as well, so that a closure cannot lose it.
    pub mismatch: Option<Cause>,
    pub misuse: Option<Error>,
}

impl Case {
    pub(super) fn new(stream: &Stream, plan: &Plan, poison: Poison, usual_limits: &[f64]) -> Self {
        Self {
            stream: stream.clone(),
            plan: plan.clone(),
            poison,
            usual_limits: usual_limits.to_vec(),
            tensors: Arena::with_capacity(8),
            record: RefCell::default(),
        }
    }

    pub(super) fn finish(self) -> (Record, Vec<Guarded>) {
        (self.record.into_inner(), self.tensors.into_vec())
    }

    /// A size in the range, which may depend on other sizes. The name is for the report, and has
    /// letters, digits, spaces, `_` or `-`.
    ///
    /// A range that is empty or has no end makes the check return an error.
    pub fn size(&self, name: &str, range: impl RangeBounds<usize>) -> usize {
        let least = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let most = match range.end_bound() {
            Bound::Included(&end) => Some(end),
            Bound::Excluded(&end) => end.checked_sub(1),
            Bound::Unbounded => None,
        };
        let mut record = self.record.borrow_mut();
        let problem = match most.filter(|&most| least <= most) {
            _ if !Plan::can_name(name) => {
                "has a name with other characters than letters, digits, spaces, `_` and `-`"
            }
            _ if record.sizes.iter().any(|known| known.name == name) => {
                "is asked for twice in one case"
            }
            None => "needs a range that has an end and is not empty",
            Some(most) => {
                let size = self.plan.size(name).unwrap_or(least).clamp(least, most);
                record.sizes.push(Size {
                    name: name.to_owned(),
                    range: least..=most,
                    value: size,
                });
                return size;
            }
        };
        record
            .misuse
            .get_or_insert(invalid(format!("the size {name:?} {problem}")));
        least
    }

    /// One of several options, such as the head sizes that a kernel is built for. A report shows its index.
    pub fn choose<T: Clone, const N: usize>(&self, name: &str, options: [T; N]) -> T {
        const { assert!(N > 0, "there is nothing to choose from") };
        options[self.size(name, 0..N)].clone()
    }

    /// A seed for values of your own, as for [`input_from`](Self::input_from).
    pub fn seed(&self) -> u64 {
        self.plan.seed
    }

    /// An input with the case's [`Data`]. The case fails if a kernel changes it.
    pub fn input<T: Element>(&self, shape: &(impl Shape + ?Sized)) -> Result<View<'_, T>> {
        let tensor = shape.descriptor()?;
        let values = self.next_data::<T>(&tensor)?;
        self.add_input(tensor, &values, false)?.read_only()
    }

    /// An input that is uniform over a range in every case, as for a logarithm or for indices.
    pub fn input_in<T: Element>(
        &self,
        shape: &(impl Shape + ?Sized),
        range: impl RangeBounds<T::Component>,
    ) -> Result<View<'_, T>> {
        let tensor = shape.descriptor()?;
        let values = filled::<T>(
            &Fill::uniform(range, self.next_seed()),
            tensor.element_count(),
        )?;
        self.add_input(tensor, &values, false)?.read_only()
    }

    /// An input with these values, in row-major order.
    pub fn input_from<T: Element>(
        &self,
        shape: &(impl Shape + ?Sized),
        values: &[T],
    ) -> Result<View<'_, T>> {
        let tensor = shape.descriptor()?;
        if values.len() != tensor.element_count() {
            return Err(invalid(format!(
                "an input of lengths {:?} cannot take {} values",
                tensor.lengths(),
                values.len()
            )));
        }
        self.add_input(tensor, values, false)?.read_only()
    }

    /// An input that a kernel may overwrite. Compute the reference before the launch.
    pub fn in_place<T: Element>(&self, shape: &(impl Shape + ?Sized)) -> Result<ViewMut<'_, T>> {
        let tensor = shape.descriptor()?;
        let values = self.next_data::<T>(&tensor)?;
        self.add_input(tensor, &values, true)?.view()
    }

    /// An output, or scratch memory. It is poisoned, so zero it first if the kernel adds to it.
    pub fn output<T: Element>(&self, shape: &(impl Shape + ?Sized)) -> Result<ViewMut<'_, T>> {
        let name = format!("output {}", self.record.borrow().outputs);
        self.record.borrow_mut().outputs += 1;
        self.add::<T>(name, true, shape.descriptor()?, None)?.view()
    }

    /// Fails the case unless a result is close to what is expected. Both are whatever
    /// [`assert_close!`](crate::assert_close) takes, and so is the tolerance.
    ///
    /// Here a NaN or an infinity matches itself, since hard data can make that the right answer. On hard
    /// data, a result may also be wrong in as many elements as are too large for its type.
    ///
    /// Plain values bring no bounds, so the default tolerance gives way where rounding alone could fail it.
    /// Hard data gets at least the tolerance of f16, and fewer than 64 values get at least the limit that
    /// is usual for them with other seeds.
    #[track_caller]
    pub fn expect<A: Comparable<B>, B: Element>(
        &self,
        result: &(impl AsOperand<A> + ?Sized),
        expected: &(impl AsOperand<B> + ?Sized),
    ) -> CaseResult {
        self.expect_within(result, expected, Tolerance::Default)
    }

    /// As [`expect`](Self::expect), with a [`Tolerance`] or a [`Comparison`].
    #[track_caller]
    pub fn expect_within<'a, A: Comparable<B>, B: Element>(
        &self,
        result: &(impl AsOperand<A> + ?Sized),
        expected: &(impl AsOperand<B> + ?Sized),
        how: impl Into<Comparison<'a>>,
    ) -> CaseResult {
        let sides = (
            result.as_comparison_operand(),
            expected.as_comparison_operand(),
        );
        let number = self.record.borrow().chance_limits.len();
        let usual_limit = self.usual_limits.get(number).copied().unwrap_or(0.0);
        let verdict = verdict::judge(how.into(), sides, self.plan.data, usual_limit);
        let mut record = self.record.borrow_mut();
        if record.mismatch.is_none() {
            record.chance_limits.push(verdict.chance_limit);
        }
        match verdict.outcome {
            Ok(shown) => record.shown.push((Location::caller(), shown)),
            Err(cause) => return Err(record.mismatch.get_or_insert(cause).text.clone().into()),
        }
        Ok(())
    }

    fn next_seed(&self) -> u64 {
        random_bits(self.plan.seed, self.record.borrow().inputs as u64)
    }

    fn next_data<T: Element>(&self, tensor: &TensorDescriptor) -> Result<Vec<T>> {
        let is_chosen = self.record.borrow().inputs == self.plan.input;
        let data = if is_chosen {
            self.plan.data
        } else {
            Data::Normal
        };
        data.values(
            tensor.element_count(),
            tensor.row_length(),
            self.next_seed(),
        )
    }

    fn add_input<T: Element>(
        &self,
        tensor: TensorDescriptor,
        values: &[T],
        is_writable: bool,
    ) -> Result<&mut Guarded> {
        let name = format!("input {}", self.record.borrow().inputs);
        self.record.borrow_mut().inputs += 1;
        self.add(name, is_writable, tensor, Some(values))
    }

    fn add<T: Element>(
        &self,
        name: String,
        is_writable: bool,
        tensor: TensorDescriptor,
        values: Option<&[T]>,
    ) -> Result<&mut Guarded> {
        let role = Role {
            name,
            is_writable,
            number: self.tensors.len(),
        };
        Ok(self.tensors.alloc(Guarded::new(
            &self.stream,
            role,
            tensor,
            values,
            self.poison,
        )?))
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Case({})", self.plan)
    }
}
