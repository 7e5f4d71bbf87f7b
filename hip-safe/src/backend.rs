//! Chooses, once per process, where the HIP calls go.

use std::path::Path;
use std::sync::OnceLock;
use std::{env, fmt};

use hip_sys::LoadErrorKind;

use crate::system::{System, has_amd_gpu};
use crate::{Error, Result};

/// A source of the HIP functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// AMD's own runtime.
    Amd,
    /// An NVIDIA GPU (cargo feature `cuda`).
    Cuda,
    /// The processor (cargo feature `cpu`).
    Cpu,
    /// One that the program put in place with [`hip_sys::backend::install`].
    Custom,
}

impl Backend {
    fn named(name: &str) -> Result<Self> {
        [Self::Amd, Self::Cuda, Self::Cpu]
            .into_iter()
            .find(|backend| backend.to_string().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| {
                Error::unavailable(format!(
                    "HIP_BACKEND is {name:?}; it must be amd, cuda or cpu"
                ))
            })
    }

    fn activate(self) -> Result<Self> {
        let symbols: Option<&'static hip_sys::backend::Backend> = match self {
            Self::Amd => return hip_sys::load().map(|_| self).map_err(amd_failure),
            Self::Custom => return Ok(self),
            #[cfg(feature = "cuda")]
            Self::Cuda => match hip_backend_cuda::probe().map_err(Error::unavailable)? {
                0 => return Err(Error::unavailable("the cuda back end found no NVIDIA GPU")),
                _ => Some(hip_backend_cuda::backend()),
            },
            #[cfg(feature = "cpu")]
            Self::Cpu => Some(hip_backend_cpu::backend()),
            #[cfg(not(all(feature = "cuda", feature = "cpu")))]
            _ => None,
        };
        let symbols = symbols.ok_or_else(|| {
            Error::unavailable(format!(
                "the {self} back end is not compiled in; turn on hip-safe's `{self}` feature"
            ))
        })?;
        hip_sys::backend::install(symbols)
            .map(|()| self)
            .map_err(Error::unavailable)
    }
}

/// The name that `HIP_BACKEND` takes, or `custom`.
impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Amd => "amd",
            Self::Cuda => "cuda",
            Self::Cpu => "cpu",
            Self::Custom => "custom",
        })
    }
}

/// The back end of this process, which the first call chooses.
///
/// `HIP_BACKEND` forces one, and else one that the program installed itself is kept. Otherwise the
/// order is AMD, NVIDIA, the CPU, among those compiled in.
/// The choice moves on only where the machine has no such GPU at all: a broken GPU or install is an
/// error, and so is a `ROCM_PATH` that names no install. [`Device`](crate::Device) calls this for
/// you; a program on the raw bindings can call it first to get the same choice.
pub fn backend() -> Result<Backend> {
    static CHOSEN: OnceLock<Result<Backend>> = OnceLock::new();
    let decide = || match (forced()?, installed()) {
        (None, Some(installed)) => Ok(installed),
        (Some(forced), Some(installed)) if forced == installed => Ok(installed),
        (Some(forced), _) => forced.activate(),
        (None, None) => choose().activate(),
    };
    CHOSEN.get_or_init(decide).clone()
}

fn forced() -> Result<Option<Backend>> {
    let name = env::var_os("HIP_BACKEND").filter(|name| !name.is_empty());
    name.map(|name| Backend::named(&name.to_string_lossy()))
        .transpose()
}

fn installed() -> Option<Backend> {
    let name = hip_sys::backend::installed()?.name();
    Some(Backend::named(name).unwrap_or(Backend::Custom))
}

fn choose() -> Backend {
    let root = Path::new("/");
    let runtime = hip_sys::load();
    let failure = runtime.as_ref().err().map(hip_sys::LoadError::kind);
    // The runtime also reaches GPUs that Linux does not list, as under WSL and on Windows.
    let sees_gpu = || runtime.is_ok_and(|runtime| runtime.device_count().is_ok_and(|n| n > 0));
    if failure == Some(LoadErrorKind::BadPath) || has_amd_gpu(root) || sees_gpu() {
        return Backend::Amd;
    }
    #[cfg(feature = "cuda")]
    if hip_backend_cuda::probe() != Ok(0) {
        return Backend::Cuda;
    }
    if System::at(root).takes_install_for_gpu(failure) {
        return Backend::Amd;
    }
    if cfg!(feature = "cpu") {
        Backend::Cpu
    } else {
        Backend::Amd
    }
}

fn amd_failure(cause: hip_sys::LoadError) -> Error {
    if cause.kind() == LoadErrorKind::StaticProgram {
        return Error::not_loaded(cause);
    }
    let advice = System::at(Path::new("/")).install_advice();
    Error::not_loaded(cause).followed_by(&format!("{advice}{CPU_ADVICE}"))
}

pub(crate) const CPU_ADVICE: &str = if cfg!(feature = "cpu") {
    "\nTo run on the processor instead, set HIP_BACKEND=cpu."
} else {
    ""
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_ignore_case_and_spaces() {
        assert_eq!(Backend::named(" CPU ").unwrap(), Backend::Cpu);
        let error = Backend::named("rocm").unwrap_err().to_string();
        assert_eq!(
            error,
            "HIP_BACKEND is \"rocm\"; it must be amd, cuda or cpu"
        );
    }
}
