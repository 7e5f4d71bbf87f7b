//! Softmax and the norms, along the last mode.

use std::f64::consts::LOG2_E;

use super::{Precision, Tracked, computing_for, invalid, read, read_tensor};
use crate::{AsOperand, Reference, Result, Shape, TensorDescriptor};

/// `exp(x) / sum(exp(x))` along the last mode.
///
/// The bound allows for an online softmax, and for scaling by log₂ e before the maximum is subtracted.
///
/// ```
/// use hiptensor_test_util::{Softmax, assert_close};
///
/// let x = [1000.0f32, 1000.0, 0.0, f32::NEG_INFINITY];
/// assert_close!([0.5f32, 0.5, 1.0, 0.0], Softmax::new(&[2, 2])?.of(&x)?);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `of` is called"]
pub struct Softmax(TensorDescriptor);

/// `x / sqrt(mean(x²) + epsilon) * weight` along the last mode.
///
/// The bound allows for rounding to the input's type before the weight is applied.
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `of` is called"]
pub struct RmsNorm(Norm);

/// `(x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias` along the last mode.
///
/// The bound allows for taking the variance in one pass, as `mean(x²) - mean(x)²`, and for rounding
/// to the input's type before the weight is applied.
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `of` is called"]
pub struct LayerNorm(Norm);

#[derive(Clone, Debug)]
struct Norm {
    tensor: TensorDescriptor,
    epsilon: f64,
}

impl Softmax {
    /// For an input and a result of this shape.
    pub fn new(shape: &(impl Shape + ?Sized)) -> Result<Self> {
        shape.descriptor().map(Self)
    }

    /// The reference for an input on the host or the device.
    pub fn of<T: Precision>(&self, x: &(impl AsOperand<T> + ?Sized)) -> Result<Reference<f64>> {
        let x = read_tensor(x, &self.0)?;
        match T::DATA_TYPE.is_float64() {
            true => by_rows(&self.0, &x, softmax::<f64>),
            false => by_rows(&self.0, &x, softmax::<f32>),
        }
    }
}

impl RmsNorm {
    /// For an input and a result of this shape.
    pub fn new(shape: &(impl Shape + ?Sized), epsilon: f64) -> Result<Self> {
        Norm::new(shape, epsilon).map(Self)
    }

    /// The reference for inputs on the host or the device. `weight` is as long as a row.
    pub fn of<T: Precision, W: Precision>(
        &self,
        x: &(impl AsOperand<T> + ?Sized),
        weight: &(impl AsOperand<W> + ?Sized),
    ) -> Result<Reference<f64>> {
        let (x, weight) = (
            read_tensor(x, &self.0.tensor)?,
            self.0.row("weight", weight)?,
        );
        computing_for!(T, rms_norm(&self.0, &x, &weight))
    }
}

impl LayerNorm {
    /// For an input and a result of this shape.
    pub fn new(shape: &(impl Shape + ?Sized), epsilon: f64) -> Result<Self> {
        Norm::new(shape, epsilon).map(Self)
    }

    /// The reference for inputs on the host or the device. `weight` and `bias` are as long as a row.
    pub fn of<T: Precision, W: Precision>(
        &self,
        x: &(impl AsOperand<T> + ?Sized),
        weight: &(impl AsOperand<W> + ?Sized),
        bias: &(impl AsOperand<W> + ?Sized),
    ) -> Result<Reference<f64>> {
        let x = read_tensor(x, &self.0.tensor)?;
        let (weight, bias) = (self.0.row("weight", weight)?, self.0.row("bias", bias)?);
        computing_for!(T, layer_norm(&self.0, &x, &weight, &bias))
    }
}

impl Norm {
    fn new(shape: &(impl Shape + ?Sized), epsilon: f64) -> Result<Self> {
        if !(0.0..f64::INFINITY).contains(&epsilon) {
            return Err(invalid(format!(
                "epsilon is {epsilon}, and must be finite and not negative"
            )));
        }
        let tensor = shape.descriptor()?;
        Ok(Self { tensor, epsilon })
    }

    fn row<W: Precision>(
        &self,
        name: &str,
        input: &(impl AsOperand<W> + ?Sized),
    ) -> Result<Vec<f64>> {
        let (values, length) = (read(input)?, self.tensor.row_length());
        match values.len() {
            len if len == length => Ok(values),
            len => Err(invalid(format!(
                "the {name} has {len} elements, but a row has {length}"
            ))),
        }
    }
}

fn by_rows<C: Precision>(
    tensor: &TensorDescriptor,
    x: &[f64],
    formula: impl Fn(Vec<Tracked<C>>) -> Vec<Tracked<C>> + Sync,
) -> Result<Reference<f64>> {
    let length = tensor.row_length();
    Reference::from_rows(tensor, |row| formula(exact(&x[row * length..][..length])))
}

/// The compute type holds every value of the input's type.
fn exact<C: Precision>(values: &[f64]) -> Vec<Tracked<C>> {
    values
        .iter()
        .map(|&value| Tracked::within(value, 0.0))
        .collect()
}

fn tracked<C: Precision>(values: &[f64]) -> Vec<Tracked<C>> {
    values.iter().map(|&value| Tracked::of(value)).collect()
}

pub(super) fn softmax<C: Precision>(mut x: Vec<Tracked<C>>) -> Vec<Tracked<C>> {
    let largest = x
        .iter()
        .fold(f64::NEG_INFINITY, |largest, x| largest.max(x.value()));
    // Any shift gives the same quotients, so the error of the largest number does not count.
    let (log2_e, shift) = (Tracked::of(LOG2_E), Tracked::within(largest * LOG2_E, 0.0));
    for x in &mut x {
        *x = (*x * log2_e - shift).exp2();
    }
    let share = x.iter().sum::<Tracked<C>>().recip();
    x.into_iter().map(|x| x * share).collect()
}

fn mean<C: Precision>(terms: impl ExactSizeIterator<Item = Tracked<C>>) -> Tracked<C> {
    let count = terms.len() as f64;
    terms.sum::<Tracked<C>>() / count
}

fn rms_norm<C: Precision, T: Precision>(
    norm: &Norm,
    x: &[f64],
    weight: &[f64],
) -> Result<Reference<f64>> {
    let weight = tracked::<C>(weight);
    by_rows(&norm.tensor, x, |x| {
        let scale = (mean(x.iter().map(|&x| x * x)) + norm.epsilon).rsqrt();
        (x.iter().zip(&weight))
            .map(|(&x, &weight)| (x * scale).round_to::<T>() * weight)
            .collect()
    })
}

fn layer_norm<C: Precision, T: Precision>(
    norm: &Norm,
    x: &[f64],
    weight: &[f64],
    bias: &[f64],
) -> Result<Reference<f64>> {
    let (weight, bias) = (tracked::<C>(weight), tracked::<C>(bias));
    by_rows(&norm.tensor, x, |x| {
        let centre = mean(x.iter().copied());
        let two_pass = mean(x.iter().map(|&x| (x - centre) * (x - centre)));
        let one_pass = mean(x.iter().map(|&x| x * x)) - centre * centre;
        let variance =
            Tracked::<C>::within(two_pass.value(), two_pass.error().max(one_pass.error()));
        // However much cancels, a variance is not negative.
        let scale =
            (variance + norm.epsilon).through(|x| x.sqrt().recip(), norm.epsilon..=f64::INFINITY);
        let scale = scale.inexact();
        (x.iter().zip(&weight).zip(&bias))
            .map(|((&x, &weight), &bias)| ((x - centre) * scale).round_to::<T>() * weight + bias)
            .collect()
    })
}
