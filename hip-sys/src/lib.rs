//! Raw bindings to AMD's HIP runtime: every function, type and constant of `hip_runtime_api.h`
//! under its C name, the launches of `hip_ext.h`, OpenGL interop and the [vector types](Vector).
//!
//! ```no_run
//! println!("HIP {}", hip_sys::load()?.version());
//! let mut count = 0;
//! unsafe { hip_sys::hipGetDeviceCount(&mut count) }.result()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The bindings are generated from the installed headers, or else from a snapshot; [`BINDINGS`] says
//! which. Enums are newtypes that can hold any value, and structs are zeroed by `Default`.
//! Enums of flags combine with `|`, and a status that goes unused is a warning.
//!
//! The runtime is loaded at the first call. A call that has nothing to reach returns a status:
//!
//! | Status | Cause |
//! |---|---|
//! | `hipErrorInsufficientDriver` | The runtime did not load. [`load`] says why. |
//! | `hipErrorNotSupported` | The runtime lacks the function. See [`is_available`]. |
//! | `hipErrorNotInitialized` | `HIP_BACKEND` names a [back end](backend) that is not installed. |
//!
//! [`library!`] gives all this to the bindings of another of ROCm's libraries.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `fmt` (default) | `Display` for every type, names in `Debug`, `FromStr` for enums |
//! | `trace` | [logging of calls](trace) |
//! | `link` | ordinary linking to the runtime, with the same signatures |
//! | `half` | `half2` and `bfloat162` |
//! | `num-complex` | conversions for [`hipFloatComplex`] and [`hipDoubleComplex`] |
//! | `bytemuck` | `Pod` for the vector types |

pub mod backend;
mod bindings;
mod inline;
pub mod library;
mod loader;
mod provenance;
mod status;
pub mod trace;
mod vector;

pub use bindings::*;
pub use hip_discovery::Version;
#[cfg(feature = "fmt")]
pub use hip_fmt;
pub use inline::*;
pub use loader::{LoadError, LoadErrorKind, Runtime, is_available, load};
pub use provenance::{Bindings, BindingsSource};
pub use vector::*;

/// What generated code and hiprtc-sys share with this crate.
#[doc(hidden)]
pub mod __private {
    pub use crate::backend::{Source, source};
    pub use crate::library::loader::Loader;
    pub use crate::library::version::VersionCall;
    pub use crate::loader::slot::{Address, Intent, Slot, Table, Unbound};
    pub use crate::loader::{Library, loaded_library};
}
