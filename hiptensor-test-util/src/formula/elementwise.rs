//! hipTensor's element-wise operations.

use num_complex::Complex;

use super::labelled::{self, Labelled, Modes, Number, Values, check_factor, computing_in};
use super::{Precision, Tracked, collect, invalid, real};
use crate::convert::to_complex;
use crate::reference::labels;
use crate::{AsOperand, ComputeType, Floating, Reference, Result, TensorDescriptor};

macro_rules! operators {
    ($($operator:ident $doc:literal $function:expr;)*) => {
        /// What an input of an [`Elementwise`] passes through first. These are hipTensor's 24.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Operator {
            $(#[doc = $doc] $operator,)*
        }

        impl Operator {
            /// Every operator, for a test that sweeps them.
            pub const ALL: &[Self] = &[$(Self::$operator),*];

            /// The operator's value for a real number, for use in a formula of your own.
            pub fn apply<C: Precision>(self, x: Tracked<C>) -> Tracked<C> {
                let function: fn(Tracked<C>) -> Tracked<C> = match self {
                    $(Self::$operator => $function,)*
                };
                function(x)
            }
        }
    };
}

operators! {
    Identity "The value itself." |x| x;
    Sqrt "The square root." Tracked::sqrt;
    Relu "The value if it is positive, and otherwise 0." |x| x.max(0.0);
    Conj "The complex conjugate." |x| x;
    Rcp "The reciprocal." Tracked::recip;
    Sigmoid "`1 / (1 + exp(-x))`." Tracked::sigmoid;
    Tanh "The hyperbolic tangent." Tracked::tanh;
    Exp "The exponential." Tracked::exp;
    Log "The natural logarithm." Tracked::ln;
    Abs "The magnitude." Tracked::abs;
    Neg "The negation." |x| -x;
    Sin "The sine." Tracked::sin;
    Cos "The cosine." Tracked::cos;
    Tan "The tangent." Tracked::tan;
    Sinh "The hyperbolic sine." Tracked::sinh;
    Cosh "The hyperbolic cosine." Tracked::cosh;
    Asin "The inverse sine." Tracked::asin;
    Acos "The inverse cosine." Tracked::acos;
    Atan "The inverse tangent." Tracked::atan;
    Asinh "The inverse hyperbolic sine." Tracked::asinh;
    Acosh "The inverse hyperbolic cosine." Tracked::acosh;
    Atanh "The inverse hyperbolic tangent." Tracked::atanh;
    Ceil "The least integer that is not below it." Tracked::ceil;
    Floor "The greatest integer that is not above it." Tracked::floor;
}

/// How an [`Elementwise`] joins an input to what came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Combine {
    /// Their sum.
    Add,
    /// Their product.
    Multiply,
    /// The greater. As in `fmaxf`, a NaN loses.
    Max,
    /// The lesser. As in `fminf`, a NaN loses.
    Min,
}

/// `D = combine(combine(alpha * op(A), beta * op(B)), gamma * op(C))`, with one, two or three inputs.
///
/// An input is broadcast over the labels that it lacks. Complex inputs take only `Identity`, `Conj`
/// and `Neg`, and have no `Max` or `Min`.
///
/// ```
/// use hiptensor_test_util::{Combine, Elementwise, Operator, TensorDescriptor, assert_close};
///
/// let (matrix, row) = (TensorDescriptor::row_major(&[2, 2])?, TensorDescriptor::new(&[2])?);
/// let biased = Elementwise::new("mn,n->mn", &[&matrix, &row], &matrix)?
///     .input(0, 2.0, Operator::Sqrt)
///     .combine(&[Combine::Add]);
/// let expected = biased.of(&[&vec![1f32, 4.0, 9.0, 16.0], &vec![10f32, 20.0]])?;
/// assert_close!([12f32, 24.0, 16.0, 28.0], expected);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `of` is called"]
pub struct Elementwise {
    tensors: Labelled,
    /// An input's number, factor and operator. The last one for a number counts.
    terms: Vec<(usize, Complex<f64>, Operator)>,
    combines: Vec<Combine>,
}

