//! The operations that there are references for.

use hip_safe::DeviceSlice;
use num_complex::Complex;

use super::Reference;
use super::labels;
use super::plan::Operation;
use super::request::Request;
use crate::convert::to_complex;
use crate::{ComputeType, Contractible, Floating, Result, TensorDescriptor};

/// `D = alpha * sum(A * B) + beta * C`, summed over the labels that the result lacks.
///
/// Inputs of `i8` or `u8` give a reference of `i32`, which a result must equal. Their factors are whole
/// numbers, and their sums wrap.
///
/// ```
/// use hiptensor_test_util::{Contraction, TensorDescriptor, assert_close};
///
/// let [a, b, d] = [[2, 3], [3, 1], [2, 1]].map(|lengths| TensorDescriptor::row_major(&lengths));
/// let product = Contraction::new("mk,kn->mn", &a?, &b?, &d?)?.alpha(2.0);
/// let expected = product.on_host(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[1f32, 0.0, 1.0])?;
/// assert_close!([8f32, 20.0], expected);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `on_device` or `on_host` is called"]
pub struct Contraction(Request);

/// `D = alpha * reduce(A) + beta * C`, reduced over the labels that the result lacks.
///
/// ```
/// use hiptensor_test_util::{Reduce, Reduction, TensorDescriptor};
///
/// let (a, d) = (TensorDescriptor::row_major(&[2, 2])?, TensorDescriptor::new(&[2])?);
/// let largest = Reduction::new(Reduce::Max, "mn->m", &a, &d)?;
/// assert_eq!(largest.on_host(&[1f32, 7.0, 5.0, 3.0])?.to_vec()?, [7.0, 5.0]);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `on_device` or `on_host` is called"]
pub struct Reduction(Request);

/// `D = alpha * A`, with its modes in another order.
///
/// ```
/// use hiptensor_test_util::{Permutation, TensorDescriptor};
///
/// let square = TensorDescriptor::new(&[2, 2])?;
/// let transpose = Permutation::new("mn->nm", &square, &square)?;
/// assert_eq!(transpose.on_host(&[1f32, 2.0, 3.0, 4.0])?.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `on_device` or `on_host` is called"]
pub struct Permutation(Request);

/// How a [`Reduction`] combines elements. A NaN among them gives NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduce {
    /// Their sum, or 0 if there are none.
    Sum,
    /// Their product, or 1 if there are none.
    Product,
    /// The least, or infinity if there are none. Complex numbers have no order, and give an error.
    Min,
    /// The greatest, or minus infinity if there are none. Complex numbers give an error.
    Max,
}

macro_rules! options {
    ($($operation:ident),*) => {$(
        impl $operation {
            /// The factor of the operation, real or complex. It is 1 unless set. Even 0 keeps a NaN.
            pub fn alpha(mut self, alpha: impl Floating) -> Self {
                self.0.alpha = to_complex(alpha);
                self
            }

            /// The type that the kernel under test converts its inputs to and accumulates in, which
            /// sets the tolerance. Unless set, it is f64 if an input is, and otherwise f32 for floats.
            pub fn compute(mut self, compute: ComputeType) -> Self {
                self.0.compute = Some(compute);
                self
            }

            /// Allows for every rounding going the same way, as in a sum that stagnates. The bounds then
            /// grow with the number of terms, not with its square root, and a long sum allows nearly anything.
            pub fn worst_case(mut self) -> Self {
                self.0.is_worst_case = true;
                self
            }
        }
    )*};
}

options!(Contraction, Reduction, Permutation);

impl Contraction {
    /// `labels` has a letter for each mode of A, B and D, as in `"bmk,bkn->bmn"`. It is an error if
    /// they do not fit the tensors, or if a tensor has over 12 modes.
    pub fn new(
        labels: &str,
        a: &TensorDescriptor,
        b: &TensorDescriptor,
        d: &TensorDescriptor,
    ) -> Result<Self> {
        Request::new(Operation::Contract, labels, &[a, b], d).map(Self)
    }

    /// The tensor of C, where its strides differ from D's. A stride of 0 repeats it, as a bias.
    pub fn addend(mut self, c: &TensorDescriptor) -> Self {
        self.0.addend = c.clone();
        self
    }

    /// Queues the reference on the stream of `a`, in order with the other inputs' streams too.
    pub fn on_device<A: Contractible, B: Contractible<Sum = A::Sum>>(
        &self,
        a: &DeviceSlice<A>,
        b: &DeviceSlice<B>,
    ) -> Result<Reference<A::Sum>> {
        self.0.on_device((a, b, a), Complex::ZERO)
    }

