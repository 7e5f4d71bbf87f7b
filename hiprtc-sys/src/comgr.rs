//! comgr holds the compiler itself. hiprtc loads it by bare name, which works only if the system
//! can find it or the process has it already, so it is loaded here first.

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::mem::transmute;
use std::path::Path;
use std::ptr;

use hip_discovery::{Component, Platform};
use hip_sys::__private::{Address, Library, loaded_library};
use hip_sys::{LoadError, LoadErrorKind, Runtime};

pub fn open(runtime: &Runtime, hiprtc: &Path) -> Result<Library, LoadError> {
    let major = wanted_major(hiprtc);
    let mut dirs = runtime.__library_dirs();
    dirs.extend(
        hiprtc
            .parent()
            .map(Path::to_owned)
            .filter(|dir| !dirs.contains(dir)),
    );

    let found = Component::Comgr.find(Platform::HOST, &dirs, major).ok();
    if let Some(file) =
        found.filter(|file| major.is_none() || file.major.is_none() || file.major == major)
    {
        // SAFETY: the file is named as comgr, in the runtime's install.
        return unsafe { Library::open(&file.path) };
    }
    // Nix and Spack keep it in a folder of its own, known to the runtime or to the system's loader.
    if let Some(library) = loaded_library(Component::Comgr) {
        return Ok(library);
    }
    let name = Component::Comgr.file_name(Platform::HOST, major);
    // SAFETY: the file is named as comgr, on the system's own search path.
    match unsafe { Library::open(name.as_ref()) } {
        Ok(library) => Ok(loaded_library(Component::Comgr).unwrap_or(library)),
        Err(_) => {
            let tried: Vec<_> = dirs.iter().map(|dir| dir.display().to_string()).collect();
            let message = format!(
                "the ROCm install lacks comgr ({name}), which hiprtc compiles with; tried {} and the system's library path",
                tried.join(", ")
            );
            Err(LoadError::__new(LoadErrorKind::Incomplete, message))
        }
    }
}

/// comgr is numbered apart from HIP, and only hiprtc's own strings say which one it will ask for.
fn wanted_major(hiprtc: &Path) -> Option<u32> {
    // The strings come early in the file. The limit bounds the cost where they are absent.
    let mut reader = BufReader::new(std::io::Read::take(File::open(hiprtc).ok()?, 8 << 20));
    let mut piece = Vec::new();
    loop {
        piece.clear();
        // Splitting at a rare byte of the name keeps this loop short, even unoptimised.
        if reader.read_until(b'_', &mut piece).ok()? == 0 {
            return None;
        }
        if let Some(rest) = piece.strip_prefix(b"comgr.so.") {
            let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
            return str::from_utf8(digits).ok()?.parse().ok();
        }
    }
}

pub fn processors(comgr: &Library) -> Result<Vec<String>, LoadError> {
    type GetCount = unsafe extern "C" fn(*mut usize) -> c_int;
    type GetName = unsafe extern "C" fn(usize, *mut *const c_char) -> c_int;

    let failed = |status| comgr.unusable(&format!("cannot list its processors (status {status})"));
    let (get_count, get_name) = (
        comgr.require(c"amd_comgr_get_isa_count")?,
        comgr.require(c"amd_comgr_get_isa_name")?,
    );
    let mut count = 0;
    // SAFETY: the function has had this signature since comgr 2.0, and writes one size.
    let status = unsafe { transmute::<Address, GetCount>(get_count)(&mut count) };
    if status != 0 {
        return Err(failed(status));
    }
    (0..count)
        .map(|index| {
            let mut name = ptr::null();
            // SAFETY: likewise; the index is in range, and it writes one pointer.
            let status = unsafe { transmute::<Address, GetName>(get_name)(index, &mut name) };
            if status != 0 || name.is_null() {
                return Err(failed(status));
            }
            // SAFETY: comgr returns a C string that it never frees.
            let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
            Ok(name
                .split_once("--")
                .map_or(&*name, |(_triple, processor)| processor)
                .to_owned())
        })
        .collect()
}

pub fn accepts_target(comgr: &Library, target: &str) -> Result<bool, LoadError> {
    // An `amd_comgr_action_info_t` is a struct of one u64, and is passed as that.
    type Create = unsafe extern "C" fn(*mut u64) -> c_int;
    type SetName = unsafe extern "C" fn(u64, *const c_char) -> c_int;
    type Destroy = unsafe extern "C" fn(u64) -> c_int;

    let (create, set_name, destroy) = (
        comgr.require(c"amd_comgr_create_action_info")?,
        comgr.require(c"amd_comgr_action_info_set_isa_name")?,
        comgr.require(c"amd_comgr_destroy_action_info")?,
    );
    let Ok(name) = CString::new(format!("amdgcn-amd-amdhsa--{target}")) else {
        return Ok(false);
    };
    let mut action = 0;
    // SAFETY: the functions have had these signatures since comgr 2.0. The handle is used only
    // between its creation and its destruction, and the name ends in NUL.
    unsafe {
        if transmute::<Address, Create>(create)(&mut action) != 0 {
            return Ok(false);
        }
        let status = transmute::<Address, SetName>(set_name)(action, name.as_ptr());
        transmute::<Address, Destroy>(destroy)(action);
        Ok(status == 0)
    }
}
