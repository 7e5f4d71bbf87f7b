//! Loads AMD's runtime, once.

mod error;
mod library;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
pub mod slot;

use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hip_discovery::{self as discovery, Component, Install, Platform};

pub use self::error::{LoadError, LoadErrorKind};
pub use self::library::{Library, loaded_library};
use self::slot::{Address, Intent, Unbound};
use crate::backend::{Source, source};
use crate::{BINDINGS, Version, bindings, hipError_t};

/// `hipRuntimeGetVersion` and `hipGetDeviceCount`, which are the same in every version.
type Query = unsafe extern "C" fn(*mut c_int) -> hipError_t;

/// AMD's HIP runtime, loaded for the life of the process.
#[derive(Debug)]
pub struct Runtime {
    library: Library,
    install: Install,
    version: Version,
    was_already_loaded: bool,
}

impl Runtime {
    /// The version that the library reports.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The library's file.
    pub fn path(&self) -> &Path {
        self.library.path()
    }

    /// The folder with the headers of the same install, if it has them.
    pub fn include_dir(&self) -> Option<&Path> {
        self.install.include_dir()
    }

    /// Whether the process held this runtime before [`load`] looked: through the `link` feature,
    /// or because a host such as PyTorch had loaded it.
    pub fn was_already_loaded(&self) -> bool {
        self.was_already_loaded
    }

    /// Asks AMD's library for its number of devices, whichever back end is installed.
    ///
    /// A machine without an AMD GPU gives `Err(hipErrorNoDevice)`.
    pub fn device_count(&self) -> Result<usize, hipError_t> {
        let function = self
            .library
            .find(c"hipGetDeviceCount")
            .map_err(Unbound::status)?;
        let mut count = 0;
        // SAFETY: the function has this signature and writes one int.
        unsafe { transmute::<Address, Query>(function)(&mut count) }.result()?;
        Ok(count.try_into().unwrap_or(0))
    }

    /// The functions that this runtime has, but that return `hipErrorNotSupported` because it is
    /// of another major version than the bindings and declares them differently.
    pub fn refused_functions(&self) -> Vec<&'static str> {
        let is_refused =
            |name: &&&CStr| self.library.find(name).is_ok() && self.find(name).is_err();
        bindings::TABLE
            .refused
            .iter()
            .filter(is_refused)
            .filter_map(|name| name.to_str().ok())
            .collect()
    }

    fn find(&self, name: &CStr) -> Result<Address, Unbound> {
        bindings::TABLE.find_in(&self.library, self.version, name)
    }

    /// The folders in which the libraries that go with this runtime may be.
    #[doc(hidden)]
    pub fn __library_dirs(&self) -> Vec<PathBuf> {
        discovery::Search::from_env().library_dirs(&self.install)
    }

    fn open() -> Result<Self, LoadError> {
        keep_link();
        if cfg!(all(unix, target_feature = "crt-static")) {
            let message = "this program is statically linked (+crt-static), so it cannot load ROCm's shared libraries";
            return Err(LoadError::__new(
                LoadErrorKind::StaticProgram,
                message.to_owned(),
            ));
        }
        // A second runtime in the process would break both.
        let loaded = loaded_library(Component::Runtime);
        let was_already_loaded = loaded.is_some();
        let (library, install) = match loaded {
            Some(library) => with_install(library),
            None => open_discovered()?,
        };
        let version = version_of(&library)?;
        if !can_run_on(version) {
            let message = format!(
                "this program was built for HIP {}, and cannot use the HIP {version} runtime in {}",
                BINDINGS.version,
                library.path().display()
            );
            return Err(LoadError::__new(LoadErrorKind::VersionMismatch, message));
        }
        Ok(Self {
            library,
            install,
            version,
            was_already_loaded,
        })
    }
}

/// Loads AMD's runtime, or says why it cannot. The outcome is the same on every later call.
///
/// The C functions load it by themselves, so call this for the version or for the error's text. It
/// always means AMD's library, and does not keep a [back end](crate::backend) from being installed.
pub fn load() -> Result<&'static Runtime, LoadError> {
    static RUNTIME: OnceLock<Result<Runtime, LoadError>> = OnceLock::new();
    RUNTIME
        .get_or_init(Runtime::open)
        .as_ref()
        .map_err(LoadError::clone)
}

/// Whether a call to the HIP function `name` would reach an implementation.
///
/// It is false if the bindings do not declare the function, if the runtime or back end lacks it, or
/// if it is refused because the runtime's major version declares it differently.
pub fn is_available(name: &str) -> bool {
    bindings::TABLE.is_available(name)
}

pub(crate) fn find(name: &CStr, intent: Intent) -> Result<Address, Unbound> {
    match source(intent)? {
        Source::Backend(backend) => backend.__find(name),
        Source::Amd(runtime) => runtime.find(name),
    }
}

fn with_install(library: Library) -> (Library, Install) {
    let install = Install::around(library.path());
    (library, install)
}

fn open_discovered() -> Result<(Library, Install), LoadError> {
    match discovery::find() {
        // SAFETY: the file is named as the HIP runtime, in the install that the user chose.
        Ok(install) => Ok((unsafe { Library::open(install.runtime()?) }?, install)),
        Err(error @ discovery::Error::NotFound { .. }) => {
            open_by_name().map(with_install).ok_or(error.into())
        }
        Err(error) => Err(error.into()),
    }
}

/// The system's loader knows places that discovery does not: its cache, and the program's rpath.
fn open_by_name() -> Option<Library> {
    let names = plausible_majors().map(|major| Component::Runtime.file_name(Platform::HOST, major));
    // SAFETY: the file is named as the HIP runtime, on the system's own search path.
    let library = names
        .into_iter()
        .find_map(|name| unsafe { Library::open(name.as_ref()) }.ok())?;
    // This gives the full path.
    Some(loaded_library(Component::Runtime).unwrap_or(library))
}

/// The majors to try where files cannot be listed: that of the bindings, its neighbours, then none.
fn plausible_majors() -> impl Iterator<Item = Option<u32>> {
    let own = BINDINGS.version.major;
    [own]
        .into_iter()
        .chain((5..=own + 4).rev().filter(move |&major| major != own))
        .map(Some)
        .chain([None])
}

fn version_of(library: &Library) -> Result<Version, LoadError> {
    let function = library.require(c"hipRuntimeGetVersion")?;
    let mut raw = 0;
    // SAFETY: the function has this signature and writes one int.
    let status = unsafe { transmute::<Address, Query>(function)(&mut raw) };
    match (status.result(), u32::try_from(raw)) {
        (Ok(()), Ok(raw)) => Ok(Version::from_raw(raw)),
        _ => Err(library.unusable(&format!("does not tell its version: {status}"))),
    }
}

fn can_run_on(runtime: Version) -> bool {
    let built = BINDINGS.version;
    if runtime.major == built.major {
        // The ABI has held within a major only since HIP 6.
        built.major >= 6 || runtime.minor == built.minor
    } else {
        matches!((built.major, runtime.major), (6, 7) | (7, 6))
    }
}

/// Linkers drop a library of which no symbol is used.
fn keep_link() {
    #[cfg(feature = "link")]
    {
        unsafe extern "C" {
            fn hipRuntimeGetVersion(version: *mut c_int) -> hipError_t;
        }
        std::hint::black_box(hipRuntimeGetVersion as Query);
    }
}
