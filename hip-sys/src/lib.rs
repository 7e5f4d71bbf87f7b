//! Raw bindings to AMD's HIP runtime.

pub mod backend;
mod bindings;
mod loader;
mod provenance;
mod status;
pub mod trace;

pub use bindings::*;
pub use hip_build_support::Version;
#[cfg(feature = "fmt")]
pub use hip_fmt;
pub use loader::{LoadError, LoadErrorKind, Runtime, is_available, load};
pub use provenance::{BINDINGS, Bindings, BindingsSource};

/// What hiprtc-sys shares with this crate. The two are released together.
#[doc(hidden)]
pub mod __private {
    pub use crate::backend::{Source, source};
    pub use crate::loader::slot::{Address, Intent, Slot, Table, Unbound};
    pub use crate::loader::{Library, loaded_library};
    pub use hip_build_support::discovery;
}
