//! Tools for testing GPU kernels, after hipTensor's test helpers: reproducible fills, a comparison
//! that runs at the speed of memory and explains a failure, capabilities and printing.
//!
//! ```no_run
//! use hiptensor_test_util::{Tolerance, compare, fill, host};
//!
//! let stream = hip_safe::Device::new(0)?.stream()?;
//! let mut result = stream.zeros::<f32>(1000)?;
//! fill(&mut result, 42)?;
//!
//! let mut values = vec![0.0f32; 1000];
//! host::fill(&mut values, 42);
//! let reference = stream.upload(&values)?;
//!
//! let report = compare(&result, &reference, Tolerance::Exact)?;
//! assert!(report.passed(), "{report}");
//! # Ok::<(), hiptensor_test_util::Error>(())
//! ```
//!
//! [`Fill`] and [`Comparison`] have the options, and [`assert_close!`] is the short way to test.
//! For memory that another library owns, make a view with [`hip_safe::View::from_raw`].
//!
//! Kernels are compiled for each element type at its first use, and cached on disk.
//!
//! # Features
//!
//! - `harness`: a test runner that reports what a device cannot run as ignored.
//! - `cpu`, `cuda`: the back ends of `hip-safe`, to run without an AMD GPU.

mod capability;
mod compare;
mod data_type;
mod element;
mod error;
mod fill;
#[cfg(feature = "harness")]
pub mod harness;
pub mod host;
mod kernels;
mod layout;
mod number;
pub mod print;
mod shape;

pub use capability::{Capability, test_stream};
#[doc(hidden)]
pub use compare::AsOperand;
pub use compare::{Comparison, Difference, NonFinite, Report, Tolerance, Value, compare};
pub use data_type::{ComputeType, DataType};
pub use element::{Comparable, Element};
pub use error::{Error, Result};
pub use fill::{Fill, fill};
pub use half::{bf16, f16};
#[doc(hidden)]
pub use kernels::kernel_compilers;
pub use num_complex::Complex;
pub use shape::{TensorDescriptor, ceil_div, element_count};
