//! Build-time support for HIP: finds ROCm, generates the bindings and emits version cfgs.
//!
//! Without features the crate needs only `std`. hip-sys runs the same [`hip_discovery`] again at run
//! time, so a program looks for its runtime where its build looked for headers.

#[cfg(feature = "bindings")]
#[doc(hidden)]
pub mod bindings;
mod cfgs;
#[cfg(feature = "kernels")]
pub mod kernels;
#[cfg(feature = "library")]
pub mod library;

pub use cfgs::emit_version_cfgs;
