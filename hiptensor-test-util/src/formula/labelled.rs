//! What the formulas over labelled tensors share: their modes, and real or complex arithmetic.

use num_complex::Complex;

use super::{Precision, Tracked, invalid};
use crate::convert::to_complex;
use crate::reference::labels::{self, Label};
use crate::{AsOperand, ComputeType, DataType, Element, Result, TensorDescriptor, element_count};

pub(super) type Number<C> = Complex<Tracked<C>>;
/// An input's whole buffer.
pub(super) type Values = Vec<Complex<f64>>;

#[derive(Clone, Debug)]
pub(super) struct Labelled {
    pub inputs: Vec<TensorDescriptor>,
    pub result: TensorDescriptor,
    pub labels: Vec<Label>,
    pub compute: Option<ComputeType>,
}

impl Labelled {
    pub fn new(
        text: &str,
        inputs: &[&TensorDescriptor],
        result: &TensorDescriptor,
    ) -> Result<Self> {
        Ok(Self {
            labels: labels::parse(text, &[inputs, &[result]].concat())?,
            inputs: inputs.iter().copied().cloned().collect(),
            result: result.clone(),
            compute: None,
        })
    }

    pub fn compute_type(&self, input: DataType) -> Result<DataType> {
        match self.compute.map(|compute| compute.data_type().component()) {
            Some(compute) if compute.is_integer() => {
                Err(invalid(format!("the compute type {compute} is no float")))
            }
            Some(compute) => Ok(compute),
            None if input.is_float64() => Ok(DataType::F64),
            None => Ok(DataType::F32),
        }
    }
}

/// Modes that count as one, the last the fastest.
pub(super) struct Modes(pub Vec<Label>);

impl Modes {
    /// Those of the result, in its order.
    pub fn kept(labels: &[Label]) -> Self {
        let mut kept: Vec<_> = labels
            .iter()
            .filter(|label| label.result_mode.is_some())
            .copied()
            .collect();
        kept.sort_by_key(|label| label.result_mode);
        Self(kept)
    }

    pub fn count(&self) -> Result<usize> {
        element_count(&self.0.iter().map(|label| label.length).collect::<Vec<_>>())
    }

    /// Moves an offset in each input on by a position's coordinates.
    pub fn advance(&self, mut offsets: [usize; 3], mut position: usize) -> [usize; 3] {
        for label in self.0.iter().rev() {
            for (offset, stride) in offsets.iter_mut().zip(label.strides) {
                // Only an empty tensor's can wrap, and nothing is read there.
                *offset = offset
                    .wrapping_add((position % label.length).wrapping_mul(stride.unwrap_or(0)));
            }
            position /= label.length;
        }
        offsets
    }
}

pub(super) fn read<T: Element>(
    input: &(impl AsOperand<T> + ?Sized),
    tensor: &TensorDescriptor,
) -> Result<Values> {
    let elements = input.as_comparison_operand().values.on_host()?;
    tensor.check_fits(elements.len())?;
    Ok(elements
        .iter()
        .map(|&element| to_complex(element))
        .collect())
}

pub(super) fn check_factor(factor: Complex<f64>, input: DataType) -> Result<()> {
    match factor {
        _ if !factor.is_finite() => Err(invalid(format!("the factor {factor} is not finite"))),
        _ if factor.im != 0.0 && !input.is_complex() => Err(invalid(format!(
            "the factor {factor} is complex, but {input} is real"
        ))),
        _ => Ok(()),
    }
}

pub(super) fn number<C: Precision>(value: Complex<f64>) -> Number<C> {
    Complex::new(Tracked::of(value.re), Tracked::of(value.im))
}

pub(super) fn add<C: Precision>(a: Number<C>, b: Number<C>) -> Number<C> {
    Complex::new(a.re + b.re, a.im + b.im)
}

pub(super) fn multiply<C: Precision>(a: Number<C>, b: Number<C>) -> Number<C> {
    let is_real = |number: Number<C>| number.im.value() == 0.0 && number.im.error() == 0.0;
    match is_real(a) && is_real(b) {
        true => super::real(a.re * b.re),
        false => Complex::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re),
    }
}

/// A factor of 1 rounds nothing.
pub(super) fn scale<C: Precision>(factor: Complex<f64>, value: Number<C>) -> Number<C> {
    if factor == Complex::ONE {
        value
    } else {
        multiply(number(factor), value)
    }
}

/// Calls a method with a compute type that is known only at run time.
macro_rules! computing_in {
    ($compute:expr, $this:ident.$method:ident($($argument:expr),*)) => {
        match $compute {
            $crate::DataType::F16 => $this.$method::<$crate::f16, _>($($argument),*),
            $crate::DataType::Bf16 => $this.$method::<$crate::bf16, _>($($argument),*),
            $crate::DataType::F32 => $this.$method::<f32, _>($($argument),*),
            _ => $this.$method::<f64, _>($($argument),*),
        }
    };
}
pub(super) use computing_in;