impl Elementwise {
    /// `labels` has a letter for each mode of each input and of the result, as in `"nchw,c->nhwc"`.
    /// The inputs are added as they are, unless set otherwise.
    pub fn new(
        labels: &str,
        inputs: &[&TensorDescriptor],
        result: &TensorDescriptor,
    ) -> Result<Self> {
        if !(1..=3).contains(&inputs.len()) {
            return Err(invalid(format!(
                "it takes one to three inputs, not {}",
                inputs.len()
            )));
        }
        let tensors = Labelled::new(labels, inputs, result)?;
        if let Some(lost) = tensors
            .labels
            .iter()
            .find(|label| label.result_mode.is_none())
        {
            let reason = format!("{:?} is in an input but not in the result", lost.name);
            return Err(labels::invalid(labels, reason));
        }
        let combines = vec![Combine::Add; inputs.len() - 1];
        Ok(Self {
            tensors,
            terms: Vec::new(),
            combines,
        })
    }

    /// The factor and the operator of an input, which is counted from 0.
    pub fn input(mut self, number: usize, factor: impl Floating, operator: Operator) -> Self {
        self.terms.push((number, to_complex(factor), operator));
        self
    }

    /// How each input after the first is joined to those before it.
    pub fn combine(mut self, combines: &[Combine]) -> Self {
        self.combines = combines.to_vec();
        self
    }

    /// The type that the kernel computes in. Unless set, it is f64 for such inputs, and otherwise f32.
    pub fn compute(mut self, compute: ComputeType) -> Self {
        self.tensors.compute = Some(compute);
        self
    }

    /// The reference for inputs on the host or the device.
    pub fn of<T: Floating>(&self, inputs: &[&dyn AsOperand<T>]) -> Result<Reference<T::Wide>> {
        let count = self.tensors.inputs.len();
        if inputs.len() != count || self.combines.len() + 1 != count {
            return Err(invalid(format!(
                "its labels name {count} inputs, but it has {} and {} ways to combine them",
                inputs.len(),
                self.combines.len()
            )));
        }
        let mut terms = vec![(Complex::ONE, Operator::Identity); count];
        for &(number, factor, operator) in &self.terms {
            check_factor(factor, T::DATA_TYPE)?;
            let missing = || invalid(format!("there is no input {number} among {count}"));
            *terms.get_mut(number).ok_or_else(missing)? = (factor, operator);
        }
        if T::DATA_TYPE.is_complex() {
            let is_linear = |operator| {
                matches!(
                    operator,
                    Operator::Identity | Operator::Conj | Operator::Neg
                )
            };
            if let Some((_, operator)) = terms.iter().find(|term| !is_linear(term.1)) {
                return Err(invalid(format!("{operator:?} takes no complex numbers")));
            }
            if self.combines.contains(&Combine::Max) || self.combines.contains(&Combine::Min) {
                return Err(invalid(format!(
                    "{} has no minimum or maximum",
                    T::DATA_TYPE
                )));
            }
        }
        let inputs = inputs.iter().zip(&self.tensors.inputs);
        let inputs = inputs
            .map(|(&input, tensor)| labelled::read(input, tensor))
            .collect::<Result<Vec<_>>>()?;
        computing_in!(
            self.tensors.compute_type(T::DATA_TYPE)?,
            self.evaluate(&inputs, &terms)
        )
    }

    fn evaluate<C: Precision, W: Floating>(
        &self,
        inputs: &[Values],
        terms: &[(Complex<f64>, Operator)],
    ) -> Result<Reference<W>> {
        let modes = Modes::kept(&self.tensors.labels);
        collect(&self.tensors.result, 1, |index| {
            let offsets = modes.advance([0; 3], index);
            let term = |number: usize| {
                let (factor, operator) = terms[number];
                let Number::<C> { re, im } = labelled::number(inputs[number][offsets[number]]);
                let im = if matches!(operator, Operator::Conj | Operator::Neg) {
                    -im
                } else {
                    im
                };
                labelled::scale(factor, Complex::new(operator.apply(re), im))
            };
            let join = |so_far: Number<C>, (before, combine): (usize, &Combine)| {
                let next = term(before + 1);
                match combine {
                    Combine::Add => labelled::add(so_far, next),
                    Combine::Multiply => labelled::multiply(so_far, next),
                    Combine::Max => real(so_far.re.max(next.re)),
                    Combine::Min => real(so_far.re.min(next.re)),
                }
            };
            [self.combines.iter().enumerate().fold(term(0), join)]
        })
    }
}
