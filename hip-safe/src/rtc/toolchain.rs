//! Which hiprtc serves a target, and how to run it without risking the process.

use std::ffi::CString;
use std::path::Path;

use amdgpu_abi::Target;
use hip_backend_common::Deadline;

use super::in_process;
#[cfg(target_os = "linux")]
use super::own_process;
use super::program::{Output, Program};
use crate::exit::InRuntime;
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
                hiprtc: hiprtc_sys::load().map_err(Error::not_loaded)?,
            }),
            Err(_) if Self::is_backends(text) => Ok(Self::Backend {
                target: text.to_owned(),
            }),
            Err(cause) => Err(Self::unknown(text, &cause)),
        }
    }

    pub(super) fn is_backends(target: &str) -> bool {
        let devices = Device::all().unwrap_or_default();
        devices.iter().any(|it| it.properties().target == target)
    }

    pub(super) fn unknown(target: &str, cause: &amdgpu_abi::Error) -> Error {
        Error::invalid_input(format!("cannot compile for the target {target:?}: {cause}"))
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

    /// Whether an [`Output`] of this toolchain tells which files were read.
    pub(super) fn reports_reads(&self) -> bool {
        cfg!(target_os = "linux") && matches!(self, Self::Rocm { .. })
    }

    /// The options that the compiler has from elsewhere than the caller.
    pub(super) fn implicit_options(&self) -> Vec<String> {
        match self {
            Self::Rocm { .. } => std::env::var("HIPRTC_COMPILE_OPTIONS_APPEND")
                .map(|options| options.split_whitespace().map(str::to_owned).collect())
                .unwrap_or_default(),
            Self::Backend { .. } => hip_sys::backend::installed()
                .map(|it| it.compiler_options())
                .unwrap_or_default(),
        }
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

    /// An error is one that no change to the source's headers could mend.
    pub(super) fn compile(&self, mut program: Program, deadline: Deadline) -> Result<Output> {
        let timed_out = |cause| Error::new(ErrorKind::TimedOut, cause);
        deadline.left().map_err(timed_out)?;
        match self {
            Self::Rocm { target, hiprtc } => {
                check_known(target, hiprtc)?;
                #[cfg(target_os = "linux")]
                return own_process::compile(hiprtc, &program, deadline);
                #[cfg(not(target_os = "linux"))]
                check_amd_is_chosen()?;
            }
            Self::Backend { .. } => program.options.extend(CString::new(deadline.to_option())),
        }
        let _inside = InRuntime::enter()?;
        let output = program.compile_here();
        if !output.failure.is_empty() {
            deadline.left().map_err(timed_out)?;
        }
        Ok(output)
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub(super) fn link(
        &self,
        device: Device,
        objects: &[&[u8]],
        deadline: Deadline,
    ) -> Result<Output> {
        if let Self::Rocm { target, hiprtc } = self {
            check_known(target, hiprtc)?;
            #[cfg(target_os = "linux")]
            return own_process::link(hiprtc, device, objects, deadline);
        }
        let _current = device.enter()?;
        Ok(Output::of(|output| {
            output.binary = in_process::link(objects)?;
            Ok(())
        }))
    }
}

/// hiprtc would crash, or fail with an empty log.
fn check_known(target: &Target, hiprtc: &hiprtc_sys::Library) -> Result<()> {
    let known = hiprtc.processors().map_err(Error::not_loaded)?;
    let processor = target.processor();
    if !known.iter().any(|known| known == processor) {
        let (path, known) = (hiprtc.path().display(), known.join(", "));
        let message = format!("{path} does not know the target {target}; it knows {known}");
        return Err(Error::new(ErrorKind::NotSupported, message));
    }
    for (feature, setting) in [("sramecc", target.sramecc()), ("xnack", target.xnack())] {
        let accepts = || hiprtc.accepts_target(&format!("{processor}:{feature}-"));
        if setting.is_some() && !accepts().map_err(Error::not_loaded)? {
            let message = format!("{processor} has no {feature} setting; leave it out of {target}");
            return Err(Error::new(ErrorKind::Compile, message));
        }
    }
    Ok(())
}

/// Here hiprtc runs in this process, whose hiprtc functions are the chosen back end's.
#[cfg(not(target_os = "linux"))]
fn check_amd_is_chosen() -> Result<()> {
    match crate::backend()? {
        crate::Backend::Amd => Ok(()),
        _ => Err(Error::new(
            ErrorKind::NotSupported,
            "gfx targets need HIP_BACKEND=amd here",
        )),
    }
}
