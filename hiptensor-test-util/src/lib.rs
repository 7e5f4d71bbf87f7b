//! Tools for testing GPU kernels, after hipTensor's test helpers: reproducible fills, references that
//! bring their own tolerance, a comparison that runs at the speed of memory and explains a failure,
//! and a timer.
//!
//! ```no_run
//! use hiptensor_test_util::{Contraction, Fill, TensorDescriptor, assert_close, f16, test_stream};
//! # use hip_safe::Buffer;
//! # type Product = fn(&Buffer<f16>, &Buffer<f16>) -> hip_safe::Result<Buffer<f16>>;
//! # fn test(my_product: Product) -> hiptensor_test_util::Result<()> {
//!
//! let (stream, matrix) = (test_stream([])?, TensorDescriptor::row_major(&[512, 512])?);
//! let (mut a, mut b) = (stream.zeros::<f16>(512 * 512)?, stream.zeros::<f16>(512 * 512)?);
//! Fill::fast_normal(0.0, 1.0, 1).on_device(&mut a)?;
//! Fill::fast_normal(0.0, 1.0, 2).on_device(&mut b)?;
//!
//! let expected = Contraction::new("mk,kn->mn", &matrix, &matrix, &matrix)?.on_device(&a, &b)?;
//! assert_close!(my_product(&a, &b)?, expected);
//! # Ok(())
//! # }
//! ```
//!
//! [`Check`] does that over many sizes and kinds of data, and [`Tracked`] makes a reference of any formula.
//! [`Fill`] and [`Comparison`] have the options, [`Reference`] explains the tolerance, and [`Timer`]
//! times a kernel.
//!
//! For memory that another library owns, make a view with [`hip_safe::View::from_raw`].
//!
//! Kernels are compiled for each element type at its first use, and cached on disk.
//!
//! # Features
//!
//! - `harness`: a test runner that reports what a device cannot run as ignored.
//! - `cpu`, `cuda`: the back ends of `hip-safe`, to run without an AMD GPU.

mod capability;
mod check;
mod compare;
pub mod convert;
mod data_type;
mod element;
mod error;
mod fill;
mod formula;
#[cfg(feature = "harness")]
pub mod harness;
pub mod host;
mod kernels;
mod layout;
mod mask;
mod number;
pub mod print;
mod reference;
mod shape;
mod timer;

pub use capability::{Capability, test_stream};
pub use check::{Case, CaseResult, Check, Data, Failure, FailureKind};
pub use compare::AsOperand;
pub use compare::{Comparison, Difference, NonFinite, Report, Tolerance, Value, compare};
#[doc(hidden)]
pub use compare::{Pieces, enforce};
pub use data_type::{ComputeType, DataType};
pub use element::{Comparable, Contractible, Element, Floating};
pub use error::{Error, Result};
pub use fill::{Fill, fill};
pub use formula::{
    Attention, Combine, Elementwise, LayerNorm, Operator, Precision, RmsNorm, Rotary, Softmax,
    TernaryContraction, Tracked,
};
pub use half::{bf16, f16};
#[doc(hidden)]
pub use kernels::kernel_compilers;
pub use mask::Bool;
pub use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
pub use num_complex::Complex;
pub use reference::{Contraction, Permutation, Reduce, Reduction, Reference};
pub use shape::{Shape, TensorDescriptor, ceil_div, element_count};
pub use timer::{Timer, Timing, TimingPair};
