//! Raw bindings to hiprtc, AMD's run-time compiler for HIP kernels.
//!
//! The functions come from the same source as those of [`hip_sys`]: the installed back end, or else
//! the ROCm install of the HIP runtime. One that cannot be reached returns
//! `HIPRTC_ERROR_INTERNAL_ERROR`, and [`load`] says why.
//!
//! AMD's hiprtc ends the process when it is given a target or an `-mllvm` flag that it does not
//! know. hip-safe compiles in a process of its own for that reason.
//!
//! ```no_run
//! let compiler = hiprtc_sys::load()?;
//! println!("{} knows {:?}", compiler.path().display(), compiler.processors()?);
//! # Ok::<(), hip_sys::LoadError>(())
//! ```

mod comgr;
mod loader;

pub use loader::{Library, load};

hip_sys::library!(@bindings self::loader::find);
