//! Loads a declared library, once, and finds its functions.

use std::ffi::CStr;
use std::sync::OnceLock;

use hip_discovery::{Component, Platform};

use super::Library;
use super::version::VersionCall;
use crate::Bindings;
use crate::backend::{Source, source};
use crate::loader::slot::{Address, Intent, Unbound};
use crate::loader::{self, loaded_library};
use crate::{LoadError, LoadErrorKind};

/// What a declaration leaves for run time.
pub struct Loader {
    bindings: Bindings,
    stem: &'static str,
    overriding_stem: Option<&'static str>,
    version: VersionCall,
    loaded: OnceLock<Result<Library, LoadError>>,
}

impl Loader {
    /// # Safety
    ///
    /// The stems are those of ROCm's libraries, and `version` fits the functions that it names.
    pub const unsafe fn new(
        bindings: Bindings,
        stem: &'static str,
        overriding_stem: Option<&'static str>,
        version: VersionCall,
    ) -> Self {
        Self {
            bindings,
            stem,
            overriding_stem,
            version,
            loaded: OnceLock::new(),
        }
    }

    /// ROCm's library.
    pub fn load(&self) -> Result<&Library, LoadError> {
        let loaded = self.loaded.get_or_init(|| self.open());
        loaded.as_ref().map_err(LoadError::clone)
    }

    /// What answers the calls.
    pub fn provider(&self) -> Result<String, LoadError> {
        let incomplete = |message| LoadError::__new(LoadErrorKind::Incomplete, message);
        match source(Intent::Ask) {
            Ok(Source::Backend(backend)) => match backend.replacement(self.stem) {
                Some(replacement) => replacement.load().map_err(incomplete),
                None => Err(incomplete(format!(
                    "the {} back end has nothing in the place of {}",
                    backend.name(),
                    self.bindings.name
                ))),
            },
            Err(unbound @ Unbound::NoBackend) => {
                Err(incomplete(unbound.text().to_string_lossy().into_owned()))
            }
            _ => self.load().map(Library::to_string),
        }
    }

    /// Looks a symbol up in the process's source.
    pub fn find(&self, name: &CStr, intent: Intent) -> Result<Address, Unbound> {
        if let Source::Backend(backend) = source(intent)? {
            return backend
                .replacement(self.stem)
                .ok_or(Unbound::NoLibrary)?
                .find(name);
        }
        let overriding =
            (self.overriding_stem).and_then(|stem| loaded_library(Component::Other(stem)));
        match overriding.map(|library| library.find(name)) {
            Some(Ok(address)) => Ok(address),
            _ => self.load().map_err(|_| Unbound::NoLibrary)?.file.find(name),
        }
    }

    fn open(&self) -> Result<Library, LoadError> {
        let Bindings {
            name,
            version: built,
            ..
        } = self.bindings;
        let (runtime, component) = (crate::load()?, Component::Other(self.stem));
        // A host such as PyTorch may have brought its own, and shares handles only with that.
        let file = match loaded_library(component) {
            Some(file) => file,
            None => {
                let found =
                    component.find(Platform::HOST, &runtime.__library_dirs(), Some(built.major))?;
                // SAFETY: the file is named as this library, in the runtime's install.
                unsafe { loader::Library::open(&found.path) }?
            }
        };
        // SAFETY: the promise of `new`.
        let version = unsafe { self.version.ask(&file, built) }?;
        if version.major != built.major {
            let message = format!(
                "this program was built for {name} {built}, and cannot use the {name} {version} in {}",
                file.path().display()
            );
            return Err(LoadError::__new(LoadErrorKind::VersionMismatch, message));
        }
        Ok(Library {
            name,
            file,
            version,
        })
    }
}
