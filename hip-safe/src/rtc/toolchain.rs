//! Which hiprtc serves a target, and how to run it without risking the process.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};

use amdgpu_abi::Target;

use super::program::Output;
use crate::{Device, Error, ErrorKind, Result};

pub(super) enum Toolchain {
    Rocm {
        target: Target,
        hiprtc: &'static hiprtc_sys::Library,
    },
    /// The hiprtc of the back end in use, for the target of one of its devices.
    Backend { target: String },
}

impl Toolchain {
    pub(super) fn for_target(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(target) => Ok(Self::Rocm {
                target,
                hiprtc: hiprtc_sys::load().map_err(Error::unavailable)?,
            }),
            Err(cause) => {
                let devices = Device::all().unwrap_or_default();
                if devices
                    .iter()
                    .any(|device| device.properties().target == text)
                {
                    return Ok(Self::Backend {
                        target: text.to_owned(),
                    });
                }
                Err(Error::invalid_input(format!(
                    "cannot compile for the target {text:?}: {cause}"
                )))
            }
        }
    }

    pub(super) fn target(&self) -> String {
        match self {
            Self::Rocm { target, .. } => target.to_string(),
            Self::Backend { target } => target.clone(),
        }
    }

    /// The folder with the toolchain's own headers, which hiprtc does not search by itself.
    pub(super) fn include_dir(&self) -> Option<&'static Path> {
        match self {
            Self::Rocm { .. } => hip_sys::load().ok()?.include_dir(),
            Self::Backend { .. } => None,
        }
    }

    /// Headers that most kernels include, where the install's own are missing or clash with hiprtc's
    /// built-in copy of them. Empty files can stand in, as all that they declare is built in.
    pub(super) fn stand_in_headers(&self) -> &'static [&'static str] {
        let are_usable = |runtime: &hip_sys::Runtime| {
            runtime.include_dir().is_some() && runtime.version().major >= 6
        };
        match self {
            Self::Rocm { .. } if !hip_sys::load().is_ok_and(are_usable) => {
                &["hip/hip_runtime.h", "hip/hip_fp16.h"]
            }
            _ => &[],
        }
    }

    /// Text that changes whenever the same input could compile differently.
    pub(super) fn identity(&self) -> String {
        let Self::Rocm { hiprtc, .. } = self else {
            return hip_sys::backend::installed()
                .map(|it| it.compiler_identity())
                .unwrap_or_default();
        };
        // Once, since an upgrade does not change the libraries that this process has loaded.
        static LIBRARIES: OnceLock<String> = OnceLock::new();
        let identity = LIBRARIES.get_or_init(|| stamp_libraries(hiprtc));
        let mut settings: Vec<_> = env::vars_os().collect();
        settings.retain(|(name, _)| {
            let name = name.to_string_lossy();
            [
                "HIPRTC_",
                "AMD_COMGR_",
                "HIP_DEVICE_LIB_PATH",
                "GPU_ENABLE_WGP_MODE",
            ]
            .iter()
            .any(|start| name.starts_with(start))
        });
        settings.sort();
        format!("{identity}{settings:?}")
    }

    pub(super) fn check_can_link(&self) -> Result<()> {
        if cfg!(hip_at_least = "5.3") {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::NotSupported,
            "linking is not supported before HIP 5.3",
        ))
    }

    /// Makes the hiprtc calls in `calls`, and turns any kind of failure into an error.
    pub(super) fn run(&self, calls: impl Fn() -> Output + Sync) -> Result<Output> {
        let output = match self {
            Self::Rocm { target, hiprtc } => {
                check_known(target, hiprtc)?;
                run_rocm(calls)?
            }
            Self::Backend { .. } => calls(),
        };
        if output.failure.is_empty() {
            return Ok(output);
        }
        Err(Error::new(ErrorKind::Compile, &output.failure).with_log(&output.log))
    }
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

fn check_known(target: &Target, hiprtc: &hiprtc_sys::Library) -> Result<()> {
    let known = hiprtc.processors().map_err(Error::unavailable)?;
    if known
        .iter()
        .any(|processor| processor == target.processor())
    {
        return Ok(());
    }
    let (path, known) = (hiprtc.path().display(), known.join(", "));
    let message = format!("{path} does not know the target {target}; it knows {known}");
    Err(Error::new(ErrorKind::NotSupported, message))
}

#[cfg(target_os = "linux")]
fn run_rocm(calls: impl Fn() -> Output + Sync) -> Result<Output> {
    use super::{frames, isolate};

    let ending = isolate::in_child(|| {
        // SAFETY: this is the only thread of a forked child.
        unsafe { hiprtc_sys::rebind_to_rocm() };
        let (output, trace) = hip_sys::trace::divert(&calls);
        frames::join([&output.encode()[..], &trace])
    })
    .map_err(|cause| {
        Error::new(
            ErrorKind::Io,
            format!("cannot start a process for hiprtc: {cause}"),
        )
    })?;

    if let Some([output, trace]) = frames::split(&ending.reply).as_deref()
        && let Some(mut output) = Output::decode(output)
    {
        hip_sys::trace::replay(trace);
        // The linker writes its messages to standard error instead of the log.
        output.log += &ending.printed;
        return Ok(output);
    }
    let failure = format!(
        "hiprtc {} over this target, an option or the source",
        ending.how
    );
    Ok(Output {
        failure,
        log: ending.printed,
        ..Output::default()
    })
}

#[cfg(not(target_os = "linux"))]
fn run_rocm(calls: impl Fn() -> Output + Sync) -> Result<Output> {
    match crate::backend()? {
        crate::Backend::Amd => Ok(calls()),
        _ => Err(Error::new(
            ErrorKind::NotSupported,
            "gfx targets need HIP_BACKEND=amd here",
        )),
    }
}
