//! Finds and loads NVIDIA's libraries.

use std::error::Error;
use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::{env, fs};

use libloading::Library;

use crate::driver::Cuda;

pub(crate) const OLDEST_MAJOR: c_int = 12;
/// Where the search starts if there is no driver to name a version.
const NEWEST_KNOWN_MAJOR: c_int = 13;

/// One of NVIDIA's libraries.
pub(crate) struct Wanted {
    pub name: &'static str,
    /// The variable that may hold its path.
    pub variable: &'static str,
    /// The Python package that has it.
    pub package: &'static str,
    /// Its file's name in a major version of CUDA.
    pub file: fn(c_int) -> String,
}

impl Wanted {
    /// What `open` makes of the first file that it accepts.
    pub fn find<T>(&self, open: impl Fn(&Path) -> Result<T, String>) -> Result<T, String> {
        let Self {
            name,
            variable,
            package,
            ..
        } = self;
        if let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) {
            return open(path.as_ref())
                .map_err(|error| format!("{variable} does not name a usable {name}: {error}"));
        }
        // A driver cannot run what a newer major version brings.
        let newest = Cuda::get().map_or(NEWEST_KNOWN_MAJOR, |cuda| cuda.version / 1000);
        let mut tried = String::new();
        for path in (OLDEST_MAJOR..=newest)
            .rev()
            .flat_map(|major| self.candidates(major))
        {
            match open(&path) {
                Ok(found) => return Ok(found),
                Err(error) if tried.contains(&error) => {}
                Err(error) => tried += &format!("\n  {error}"),
            }
        }
        Err(format!(
            "{name} was not found. Install the CUDA toolkit or NVIDIA's {package} package, \
             or set {variable} to the library's path. Tried:{tried}"
        ))
    }

    /// The folders with CUDA's headers: those beside the library at `path`, or else another install's.
    pub fn include_dirs(&self, path: &Path, major: c_int) -> Vec<String> {
        let libraries = [path.to_owned()].into_iter().chain(self.candidates(major));
        let roots = libraries.filter_map(|library| Some(library.parent()?.parent()?.to_owned()));
        // The second is for the wheels of CUDA 12, which each have a folder.
        let folders = roots
            .flat_map(|root| ["include", "../cuda_runtime/include"].map(|name| root.join(name)));
        let found = (folders.chain(["/usr/include".into()]))
            .find(|folder| folder.join("cuda_fp16.h").is_file());
        (found
            .into_iter()
            .flat_map(|folder| [folder.join("cccl"), folder]))
        .filter_map(|folder| folder.into_os_string().into_string().ok())
        .collect()
    }

    /// The bare name for the system's loader, then toolkits, then Python environments.
    fn candidates(&self, major: c_int) -> Vec<PathBuf> {
        let name = (self.file)(major);
        let own_folder = self.package.trim_start_matches("nvidia-").replace('-', "_");
        let variables = ["CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"];
        let roots = variables
            .into_iter()
            .filter_map(env::var_os)
            .map(PathBuf::from);
        let mut folders = Vec::new();
        for root in roots.chain(["/usr/local/cuda".into(), "/opt/cuda".into()]) {
            folders.extend(["lib64", "lib", "bin", "bin/x64"].map(|folder| root.join(folder)));
            for python in fs::read_dir(root.join("lib"))
                .into_iter()
                .flatten()
                .flatten()
            {
                let wheels = python.path().join("site-packages/nvidia");
                folders.extend(
                    [&format!("cu{major}"), &own_folder]
                        .map(|folder| wheels.join(folder).join("lib")),
                );
            }
        }
        let files = folders
            .iter()
            .map(|folder| folder.join(&name))
            .filter(|file| file.exists());
        [PathBuf::from(&name)].into_iter().chain(files).collect()
    }
}

/// Loads a library for good, if `resolve` finds its functions. That names the first that is missing.
///
/// # Safety
/// The file is one of NVIDIA's libraries, whose initialisers run.
pub(crate) unsafe fn open<T>(
    path: &Path,
    resolve: impl FnOnce(&Library) -> Result<T, &'static str>,
) -> Result<T, String> {
    if cfg!(all(unix, target_feature = "crt-static")) {
        return Err("a statically linked program (+crt-static) cannot load it".into());
    }
    // SAFETY: the caller's promise.
    let library = unsafe { Library::new(path) }.map_err(|error| match error.source() {
        Some(cause) => cause.to_string(),
        None => format!("{}: {error}", path.display()),
    })?;
    let functions = resolve(&library).map_err(|name| format!("{} lacks {name}", path.display()))?;
    std::mem::forget(library);
    Ok(functions)
}
