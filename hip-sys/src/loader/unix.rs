//! The dynamic loader of Linux and other Unix systems.

use std::path::{Path, PathBuf};

use hip_build_support::discovery::Component;
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

pub use super::elf::check_intact;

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
    use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;

    use hip_build_support::discovery::Platform;
    use libloading::os::unix::RTLD_LAZY;

    const RTLD_NOLOAD: c_int = 4;

    /// The start of `struct dl_phdr_info`.
    #[repr(C)]
    struct Object {
        base: usize,
        name: *const c_char,
    }

    unsafe extern "C" {
        fn dl_iterate_phdr(
            visit: extern "C" fn(&Object, usize, &mut Vec<PathBuf>) -> c_int,
            paths: *mut c_void,
        ) -> c_int;
    }

    extern "C" fn visit(object: &Object, _size: usize, paths: &mut Vec<PathBuf>) -> c_int {
        if !object.name.is_null() {
            // SAFETY: the loader gives a C string that lasts through this call.
            let name = unsafe { CStr::from_ptr(object.name) };
            paths.push(OsStr::from_bytes(name.to_bytes()).into());
        }
        0
    }

    let mut paths: Vec<PathBuf> = Vec::new();
    // SAFETY: the loader hands the second argument to `visit`, which takes it as the vector it is.
    unsafe { dl_iterate_phdr(visit, (&raw mut paths).cast()) };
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
