//! Contractions of three tensors.

use num_complex::Complex;
use rayon::prelude::*;

use super::labelled::{self, Labelled, Modes, Number, Values, check_factor, computing_in};
use super::{Precision, Tracked, collect, reordered};
use crate::convert::to_complex;
use crate::reference::labels::Label;
use crate::{
    AsOperand, ComputeType, DataType, Error, Floating, Reference, Result, TensorDescriptor, bf16,
    f16,
};

/// `E = alpha * sum(A * B * C) + beta * D`, summed over the labels that the result lacks.
///
/// The bound is for a kernel that contracts A with B first, and may store that in the inputs' type.
///
/// ```
/// use hiptensor_test_util::{TensorDescriptor, TernaryContraction, assert_close};
///
/// let [vector, matrix, scalar] = [&[2][..], &[2, 2], &[]].map(TensorDescriptor::row_major);
/// let (vector, x) = (vector?, [1f32, 2.0]);
/// let form = TernaryContraction::new("m,mn,n->", [&vector, &matrix?, &vector], &scalar?)?;
/// assert_close!([27f32], form.of(&x, &[1f32, 2.0, 3.0, 4.0], &x)?);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `of` is called"]
pub struct TernaryContraction {
    tensors: Labelled,
    alpha: Complex<f64>,
}

/// Beta, and D in row-major order.
type Addend = Option<(Complex<f64>, Values)>;

impl TernaryContraction {
    /// `labels` has a letter for each mode of A, B, C and E, as in `"mk,kl,ln->mn"`.
    pub fn new(labels: &str, inputs: [&TensorDescriptor; 3], e: &TensorDescriptor) -> Result<Self> {
        let (tensors, alpha) = (Labelled::new(labels, &inputs, e)?, Complex::ONE);
        Ok(Self { tensors, alpha })
    }

    /// The factor of the operation, real or complex. It is 1 unless set.
    pub fn alpha(mut self, alpha: impl Floating) -> Self {
        self.alpha = to_complex(alpha);
        self
    }

    /// The type that the kernel computes in. Unless set, it is f64 for such inputs, and otherwise f32.
    pub fn compute(mut self, compute: ComputeType) -> Self {
        self.tensors.compute = Some(compute);
        self
    }

    /// The reference for inputs on the host or the device.
    pub fn of<T: Floating>(
        &self,
        a: &dyn AsOperand<T>,
        b: &dyn AsOperand<T>,
        c: &dyn AsOperand<T>,
    ) -> Result<Reference<T::Wide>> {
        self.run([a, b, c], None)
    }

    /// As [`of`](Self::of), plus `beta * d`. D has the tensor of E. With a `beta` of 0, it is not read.
    pub fn of_adding<T: Floating>(
        &self,
        a: &dyn AsOperand<T>,
        b: &dyn AsOperand<T>,
        c: &dyn AsOperand<T>,
        beta: impl Floating,
        d: &dyn AsOperand<T>,
    ) -> Result<Reference<T::Wide>> {
        let (beta, result) = (to_complex(beta), &self.tensors.result);
        check_factor(beta, T::DATA_TYPE)?;
        if beta == Complex::ZERO {
            return self.of(a, b, c);
        }
        let d = reordered(
            labelled::read(d, result)?,
            result,
            &TensorDescriptor::row_major(result.lengths())?,
        )?;
        self.run([a, b, c], Some((beta, d)))
    }

    fn run<T: Floating>(
        &self,
        inputs: [&dyn AsOperand<T>; 3],
        addend: Addend,
    ) -> Result<Reference<T::Wide>> {
        check_factor(self.alpha, T::DATA_TYPE)?;
        let [a, b, c] =
            [0, 1, 2].map(|number| labelled::read(inputs[number], &self.tensors.inputs[number]));
        let compute = self.tensors.compute_type(T::DATA_TYPE)?;
        computing_in!(
            compute,
            self.evaluate([&a?, &b?, &c?], T::DATA_TYPE, addend)
        )
    }

    fn evaluate<C: Precision, W: Floating>(
        &self,
        [a, b, c]: [&Values; 3],
        stored: DataType,
        addend: Addend,
    ) -> Result<Reference<W>> {
        let modes = |labels: &[Label], is_chosen: fn(&Label) -> bool| {
            Modes(labels.iter().copied().filter(is_chosen).collect())
        };
        let mut labels = self.tensors.labels.clone();
        let (between, first_summed) = (
            modes(&labels, is_between),
            modes(&labels, |label| !outlives_the_first(label)),
        );
        let (len, terms) = (between.count()?, first_summed.count()?);
        let store: fn(Tracked<C>) -> Tracked<C> = match stored.component() {
            DataType::F16 => Tracked::round_to::<f16>,
            DataType::Bf16 => Tracked::round_to::<bf16>,
            DataType::F32 => Tracked::round_to::<f32>,
            _ => |number| number,
        };
        let mut first = Vec::new();
        first
            .try_reserve_exact(len)
            .map_err(|_| Error::OutOfHostMemory { len })?;
        first.par_extend((0..len).into_par_iter().map(|index| {
            let start = between.advance([0; 3], index);
            let product = sum((0..terms).map(|term| {
                let [in_a, in_b, _] = first_summed.advance(start, term);
                labelled::multiply(labelled::number(a[in_a]), labelled::number(b[in_b]))
            }));
            Complex::new(store(product.re), store(product.im))
        }));

        // From here on, the first product takes the place of A.
        let mut stride = 1usize;
        for label in labels.iter_mut().rev().filter(|label| is_between(label)) {
            label.strides[0] = Some(stride);
            stride = stride.wrapping_mul(label.length);
        }
        let summed = modes(&labels, |label| {
            label.result_mode.is_none() && outlives_the_first(label)
        });
        let (kept, terms) = (Modes::kept(&labels), summed.count()?);
        collect(&self.tensors.result, 1, |index| {
            let start = kept.advance([0; 3], index);
            let product = sum((0..terms).map(|term| {
                let [in_first, _, in_c] = summed.advance(start, term);
                labelled::multiply(first[in_first], labelled::number(c[in_c]))
            }));
            let product = labelled::scale(self.alpha, product);
            [match &addend {
                Some((beta, d)) => {
                    labelled::add(product, labelled::scale(*beta, labelled::number(d[index])))
                }
                None => product,
            }]
        })
    }
}

fn outlives_the_first(label: &Label) -> bool {
    label.result_mode.or(label.strides[2]).is_some()
}

/// Whether it is a mode of the product of A and B.
fn is_between(label: &Label) -> bool {
    label.strides[0].or(label.strides[1]).is_some() && outlives_the_first(label)
}

fn sum<C: Precision>(terms: impl Iterator<Item = Number<C>>) -> Number<C> {
    let (re, im): (Vec<_>, Vec<_>) = terms.map(|term| (term.re, term.im)).unzip();
    Complex::new(re.iter().sum(), im.iter().sum())
}
