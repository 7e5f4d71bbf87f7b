//! What takes the place of PTX: CUDA source with its options, as text.

use std::borrow::Cow;
use std::path::PathBuf;
use std::{fmt, fs};

use hip_compile::cuda::Source;
use hip_safe::{Code, Device};

use super::once;
use crate::driver::DriverError;
use crate::driver::sys::CUresult;

/// A module's CUDA source and options, in the text that [`compile_ptx`](super::compile_ptx) and the
/// stand-in for cudaforge write. Real PTX and cubins are refused when they are loaded.
#[derive(Clone)]
pub struct Ptx {
    content: Content,
    /// What the check for errors gave, which serves devices of the same target.
    compiled: Option<(Device, Code)>,
}

#[derive(Clone)]
enum Content {
    Bytes(Vec<u8>),
    File(PathBuf),
}

impl Ptx {
    pub(super) fn compile(source: &Source) -> hip_safe::Result<Self> {
        let device = Device::new(0)?;
        Ok(Self {
            compiled: Some((device, once::compile(source, device)?)),
            ..Self::from_src(source.to_string())
        })
    }

    /// The text in a file, which is read when the module is loaded.
    pub fn from_file<P: Into<PathBuf>>(path: P) -> Self {
        Self {
            content: Content::File(path.into()),
            compiled: None,
        }
    }

    /// The text itself.
    pub fn from_src<S: Into<String>>(text: S) -> Self {
        Self::from_binary(text.into().into_bytes())
    }

    /// The text's bytes.
    pub fn from_binary(bytes: Vec<u8>) -> Self {
        Self {
            content: Content::Bytes(bytes),
            compiled: None,
        }
    }

    /// The text. It panics if that is in a file that cannot be read.
    pub fn to_src(&self) -> String {
        let bytes = self.read().unwrap_or_else(|error| panic!("{error}"));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The text's bytes, unless they are in a file.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Bytes(bytes) => Some(bytes),
            Content::File(_) => None,
        }
    }

    fn read(&self) -> Result<Cow<'_, [u8]>, DriverError> {
        match &self.content {
            Content::Bytes(bytes) => Ok(bytes.into()),
            Content::File(path) => fs::read(path).map(Cow::Owned).map_err(|error| {
                let message = format_args!("reading {}: {error}", path.display());
                DriverError::new(CUresult::CUDA_ERROR_FILE_NOT_FOUND, message)
            }),
        }
    }

    pub(crate) fn code_for(&self, device: Device) -> Result<Code, DriverError> {
        if let Some((first, code)) = &self.compiled
            && first.properties().target == device.properties().target
        {
            return Ok(code.clone());
        }
        let bytes = self.read()?;
        let source = str::from_utf8(&bytes).ok().and_then(Source::parse);
        let source = source.ok_or_else(|| {
            let message = format_args!(
                "cannot load {self:?}: this stand-in for cudarc runs neither PTX nor cubins. \
                 Supply the CUDA source, through cudarc::nvrtc::compile_ptx or, in a build script, \
                 through the stand-in for cudaforge"
            );
            DriverError::new(CUresult::CUDA_ERROR_INVALID_IMAGE, message)
        })?;
        Ok(once::compile(&source, device)?)
    }
}

impl<S: Into<String>> From<S> for Ptx {
    fn from(text: S) -> Self {
        Self::from_src(text)
    }
}

impl fmt::Debug for Ptx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.content {
            Content::Bytes(bytes) => write!(f, "a module of {} bytes", bytes.len()),
            Content::File(path) => write!(f, "the module in {}", path.display()),
        }
    }
}
