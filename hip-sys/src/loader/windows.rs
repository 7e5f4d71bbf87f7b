//! The dynamic loader of Windows.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use hip_discovery::{Component, Platform};
use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleFileNameW(module: isize, name: *mut u16, capacity: u32) -> u32;
}

/// Windows validates an image itself before it maps it.
pub fn check_intact(_: &Path) -> Result<Vec<PathBuf>, String> {
    Ok(Vec::new())
}

/// # Safety
///
/// The library's initialisers run.
pub unsafe fn open(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // The flag lets a DLL find those beside it.
    let flags = if path.is_absolute() {
        LOAD_WITH_ALTERED_SEARCH_PATH
    } else {
        0
    };
    // SAFETY: the caller vouches for the library.
    unsafe { Library::load_with_flags(path, flags) }.map(Into::into)
}

pub fn loaded(component: Component) -> Option<(PathBuf, libloading::Library)> {
    let mut names =
        super::plausible_majors().map(|major| component.file_name(Platform::Windows, major));
    let module = names
        .find_map(|name| Library::open_already_loaded(name).ok())?
        .into_raw();
    let mut name = vec![0; 32_768];
    // SAFETY: the module is loaded, and the buffer has the capacity given.
    let length = unsafe { GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32) };
    name.truncate(length as usize);
    // SAFETY: the handle came from `into_raw`.
    Some((
        OsString::from_wide(&name).into(),
        unsafe { Library::from_raw(module) }.into(),
    ))
}
