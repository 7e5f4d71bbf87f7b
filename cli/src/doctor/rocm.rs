//! The install, its runtime, its compiler and its libraries.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;

use hip_libs::blas::Blas;
use hip_libs::{hipblaslt_sys, hipfft_sys, rccl_sys, rocblas_sys, rocrand_sys, roctx_sys};
use hip_safe::hip_sys::{self, Bindings, LoadError, LoadErrorKind, library};
use hip_safe::{Device, hiprtc_sys, rtc};
use rayon::prelude::*;
use serde::Serialize;

use super::{Diagnosis, KERNEL, Problem};

#[derive(Serialize)]
pub(super) struct Install {
    pub root: String,
    pub found_through: String,
    /// Their version of HIP.
    pub headers: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Loaded {
    pub version: String,
    pub path: String,
}

#[derive(Default, Serialize)]
pub(super) struct Compiler {
    /// hiprtc, and then comgr.
    pub files: Vec<String>,
    pub targets: Vec<String>,
    pub refused_targets: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Library {
    pub name: &'static str,
    pub is_installed: bool,
    pub loaded: Option<Loaded>,
    /// What the CUDA or CPU back end has in its place.
    pub replacement: Option<String>,
}

impl Diagnosis {
    pub(super) fn examine_rocm(&mut self) {
        let mut checks = vec![self.examine_install()];
        match hip_sys::load() {
            Ok(runtime) => checks.extend([
                self.examine_runtime(runtime),
                self.examine_compiler(),
                check_amd_gpu(runtime),
            ]),
            Err(error) => checks.push(Err(error.into())),
        }
        self.problems
            .extend(checks.into_iter().filter_map(Result::err));
    }

    fn examine_install(&mut self) -> Result<(), Problem> {
        // If there is none, loading the runtime says why.
        let Ok(found) = hip_discovery::find() else {
            return Ok(());
        };
        let install = self.install.insert(Install {
            root: found.root().display().to_string(),
            found_through: found.origin().to_string(),
            headers: None,
        });
        let version = found.header_version();
        let version = version.map_err(|error| Problem::new(error, "Reinstall HIP's headers."))?;
        install.headers = version.map(|version| version.to_string());
        Ok(())
    }

    fn examine_runtime(&mut self, runtime: &hip_sys::Runtime) -> Result<(), Problem> {
        self.runtime = Some(Loaded {
            version: runtime.version().to_string(),
            path: runtime.path().display().to_string(),
        });
        let refused = runtime.refused_functions();
        if refused.is_empty() {
            return Ok(());
        }
        Err(Problem::new(
            format_args!(
                "this program's bindings are of another major version, so these are refused: {}",
                refused.join(" ")
            ),
            "If your own program calls one of them, build it against this install.",
        ))
    }

    fn examine_compiler(&mut self) -> Result<(), Problem> {
        let hiprtc = hiprtc_sys::load()?;
        let compiler = self.compiler.insert(Compiler::default());
        (compiler.files).extend(hiprtc.files().iter().map(|file| file.display().to_string()));
        // comgr lists processors that hiprtc then refuses, so only a compilation can tell.
        let processors = hiprtc.processors()?;
        let kernel = rtc::Compiler::new(KERNEL).cache(rtc::Cache::off());
        let compile = |target| kernel.clone().target(target).compile().err();
        let errors: Vec<_> = processors.par_iter().map(compile).collect();
        for (processor, error) in processors.iter().zip(&errors) {
            match error {
                None => compiler.targets.push(processor.clone()),
                Some(_) => compiler.refused_targets.push(processor.clone()),
            }
        }
        match errors.last() {
            Some(Some(error)) if compiler.targets.is_empty() => Err(Problem::new(
                format_args!("hiprtc compiles for no target: {error}"),
                "Install comgr and the device libraries (rocm-device-libs) of the runtime's own release.",
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn examine_libraries(&mut self) {
        macro_rules! examine {
            ($($sys:ident),*) => { $(self.examine_library($sys::BINDINGS, $sys::load, $sys::provider);)* };
        }
        examine!(
            rocblas_sys,
            hipblaslt_sys,
            hipfft_sys,
            rocrand_sys,
            rccl_sys,
            roctx_sys
        );
        // A library that does not load has been reported.
        if hip_sys::backend::installed().is_none() && rocblas_sys::load().is_ok() {
            let devices = Device::all().unwrap_or_default();
            let problem = devices
                .into_iter()
                .find_map(|device| check_blas(device).err());
            self.problems.extend(problem);
        }
    }

    fn examine_library(
        &mut self,
        bindings: Bindings,
        load: fn() -> Result<&'static library::Library, LoadError>,
        provider: fn() -> Result<String, LoadError>,
    ) {
        // One that is not installed is no problem: few programs need them all.
        let is_missing = |error: &LoadError| error.kind() == LoadErrorKind::Incomplete;
        let found = hip_sys::load().ok().map(|_| load());
        let found = found.filter(|result| !result.as_ref().is_err_and(is_missing));
        let is_installed = found.is_some();
        let loaded = found.and_then(|result| {
            result
                .map_err(|error| self.problems.push(error.into()))
                .ok()
        });
        self.libraries.push(Library {
            name: bindings.name,
            is_installed,
            loaded: loaded.map(|library| Loaded {
                version: library.version().to_string(),
                path: library.path().display().to_string(),
            }),
            replacement: hip_sys::backend::installed().and_then(|_| provider().ok()),
        });
    }
}

/// rocBLAS loads even where it has no kernels for the GPU.
fn check_blas(device: Device) -> Result<(), Problem> {
    // A device that cannot make a stream has been reported.
    let Ok(stream) = device.stream() else {
        return Ok(());
    };
    Blas::new(&stream).map(drop).map_err(|error| {
        Problem::new(
            format_args!("matrix products will not run on {device}: {error}"),
            "Install a rocBLAS for this GPU. Some Radeons can run a relative's kernels, through HSA_OVERRIDE_GFX_VERSION.",
        )
    })
}

fn check_amd_gpu(runtime: &hip_sys::Runtime) -> Result<(), Problem> {
    let status = match runtime.device_count() {
        Ok(1..) => return Ok(()),
        Ok(0) => hip_sys::hipError_t::hipErrorNoDevice,
        Err(status) => status,
    };
    let driver = OpenOptions::new().read(true).write(true).open("/dev/kfd");
    let remedy = match driver.map_err(|error| error.kind()) {
        _ if cfg!(windows) => "Install AMD's driver, and check that it supports HIP on this GPU.",
        Err(ErrorKind::NotFound) if Path::new("/dev/dxg").exists() => {
            "Under WSL, install an AMD driver with WSL support in Windows, and ROCm's packages for WSL."
        }
        Err(ErrorKind::NotFound) => {
            "There is no /dev/kfd. Load the amdgpu driver; in a container, pass in /dev/kfd and /dev/dri."
        }
        Err(ErrorKind::PermissionDenied) => {
            "You may not open /dev/kfd. Join the render and video groups, and log in again."
        }
        _ => "Check any variable named below, and that this ROCm supports the GPU.",
    };
    Err(Problem::new(
        format_args!("the runtime sees no AMD GPU ({status})"),
        remedy,
    ))
}
