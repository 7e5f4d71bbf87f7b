//! Which files the dynamic loader chose for this process, so that another can load the same.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::ptr;

const DT_NULL: usize = 0;
const DT_NEEDED: usize = 1;
const DT_STRTAB: usize = 5;

/// The public start of `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    name: *const c_char,
    dynamic: *const [usize; 2],
}

/// # Safety
/// `name` is a C string.
unsafe fn path_of(name: *const c_char) -> PathBuf {
    // SAFETY: the caller's promise.
    let path = Path::new(OsStr::from_bytes(
        unsafe { CStr::from_ptr(name) }.to_bytes(),
    ));
    path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The loaded file whose name starts in one of these ways.
pub(crate) fn file_named(starts: &[&str]) -> Option<PathBuf> {
    unsafe extern "C" fn visit(
        object: *mut libc::dl_phdr_info,
        _: usize,
        all: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a live description, and the vector that it was given.
        unsafe {
            let name = (*object).dlpi_name;
            (*all.cast::<Vec<PathBuf>>()).extend((!name.is_null()).then(|| path_of(name)));
        }
        0
    }
    let mut all: Vec<PathBuf> = Vec::new();
    // SAFETY: `visit` takes the last argument as the vector that it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut all).cast()) };
    all.into_iter().find(|path| {
        let name = path.file_name().unwrap_or_default().as_bytes();
        starts
            .iter()
            .any(|start| name.starts_with(start.as_bytes()))
    })
}

/// The files of a loaded library and of all that it needs, each after those that it needs.
pub(crate) fn with_dependencies(library: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Ok(name) = CString::new(library.as_os_str().as_bytes()) {
        add(&name, &mut Vec::new(), &mut files);
    }
    files
}

fn add(name: &CStr, seen: &mut Vec<*const LinkMap>, files: &mut Vec<PathBuf>) {
    // SAFETY: the name ends in NUL. Nothing is loaded, so no initialiser runs.
    let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    if handle.is_null() {
        return;
    }
    let mut map: *const LinkMap = ptr::null();
    // SAFETY: the handle keeps the library, its map and its strings in place until it is closed.
    unsafe {
        if libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) == 0
            && !seen.contains(&map)
        {
            seen.push(map);
            for needed in needed(&*map) {
                add(needed, seen, files);
            }
            files.push(path_of((*map).name));
        }
        libc::dlclose(handle);
    }
}

/// # Safety
/// `map` is that of a loaded library.
unsafe fn needed(map: &LinkMap) -> Vec<&CStr> {
    let values = |wanted| {
        // SAFETY: a dynamic section is pairs of tag and value, up to DT_NULL.
        let entries = (0..).map(|index| unsafe { map.dynamic.add(index).read() });
        entries
            .take_while(|&[tag, _]| tag != DT_NULL)
            .filter_map(move |[tag, value]| (tag == wanted).then_some(value))
    };
    let Some(table) = values(DT_STRTAB).next() else {
        return Vec::new();
    };
    // glibc turns the offset into an address on most processors, and musl does not.
    let table = if table < map.base {
        table + map.base
    } else {
        table
    };
    values(DT_NEEDED)
        // SAFETY: the value is the offset of a C string in the table.
        .map(|offset| unsafe { CStr::from_ptr(ptr::with_exposed_provenance(table + offset)) })
        .collect()
}
