//! roctx on NVTX.

use std::ffi::{c_char, c_int};

use hip_sys::backend::Replacement;
use libloading::Library;

use super::lazy::Lazy;
use crate::search::Wanted;

const WANTED: Wanted = Wanted {
    name: "NVTX",
    variable: "HIP_CUDA_NVTX",
    package: "nvidia-nvtx",
    file: |major| {
        let stem = if major < 13 {
            "nvToolsExt"
        } else {
            "nvtx3interop"
        };
        format!("lib{stem}.so.1")
    },
};

// SAFETY: the table is NVTX's.
static NVTX: Lazy<Functions> = unsafe { Lazy::new(WANTED, Functions::resolve) };

// SAFETY: each function keeps the contract of roctx's of its name.
pub(super) static REPLACEMENT: Replacement = unsafe {
    let symbols = roctx_sys::symbols![roctxMarkA, roctxRangePop, roctxRangePushA];
    Replacement::new("roctx64", symbols, || NVTX.describe())
};

struct Functions {
    mark: unsafe extern "C" fn(*const c_char),
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
}

impl Functions {
    /// # Safety
    /// `library` is NVTX, and outlives the table.
    unsafe fn resolve(library: &Library) -> Result<Self, &'static str> {
        let [mark, push, pop] = ["nvtxMarkA", "nvtxRangePushA", "nvtxRangePop"];
        // SAFETY: the functions have had these signatures in every version.
        unsafe {
            Ok(Self {
                mark: *library.get(mark).map_err(|_| mark)?,
                push: *library.get(push).map_err(|_| push)?,
                pop: *library.get(pop).map_err(|_| pop)?,
            })
        }
    }
}

unsafe extern "C" fn roctxMarkA(text: *mut c_char) {
    if let Some(nvtx) = NVTX.functions() {
        // SAFETY: the two functions have the same contract.
        unsafe { (nvtx.mark)(text) }
    }
}

unsafe extern "C" fn roctxRangePushA(text: *mut c_char) -> c_int {
    // SAFETY: the two functions have the same contract.
    NVTX.functions()
        .map_or(-1, |nvtx| unsafe { (nvtx.push)(text) })
}

unsafe extern "C" fn roctxRangePop() -> c_int {
    // SAFETY: the function takes no arguments.
    NVTX.functions().map_or(-1, |nvtx| unsafe { (nvtx.pop)() })
}
