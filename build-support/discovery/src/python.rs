//! Where Python's installers put ROCm.

use std::path::{Path, PathBuf};

use super::library::{children, file_name};

/// The wheels that keep a runtime, the most complete first.
const RUNTIME_WHEELS: [&str; 3] = ["_rocm_sdk_devel", "_rocm_sdk_core", "torch"];

/// An environment, and then the wheels in it.
pub(super) fn environment_roots(prefix: &Path) -> Vec<PathBuf> {
    [vec![prefix.to_owned()], wheels(prefix)].concat()
}

/// As [`environment_roots`], for a folder that is only guessed to be an environment.
pub(super) fn roots_if_environment(prefix: &Path) -> Vec<PathBuf> {
    if prefix.join("conda-meta").is_dir() {
        environment_roots(prefix)
    } else {
        wheels(prefix)
    }
}

/// The wheels below `prefix` that may hold a runtime.
pub(super) fn wheels(prefix: &Path) -> Vec<PathBuf> {
    let mut pythons = [
        children(&prefix.join("lib")),
        children(&prefix.join("lib64")),
    ]
    .concat();
    pythons.retain(|dir| file_name(dir).starts_with("python"));
    pythons.push(prefix.join("Lib"));
    // Debian's own Python has dist-packages.
    let packages = (pythons.iter())
        .flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)));
    packages
        .flat_map(|dir| RUNTIME_WHEELS.map(|wheel| dir.join(wheel)))
        .filter(|wheel| wheel.is_dir())
        .collect()
}

/// The wheels with the libraries, if `root` is one of AMD's. Their names may end in a GPU family.
pub(super) fn library_wheels(root: &Path) -> Vec<PathBuf> {
    if !file_name(root).starts_with("_rocm_sdk_") {
        return Vec::new();
    }
    let mut wheels = root.parent().map(children).unwrap_or_default();
    wheels.retain(|wheel| file_name(wheel).starts_with("_rocm_sdk_libraries"));
    wheels
}
