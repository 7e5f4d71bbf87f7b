//! The dynamic loader of Linux and other Unix systems.

use std::path::{Path, PathBuf};

use hip_discovery::Component;
pub use hip_discovery::check_intact;
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

/// # Safety
///
/// The library's initialisers run.
pub unsafe fn open(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // With lazy binding, a function that a dependency lacks would end the process at its first call.
    // SAFETY: the caller vouches for the library.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

#[cfg(target_os = "linux")]
pub fn loaded(component: Component) -> Option<(PathBuf, libloading::Library)> {
    use std::ffi::{CStr, OsStr, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;

    use hip_discovery::Platform;
    use libc::{RTLD_LAZY, RTLD_NOLOAD, dl_iterate_phdr, dl_phdr_info};

    /// # Safety
    /// `object` is the loader's, and `paths` is a vector that nothing else uses.
    unsafe extern "C" fn visit(object: *mut dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the caller's promise, and a name is a C string that lasts through this call.
        unsafe {
            let (name, paths) = ((*object).dlpi_name, &mut *paths.cast::<Vec<PathBuf>>());
            if !name.is_null() {
                paths.push(OsStr::from_bytes(CStr::from_ptr(name).to_bytes()).into());
            }
        }
        0
    }

    let mut paths: Vec<PathBuf> = Vec::new();
    // SAFETY: the loader hands the second argument to `visit`.
    unsafe { dl_iterate_phdr(Some(visit), (&raw mut paths).cast()) };
    let path = paths
        .into_iter()
        .find(|path| component.names(Platform::Unix, path))?;
    // SAFETY: with RTLD_NOLOAD nothing is loaded, so no initialiser runs.
    let handle = unsafe { Library::open(Some(&path), RTLD_LAZY | RTLD_NOLOAD) }.ok()?;
    Some((std::path::absolute(&path).unwrap_or(path), handle.into()))
}

/// ROCm exists for no other Unix.
#[cfg(not(target_os = "linux"))]
pub fn loaded(_: Component) -> Option<(PathBuf, libloading::Library)> {
    None
}
