//! Shared libraries that stay loaded for the life of the process.

use std::error::Error;
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use hip_build_support::discovery::Component;

use super::slot::{Address, Unbound};
use super::{LoadError, LoadErrorKind, os};

/// A library that is never unloaded: slots point into it, and HIP runs threads of its own.
#[derive(Debug)]
pub struct Library {
    handle: ManuallyDrop<libloading::Library>,
    path: PathBuf,
}

impl Library {
    /// Loads the library at `path`. A bare file name leaves the search to the system.
    ///
    /// # Safety
    ///
    /// The library's initialisers run, so it must be one of ROCm's.
    pub unsafe fn open(path: &Path) -> Result<Self, LoadError> {
        let unloadable = |reason: &dyn std::fmt::Display| {
            LoadError::__new(
                LoadErrorKind::Unloadable,
                format!("cannot load {}: {reason}", path.display()),
            )
        };
        if path.is_absolute() {
            os::check_intact(path).map_err(|reason| unloadable(&reason))?;
        }
        // SAFETY: the caller vouches for the library.
        match unsafe { os::open(path) } {
            Ok(handle) => Ok(Self {
                handle: ManuallyDrop::new(handle),
                path: path.to_owned(),
            }),
            // The source holds the system's own words, which name a missing dependency.
            Err(error) => Err(unloadable(&error.source().unwrap_or(&error))),
        }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The address of a function.
    pub fn find(&self, name: &CStr) -> Result<Address, Unbound> {
        // SAFETY: any symbol can be read as an address.
        let symbol = unsafe { self.handle.get::<*mut ()>(name) };
        symbol
            .ok()
            .and_then(|symbol| Address::new(*symbol))
            .ok_or(Unbound::NoFunction)
    }

    /// Like [`find`](Self::find), for a function without which the library is of no use.
    pub fn require(&self, name: &CStr) -> Result<Address, LoadError> {
        self.find(name).map_err(|_| {
            let message = format!(
                "{} lacks the function {}",
                self.path.display(),
                name.to_string_lossy()
            );
            LoadError::__new(LoadErrorKind::Unloadable, message)
        })
    }
}

/// The copy of `component` that this process has loaded already, if any.
pub fn loaded_library(component: Component) -> Option<Library> {
    let (path, handle) = os::loaded(component)?;
    Some(Library {
        handle: ManuallyDrop::new(handle),
        path,
    })
}
