//! The crate's error.

use std::fmt;
use std::sync::Arc;

use hip_safe::hip_sys::LoadError;
use hip_safe::{Device, DeviceSlice};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The library is missing, broken or not built for this GPU, or the back end has nothing in its place.
    Unavailable,
    /// An argument was refused before it reached the library.
    InvalidInput,
    /// The call is not allowed now: during a capture, or on a communicator that has failed.
    InvalidState,
    /// The library returned a failure. Its status is the error's `source`.
    Library,
    /// hip-safe refused the work, or the device failed. Its error is the `source`.
    Device,
    /// The ranks of a communicator made different calls.
    Disagreement,
    /// Another rank did not answer by the deadline.
    TimedOut,
}

/// A failure. The message is complete by itself.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            source: None,
        }))
    }

    pub(crate) fn invalid_input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn not_in_capture(action: &str) -> Self {
        let message = format_args!("{action} is not possible while the stream captures a graph");
        Self::new(ErrorKind::InvalidState, message)
    }

    pub(crate) fn library(
        call: &str,
        status: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(
            ErrorKind::Library,
            format_args!("{call} failed with {status}"),
        )
        .caused_by(status)
    }

    fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(cause));
        self
    }

    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        self.0.message = format!("{action}: {}", self.0.message);
        self
    }

    pub(crate) fn followed_by(mut self, text: impl fmt::Display) -> Self {
        self.0.message += &text.to_string();
        self
    }
}

impl From<hip_safe::Error> for Error {
    fn from(error: hip_safe::Error) -> Self {
        Self::new(ErrorKind::Device, &error).caused_by(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// The message, since that is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

/// Calls a library's function, and turns its status into a result that names it.
macro_rules! checked {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $function($($argument),*)
            .result()
            .map_err(|status| $crate::Error::library(stringify!($function), status))
    };
}
pub(crate) use checked;

/// Loads a library through its crate's `provider`. Its initialisers call the runtime.
pub(crate) fn require_library(
    name: &str,
    device: Device,
    provider: fn() -> Result<String, LoadError>,
) -> Result<()> {
    device.load_library(provider)?.map(drop).map_err(|cause| {
        let message = format!("{name} is not available: {cause}");
        Error::new(ErrorKind::Unavailable, message).caused_by(cause)
    })
}

/// Checks that the operand `name` is on the stream's device, and starts at a multiple of `alignment`.
#[inline]
pub(crate) fn check_place<T>(
    name: &str,
    memory: &DeviceSlice<T>,
    stream: &hip_safe::Stream,
    alignment: usize,
) -> Result<()> {
    let (here, there) = (stream.device(), memory.stream().device());
    if here != there {
        return Err(Error::invalid_input(format_args!(
            "{name} is on {there}, but the stream is on {here}"
        )));
    }
    // A GPU loads a complex number whole, so it asks for more than Rust's type does.
    if !memory.is_empty() && !memory.as_ptr().addr().is_multiple_of(alignment) {
        return Err(Error::invalid_input(format_args!(
            "{name} starts at {:?}, and the library needs a multiple of {alignment}",
            memory.as_ptr()
        )));
    }
    Ok(())
}