    /// As [`on_device`](Self::on_device), plus `beta * c`. With a `beta` of 0, `c` is not read.
    pub fn on_device_adding<A: Contractible, B: Contractible<Sum = A::Sum>>(
        &self,
        a: &DeviceSlice<A>,
        b: &DeviceSlice<B>,
        beta: impl Floating,
        c: &DeviceSlice<impl Contractible<Sum = A::Sum>>,
    ) -> Result<Reference<A::Sum>> {
        self.0.on_device((a, b, c), to_complex(beta))
    }

    /// Computes the same bits on all cores. It needs no device.
    pub fn on_host<A: Contractible, B: Contractible<Sum = A::Sum>>(
        &self,
        a: &[A],
        b: &[B],
    ) -> Result<Reference<A::Sum>> {
        self.0.on_host((a, b, a), Complex::ZERO)
    }

    /// As [`on_host`](Self::on_host), plus `beta * c`. With a `beta` of 0, `c` is not read.
    pub fn on_host_adding<A: Contractible, B: Contractible<Sum = A::Sum>>(
        &self,
        a: &[A],
        b: &[B],
        beta: impl Floating,
        c: &[impl Contractible<Sum = A::Sum>],
    ) -> Result<Reference<A::Sum>> {
        self.0.on_host((a, b, c), to_complex(beta))
    }
}

impl Reduction {
    /// `labels` has a letter for each mode of A and D, as in `"mn->m"`. It is an error if they do not
    /// fit the tensors, or if a tensor has over 12 modes.
    pub fn new(
        reduce: Reduce,
        labels: &str,
        a: &TensorDescriptor,
        d: &TensorDescriptor,
    ) -> Result<Self> {
        let operation = match reduce {
            Reduce::Sum => Operation::Sum,
            Reduce::Product => Operation::Product,
            Reduce::Min => Operation::Minimum,
            Reduce::Max => Operation::Maximum,
        };
        Request::new(operation, labels, &[a], d).map(Self)
    }

    /// The tensor of C, where its strides differ from D's.
    pub fn addend(mut self, c: &TensorDescriptor) -> Self {
        self.0.addend = c.clone();
        self
    }

    /// Queues the reference on the stream of `a`.
    pub fn on_device<A: Floating>(&self, a: &DeviceSlice<A>) -> Result<Reference<A::Wide>> {
        self.0.on_device((a, a, a), Complex::ZERO)
    }

    /// As [`on_device`](Self::on_device), plus `beta * c`. With a `beta` of 0, `c` is not read.
    pub fn on_device_adding<A: Floating>(
        &self,
        a: &DeviceSlice<A>,
        beta: impl Floating,
        c: &DeviceSlice<impl Floating<Wide = A::Wide>>,
    ) -> Result<Reference<A::Wide>> {
        self.0.on_device((a, a, c), to_complex(beta))
    }

    /// Computes the same bits on all cores. It needs no device.
    pub fn on_host<A: Floating>(&self, a: &[A]) -> Result<Reference<A::Wide>> {
        self.0.on_host((a, a, a), Complex::ZERO)
    }

    /// As [`on_host`](Self::on_host), plus `beta * c`. With a `beta` of 0, `c` is not read.
    pub fn on_host_adding<A: Floating>(
        &self,
        a: &[A],
        beta: impl Floating,
        c: &[impl Floating<Wide = A::Wide>],
    ) -> Result<Reference<A::Wide>> {
        self.0.on_host((a, a, c), to_complex(beta))
    }
}

impl Permutation {
    /// `labels` has the same letters for A and D, as in `"nchw->nhwc"`. It is an error if they do not
    /// fit the tensors, or if a tensor has over 12 modes.
    pub fn new(labels: &str, a: &TensorDescriptor, d: &TensorDescriptor) -> Result<Self> {
        let request = Request::new(Operation::Sum, labels, &[a], d)?;
        let mut all = request.labels.iter();
        match all.find(|label| label.result_mode.is_none()) {
            Some(lost) => {
                let reason = format!("{:?} is in the input but not in the result", lost.name);
                Err(labels::invalid(labels, reason))
            }
            None => Ok(Self(request)),
        }
    }

    /// Queues the reference on the stream of `a`.
    pub fn on_device<A: Floating>(&self, a: &DeviceSlice<A>) -> Result<Reference<A::Wide>> {
        self.0.on_device((a, a, a), Complex::ZERO)
    }

    /// Computes the same bits on all cores. It needs no device.
    pub fn on_host<A: Floating>(&self, a: &[A]) -> Result<Reference<A::Wide>> {
        self.0.on_host((a, a, a), Complex::ZERO)
    }
}
