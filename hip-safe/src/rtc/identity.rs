//! What stands for a compiler and its settings in a cache key.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::OnceLock;
use std::{env, fs};

use hip_compile::Toolchain as _;

use super::toolchain::Toolchain;

/// The starts of the variables that change what a compiler does, or where it searches.
const SETTINGS: [&str; 11] = [
    "AMD_COMGR_",
    "CCC_OVERRIDE_OPTIONS",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "GPU_ENABLE_WGP_MODE",
    "HIPRTC_",
    "HIP_DEVICE_LIB_PATH",
    "HIP_PATH",
    "LLVM_PATH",
    "ROCM_PATH",
];

/// Text that changes whenever the same input and files could compile differently.
pub(super) fn of(toolchain: &Toolchain) -> String {
    // Once, as this process has its libraries loaded.
    static LIBRARIES: OnceLock<String> = OnceLock::new();
    let compiler = match toolchain {
        Toolchain::Rocm { hiprtc, .. } => LIBRARIES.get_or_init(|| stamp_libraries(hiprtc)).clone(),
        Toolchain::Backend { .. } => hip_sys::backend::installed()
            .map(|backend| backend.compiler_identity())
            .unwrap_or_default(),
    };
    let mut settings: Vec<_> = env::vars_os()
        .filter(|(name, _)| {
            let name = name.as_encoded_bytes();
            SETTINGS
                .iter()
                .any(|start| name.starts_with(start.as_bytes()))
        })
        .collect();
    settings.sort();
    format!("{compiler} {:?} {settings:?}", toolchain.include_dir())
}

/// Version numbers do not tell builds apart, so the files themselves stand for the compiler.
fn stamp_libraries(hiprtc: &hiprtc_sys::Library) -> String {
    let mut files: BTreeSet<_> = hiprtc.files().iter().cloned().collect();
    // Distributions link comgr to an LLVM that is upgraded on its own.
    let neighbours = hiprtc
        .path()
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok());
    for file in neighbours.into_iter().flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        if ["libLLVM", "libclang-cpp", "libhiprtc-builtins"]
            .iter()
            .any(|start| name.starts_with(start))
        {
            files.insert(file.path());
        }
    }
    let mut stamps = String::new();
    for file in files {
        let stamp = fs::metadata(&file)
            .ok()
            .map(|file| (file.len(), file.modified().ok()));
        let _ = writeln!(stamps, "{} {stamp:?}", file.display());
    }
    stamps
}
