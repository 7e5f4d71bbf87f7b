//! A library that is loaded at its first use.

use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

use crate::search::{self, Wanted};

type Resolve<F> = unsafe fn(&Library) -> Result<F, &'static str>;

pub(super) struct Lazy<F> {
    wanted: Wanted,
    resolve: Resolve<F>,
    /// The functions, and a description of their file.
    loaded: OnceLock<Result<(F, String), String>>,
}

impl<F> Lazy<F> {
    /// # Safety
    /// `resolve` describes the library that is `wanted`.
    pub const unsafe fn new(wanted: Wanted, resolve: Resolve<F>) -> Self {
        Self {
            wanted,
            resolve,
            loaded: OnceLock::new(),
        }
    }

    #[inline]
    fn get(&self) -> Result<&(F, String), &String> {
        let open = |path: &Path| {
            // SAFETY: the promise of `new`, and the library stays loaded.
            let functions = unsafe { search::open(path, |library| (self.resolve)(library)) }?;
            Ok((
                functions,
                format!("{}, {}", self.wanted.name, path.display()),
            ))
        };
        self.loaded.get_or_init(|| self.wanted.find(open)).as_ref()
    }

    #[inline]
    pub fn functions(&self) -> Option<&F> {
        self.get().ok().map(|(functions, _)| functions)
    }

    pub fn describe(&self) -> Result<String, String> {
        self.get()
            .map(|(_, text)| text.clone())
            .map_err(String::clone)
    }

    /// Runs `body` in the current device's context, where the libraries look for their device.
    #[cfg(any(
        feature = "blas",
        feature = "collectives",
        feature = "fft",
        feature = "rand"
    ))]
    #[inline]
    pub fn call<S: Copy>(
        &self,
        success: S,
        unusable: S,
        body: impl FnOnce(&F) -> Result<(), S>,
    ) -> S {
        let run = || {
            let is_bound = crate::driver::Cuda::get().is_ok_and(|cuda| cuda.bind().is_ok());
            body(self.functions().filter(|_| is_bound).ok_or(unusable)?)
        };
        hip_backend_common::call::failure_of(run, unusable).unwrap_or(success)
    }
}
