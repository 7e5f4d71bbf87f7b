//! Loads ROCm's hiprtc, once.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hip_discovery::{Component, Platform};
use hip_sys::__private::{
    Address, Intent, Library as SharedLibrary, Source, Unbound, loaded_library, source,
};
use hip_sys::{LoadError, Runtime, Version};

use crate::{__bindings as bindings, comgr};

/// ROCm's hiprtc, loaded for the life of the process.
#[derive(Debug)]
pub struct Library {
    hiprtc: SharedLibrary,
    comgr: SharedLibrary,
    files: [PathBuf; 2],
    version: Version,
}

impl Library {
    /// The file that holds hiprtc. On HIP 5.2 that is the runtime itself.
    pub fn path(&self) -> &Path {
        self.hiprtc.path()
    }

    /// The files that make up the compiler: hiprtc and comgr.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The file that holds comgr, in which the compiler itself lives.
    pub fn comgr_path(&self) -> &Path {
        self.comgr.path()
    }

    /// Whether comgr takes a target with its features, such as `gfx90a:xnack-`.
    pub fn accepts_target(&self, target: &str) -> Result<bool, LoadError> {
        comgr::accepts_target(&self.comgr, target)
    }

    /// The processors that comgr lists, such as `gfx942`. hiprtc may still refuse some of them.
    pub fn processors(&self) -> Result<Vec<String>, LoadError> {
        comgr::processors(&self.comgr)
    }

    fn open() -> Result<Self, LoadError> {
        keep_link();
        let runtime = hip_sys::load()?;
        let hiprtc = open_hiprtc(runtime)?;
        let comgr = comgr::open(runtime, hiprtc.path())?;
        let files = [hiprtc.path().to_owned(), comgr.path().to_owned()];
        Ok(Self {
            hiprtc,
            comgr,
            files,
            version: runtime.version(),
        })
    }
}

fn open_hiprtc(runtime: &Runtime) -> Result<SharedLibrary, LoadError> {
    let dirs = runtime.__library_dirs();
    let major = runtime.version().major;
    let library = match Component::Hiprtc.find(Platform::HOST, &dirs, Some(major)) {
        Ok(file) if file.major.is_none_or(|found| found == major) => {
            // SAFETY: the file is named as hiprtc, in the runtime's install.
            unsafe { SharedLibrary::open(&file.path) }?
        }
        other => {
            // Older runtimes hold hiprtc themselves.
            let inside =
                loaded_library(Component::Runtime).filter(|runtime| runtime.find(ENTRY).is_ok());
            inside.ok_or_else(|| match other {
                Ok(file) => LoadError::__new(
                    hip_sys::LoadErrorKind::VersionMismatch,
                    format!(
                        "{} does not belong to the HIP {} runtime",
                        file.path.display(),
                        runtime.version()
                    ),
                ),
                Err(error) => error.into(),
            })?
        }
    };
    library.require(ENTRY)?;
    Ok(library)
}

/// A function that every hiprtc has.
const ENTRY: &CStr = c"hiprtcCompileProgram";

/// Loads hiprtc and comgr from the install of [`hip_sys::load`], or says why it cannot.
///
/// It always means ROCm's compiler, whichever back end is installed. The outcome is the same on
/// every later call.
pub fn load() -> Result<&'static Library, LoadError> {
    static LIBRARY: OnceLock<Result<Library, LoadError>> = OnceLock::new();
    LIBRARY
        .get_or_init(Library::open)
        .as_ref()
        .map_err(LoadError::clone)
}

pub(crate) fn find(name: &CStr, intent: Intent) -> Result<Address, Unbound> {
    if let Source::Backend(backend) = source(intent)? {
        return backend.__find(name);
    }
    let library = load().map_err(|_| Unbound::NoLibrary)?;
    bindings::TABLE.find_in(&library.hiprtc, library.version, name)
}

/// Linkers drop a library of which no symbol is used.
fn keep_link() {
    #[cfg(feature = "link")]
    {
        unsafe extern "C" {
            fn hiprtcVersion(
                major: *mut std::ffi::c_int,
                minor: *mut std::ffi::c_int,
            ) -> crate::hiprtcResult;
        }
        std::hint::black_box(hiprtcVersion as *const ());
    }
}
