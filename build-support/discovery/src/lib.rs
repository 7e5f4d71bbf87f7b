//! Finds a ROCm install, in the same way at build time and at run time.
//!
//! `HIP_PATH`, or else `ROCM_PATH`, names the install, and it is an error if either is wrong.
//! Without them the first of these places that holds a runtime wins, or else the first with headers:
//!
//! 1. the folders of `LD_LIBRARY_PATH` (on Windows, of `PATH`);
//! 2. the active Python or conda environment and the ROCm wheels in it;
//! 3. the install, or the wheels, whose `hipconfig` is on `PATH`;
//! 4. `/opt/rocm`, then `/opt/rocm-X.Y.Z` from the newest down;
//! 5. `/usr/local`, `/usr` and the NixOS system profile;
//! 6. any other Python or conda environment on `PATH`, then the system's Python.
//!
//! On Windows a place that has hiprtc comes first, and may use the runtime that the driver installs.

#[cfg(unix)]
mod elf;
mod error;
mod install;
mod library;
mod python;
mod search;
mod version;

#[cfg(unix)]
#[doc(hidden)]
pub use elf::check_intact;
pub use error::Error;
pub use install::Install;
#[doc(hidden)]
pub use library::{Component, LibraryFile, Platform, children};
pub use search::Search;
pub use version::Version;

/// Finds the install that this process's environment selects.
pub fn find() -> Result<Install, Error> {
    Search::from_env().find()
}
