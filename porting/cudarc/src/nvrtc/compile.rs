//! The options and errors of a compilation.

use std::ffi::CString;
use std::fmt;

use hip_compile::cuda::Source;
use hip_safe::ErrorKind;

use super::Ptx;
use super::result::NvrtcError;
use super::sys::nvrtcResult;

/// As [`compile_ptx_with_opts`], with no options.
pub fn compile_ptx<S: AsRef<str>>(src: S) -> Result<Ptx, CompileError> {
    compile_ptx_with_opts(src, CompileOptions::default())
}

/// Compiles CUDA source for device 0. The result can be loaded on any device.
pub fn compile_ptx_with_opts<S: AsRef<str>>(
    src: S,
    opts: CompileOptions,
) -> Result<Ptx, CompileError> {
    let source = Source {
        options: opts.flags(),
        name: opts.name.unwrap_or_else(|| "kernel.cu".to_owned()),
        text: src.as_ref().to_owned(),
    };
    Ptx::compile(&source).map_err(|error| {
        let status = match error.kind() {
            ErrorKind::Compile => nvrtcResult::NVRTC_ERROR_COMPILATION,
            ErrorKind::InvalidInput => nvrtcResult::NVRTC_ERROR_INVALID_INPUT,
            _ => nvrtcResult::NVRTC_ERROR_INTERNAL_ERROR,
        };
        let nvrtc = NvrtcError::new(status, &error);
        match error.log() {
            None => CompileError::CreationError(nvrtc),
            Some(log) => CompileError::CompileError {
                nvrtc,
                options: source.options,
                log: CString::new(log.replace('\0', "")).unwrap_or_default(),
            },
        }
    })
}

/// NVRTC's options. `None` leaves one at its default.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub struct CompileOptions {
    /// `--ftz`: whether subnormal `float`s become zero.
    pub ftz: Option<bool>,
    /// `--prec-sqrt`: whether square roots are rounded correctly.
    pub prec_sqrt: Option<bool>,
    /// `--prec-div`: whether quotients are rounded correctly.
    pub prec_div: Option<bool>,
    /// `--fmad`: whether a product and a sum may be fused.
    pub fmad: Option<bool>,
    /// Any other options, which come last.
    pub options: Vec<String>,
    /// `--use_fast_math`.
    pub use_fast_math: Option<bool>,
    /// `--maxrregcount`.
    pub maxrregcount: Option<usize>,
    /// `--include-path`, once for each.
    pub include_paths: Vec<String>,
    /// `--gpu-architecture`. It sets `__CUDA_ARCH__`, except on an NVIDIA GPU, whose own is used.
    pub arch: Option<&'static str>,
    /// The file name that messages show.
    pub name: Option<String>,
}

impl CompileOptions {
    fn flags(&self) -> Vec<String> {
        let fast = (self.use_fast_math == Some(true)).then(|| "--use_fast_math".to_owned());
        let switches = [
            ("ftz", self.ftz),
            ("prec-sqrt", self.prec_sqrt),
            ("prec-div", self.prec_div),
            ("fmad", self.fmad),
        ];
        (fast.into_iter())
            .chain(
                switches
                    .iter()
                    .filter_map(|&(name, on)| Some(format!("--{name}={}", on?))),
            )
            .chain(
                self.maxrregcount
                    .map(|count| format!("--maxrregcount={count}")),
            )
            .chain(self.arch.map(|arch| format!("--gpu-architecture={arch}")))
            .chain(
                self.include_paths
                    .iter()
                    .map(|path| format!("--include-path={path}")),
            )
            .chain(self.options.iter().cloned())
            .collect()
    }
}

/// Why there is no code. `Display` and `Debug` both show the whole message, with the compiler's log.
#[derive(Clone, PartialEq, Eq)]
pub enum CompileError {
    /// The compiler did not run: there is none, or an option was refused.
    CreationError(NvrtcError),
    /// The compiler refused the source.
    CompileError {
        /// The status and the whole message.
        nvrtc: NvrtcError,
        /// The options, as NVRTC spells them.
        options: Vec<String>,
        /// What the compiler printed.
        log: CString,
    },
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::CreationError(nvrtc) | Self::CompileError { nvrtc, .. }) = self;
        fmt::Display::fmt(nvrtc, f)
    }
}

impl fmt::Debug for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for CompileError {}
