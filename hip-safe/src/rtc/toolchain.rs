//! Which hiprtc serves a target, and how to run it without risking the process.

use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use amdgpu_abi::Target;
use hip_compile::{Deadline, Output, Program};

use super::{identity, in_process};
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
        (devices.iter()).any(|device| device.properties().target == target)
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

    pub(super) fn check_can_link(&self) -> Result<()> {
        if cfg!(hip_at_least = "5.3") {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::NotSupported,
            "linking is not supported before HIP 5.3",
        ))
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
            {
                let runtime = hip_sys::load().map_err(Error::not_loaded)?.path();
                return Ok(in_own_process(hiprtc).link(
                    runtime,
                    device.ordinal(),
                    objects,
                    deadline,
                )?);
            }
        }
        let _current = device.enter()?;
        let mut output = Output::default();
        output.failure = in_process::link(objects)
            .map(|binary| output.binary = binary)
            .err();
        Ok(output)
    }
}

impl hip_compile::Toolchain for Toolchain {
    type Error = Error;

    fn compile(&self, mut program: Program, deadline: Deadline) -> Result<Output> {
        match self {
            Self::Rocm { target, hiprtc } => {
                check_known(target, hiprtc)?;
                // hiprtc searches neither folder by itself.
                let clangs = program
                    .wants_host_library
                    .then(|| clang_include_dir(hiprtc))
                    .flatten();
                for folder in self.include_dir().into_iter().chain(clangs.as_deref()) {
                    let option = [b"-idirafter", folder.as_os_str().as_encoded_bytes()].concat();
                    program.options.extend(CString::new(option));
                }
                #[cfg(target_os = "linux")]
                return Ok(in_own_process(hiprtc).compile(&program, deadline)?);
                #[cfg(not(target_os = "linux"))]
                check_amd_is_chosen()?;
            }
            Self::Backend { .. } => program.options.extend(CString::new(deadline.to_option())),
        }
        let _inside = InRuntime::enter()?;
        let output = in_process::compile(&program);
        if output.failure.is_some() {
            deadline.left().map_err(hip_compile::Error::Io)?;
        }
        Ok(output)
    }

    fn identity(&self) -> String {
        identity::of(self)
    }

    fn include_dir(&self) -> Option<&Path> {
        match self {
            Self::Rocm { .. } => hip_sys::load().ok()?.include_dir(),
            Self::Backend { .. } => None,
        }
    }

    fn can_dump_ir(&self) -> bool {
        cfg!(target_os = "linux") && matches!(self, Self::Rocm { .. })
    }

    fn has_cuda(&self) -> bool {
        matches!(self, Self::Backend { target } if target.starts_with("sm_"))
    }

    fn implicit_options(&self) -> Vec<String> {
        match self {
            Self::Rocm { .. } => std::env::var("HIPRTC_COMPILE_OPTIONS_APPEND")
                .map(|options| options.split_whitespace().map(str::to_owned).collect())
                .unwrap_or_default(),
            Self::Backend { .. } => hip_sys::backend::installed()
                .map(|backend| backend.compiler_options())
                .unwrap_or_default(),
        }
    }

    /// Before HIP 6 the install's own clash with hiprtc's built-in copy of them.
    fn built_in_headers(&self) -> &[&str] {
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
}

#[doc(hidden)]
impl From<hip_compile::Error> for Error {
    fn from(error: hip_compile::Error) -> Self {
        use hip_compile::Error::{Compile, Input, Io};
        match error {
            Input(cause) => Self::invalid_input(cause),
            Io(cause) if cause.kind() == io::ErrorKind::TimedOut => {
                Self::caused_by(ErrorKind::TimedOut, cause)
            }
            Io(cause) => Self::caused_by(ErrorKind::Io, cause),
            Compile { cause, log } => Self::new(ErrorKind::Compile, cause).with_log(&log),
        }
    }
}

#[cfg(target_os = "linux")]
fn in_own_process(hiprtc: &hiprtc_sys::Library) -> hip_compile::process::Hiprtc<'_> {
    use hip_compile::process::{Call, Hiprtc};
    Hiprtc {
        library: hiprtc.path(),
        comgr: hiprtc.comgr_path(),
        report: |&Call {
                     function,
                     arguments,
                     status,
                     nanoseconds,
                 }| {
            let status = hiprtc_sys::hiprtcResult(status as _).to_string();
            hip_sys::trace::replay(
                format!("{function}\t{arguments}\t{status}\t{nanoseconds}").as_bytes(),
            );
            status
        },
    }
}

/// The folder with clang's own `stddef.h`, which the host's libraries need. It lies beside comgr in
/// AMD's layout and conda's, and one folder up in Debian's.
fn clang_include_dir(hiprtc: &hiprtc_sys::Library) -> Option<PathBuf> {
    let libraries = hiprtc.comgr_path().parent()?;
    let versions = ["llvm/lib/clang", "clang", "../clang"].into_iter();
    let versions = versions.filter_map(|folder| fs::read_dir(libraries.join(folder)).ok());
    let folders = versions
        .flatten()
        .flatten()
        .map(|version| version.path().join("include"));
    folders
        .filter(|folder| folder.join("stddef.h").is_file())
        .max()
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
