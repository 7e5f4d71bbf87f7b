//! Shared libraries that stay loaded for the life of the process.

use std::error::Error;
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use hip_discovery::Component;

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
        let siblings = if path.is_absolute() {
            os::check_intact(path).map_err(|reason| unloadable(&reason))?
        } else {
            Vec::new()
        };
        // SAFETY: the caller vouches for the library, and so for what it needs.
        let opened =
            unsafe { os::open(path).or_else(|_| preload(siblings).and_then(|()| os::open(path))) };
        match opened {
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
        let lacks = |_| self.unusable(&format!("lacks the function {}", name.to_string_lossy()));
        self.find(name).map_err(lacks)
    }

    /// The error that names this file and then its `fault`.
    pub fn unusable(&self, fault: &str) -> LoadError {
        let message = format!("{} {fault}", self.path.display());
        LoadError::__new(LoadErrorKind::Unloadable, message)
    }
}

/// Distributions' libraries have no rpath, so away from `/usr` they miss the ones beside them.
/// Only what the system cannot supply is taken from there: never a second C library.
///
/// # Safety
///
/// The libraries' initialisers run.
unsafe fn preload(mut pending: Vec<PathBuf>) -> Result<(), libloading::Error> {
    // SAFETY: the caller's promise.
    let load = |path: &Path| unsafe { os::open(path) }.map(std::mem::forget);
    // They need each other in some order, so each pass loads those that are ready.
    loop {
        let before = pending.len();
        pending.retain(|path| {
            load(path.file_name().unwrap_or_default().as_ref())
                .or_else(|_| load(path))
                .is_err()
        });
        if pending.len() == before {
            // The deepest dependency that is left holds the first cause.
            return pending.last().map_or(Ok(()), |path| load(path));
        }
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
