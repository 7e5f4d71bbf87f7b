//! References for any formula, computed on the host's threads.
//!
//! [`Tracked`] is the one mechanism: a formula that is written with it yields each element's value
//! and its bound. The ready-made references here are such formulas. Where kernels commonly take a
//! shortcut that rounds more, the formula takes it too, so that its bound allows for both ways.

mod attention;
mod elementwise;
mod functions;
mod labelled;
mod rotary;
mod rows;
mod ternary;
mod tracked;

use num_complex::Complex;
use rayon::prelude::*;

use crate::convert::{from_complex, to_f64};
use crate::layout::Layout;
use crate::shape::zeros;
use crate::{AsOperand, Element, Error, Floating, Reference, Result, Shape, TensorDescriptor};
pub use attention::Attention;
pub use elementwise::{Combine, Elementwise, Operator};
pub use rotary::Rotary;
pub use rows::{LayerNorm, RmsNorm, Softmax};
pub use ternary::TernaryContraction;
pub use tracked::{Precision, Tracked};

/// The comparison's arithmetic must not overflow on a bound.
const LARGEST_BOUND: f64 = f64::MAX / 16.0;

impl Reference<f64> {
    /// The reference whose elements `formula` gives. It gets each one's index, counted with the last
    /// mode fastest whatever the strides are. [`Tracked`] has an example.
    pub fn from_fn<C: Precision>(
        shape: &(impl Shape + ?Sized),
        formula: impl Fn(usize) -> Tracked<C> + Sync,
    ) -> Result<Self> {
        collect(&shape.descriptor()?, 1, |index| [formula(index)].map(real))
    }

    /// The reference whose rows, along the last mode, `formula` gives. It gets each row's number.
    ///
    /// ```
    /// use hiptensor_test_util::{Reference, Tracked, assert_close};
    ///
    /// let x = [3.0f32, 4.0, 0.0, 2.0];
    /// let unit_rows = Reference::from_rows(&[2, 2], |row| {
    ///     let x = x[row * 2..][..2].iter().map(|&x| Tracked::new(x));
    ///     let length = x.clone().map(|x| x * x).sum::<Tracked>().sqrt();
    ///     x.map(move |x| x / length)
    /// })?;
    /// assert_close!([0.6f32, 0.8, 0.0, 1.0], unit_rows);
    /// # Ok::<(), hiptensor_test_util::Error>(())
    /// ```
    pub fn from_rows<C: Precision, Row: IntoIterator<Item = Tracked<C>>>(
        shape: &(impl Shape + ?Sized),
        formula: impl Fn(usize) -> Row + Sync,
    ) -> Result<Self> {
        let result = shape.descriptor()?;
        collect(&result, result.row_length(), |row| {
            formula(row).into_iter().map(real)
        })
    }
}

fn real<C: Precision>(number: Tracked<C>) -> Complex<Tracked<C>> {
    Complex::new(number, Tracked::within(0.0, 0.0))
}

/// Runs `formula` for each run of `length` elements, in row-major order.
fn collect<W: Floating, C: Precision, Run: IntoIterator<Item = Complex<Tracked<C>>>>(
    result: &TensorDescriptor,
    length: usize,
    formula: impl Fn(usize) -> Run + Sync,
) -> Result<Reference<W>> {
    let len = result.element_count();
    let (mut values, mut bounds) = (zeros::<W>(len)?, zeros::<W>(len)?);
    let runs = (values.par_chunks_mut(length.max(1))).zip(bounds.par_chunks_mut(length.max(1)));
    runs.enumerate().try_for_each(|(run, (values, bounds))| {
        let (mut numbers, mut count) = (formula(run).into_iter(), 0);
        for Complex { re, im } in numbers.by_ref().take(length) {
            let [re_bound, im_bound] = [re, im].map(|part| part.error().min(LARGEST_BOUND));
            values[count] = from_complex(Complex::new(re.value(), im.value()));
            bounds[count] = from_complex(Complex::new(re_bound, im_bound));
            count += 1;
        }
        let gave = match numbers.next() {
            None if count == length => return Ok(()),
            None => count.to_string(),
            Some(_) => "more".to_owned(),
        };
        Err(invalid(format!(
            "a row has {length} elements, but the formula gave {gave}"
        )))
    })?;
    let (row_major, packed) = (
        TensorDescriptor::row_major(result.lengths())?,
        result.packed(),
    );
    Ok(Reference::from_host(
        reordered(values, &row_major, &packed)?,
        reordered(bounds, &row_major, &packed)?,
        result,
    ))
}

/// The elements of the tensor `from`, laid out as `to`, which has no padding.
fn reordered<T: Element>(
    mut elements: Vec<T>,
    from: &TensorDescriptor,
    to: &TensorDescriptor,
) -> Result<Vec<T>> {
    from.check_fits(elements.len())?;
    let layout = Layout::of([to, from], [to.span(), from.span()])?.side(1);
    if layout.is_dense() {
        elements.truncate(layout.len);
        return Ok(elements);
    }
    let mut ordered = zeros(layout.len)?;
    for (element, offset) in ordered.iter_mut().zip(layout.offsets(0..layout.len)) {
        *element = elements[offset];
    }
    Ok(ordered)
}

/// An input's values, wherever it is.
fn read<T: Element>(input: &(impl AsOperand<T> + ?Sized)) -> Result<Vec<f64>> {
    let elements = input.as_comparison_operand().values.on_host()?;
    Ok(elements.iter().map(|&element| to_f64(element)).collect())
}

/// The values of an input's tensor, in row-major order.
fn read_tensor<T: Element>(
    input: &(impl AsOperand<T> + ?Sized),
    tensor: &TensorDescriptor,
) -> Result<Vec<f64>> {
    reordered(
        read(input)?,
        tensor,
        &TensorDescriptor::row_major(tensor.lengths())?,
    )
}

fn invalid(reason: impl Into<String>) -> Error {
    Error::InvalidOperation(reason.into())
}

/// Calls a function with the type that kernels compute in for inputs of type `T`.
macro_rules! computing_for {
    ($T:ty, $function:ident($($argument:expr),*)) => {
        match <$T>::DATA_TYPE.is_float64() {
            true => $function::<f64, $T>($($argument),*),
            false => $function::<f32, $T>($($argument),*),
        }
    };
}
use computing_for;
