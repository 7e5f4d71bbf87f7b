//! The crate's one error type, and the check that turns a HIP status into it.

use std::ffi::CStr;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use hip_sys::hipError_t;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// ROCm or the chosen back end is missing or broken.
    Unavailable,
    /// There is no device with that number.
    NoDevice,
    /// The memory could not be allocated. The device stays usable.
    OutOfMemory,
    /// An argument was refused before it reached the runtime.
    InvalidInput,
    /// The call is not allowed now, such as during a capture or inside a host callback.
    InvalidState,
    /// This install or device lacks the feature.
    NotSupported,
    /// The module has no kernel or variable of that name.
    NotFound,
    /// The code was compiled for other targets than the device's.
    WrongTarget,
    /// Compiling or linking failed; see [`Error::log`].
    Compile,
    /// A host callback panicked.
    CallbackPanicked,
    /// A file could not be read.
    Io,
    /// Any other failure that the runtime reported; see [`Error::code`].
    Runtime,
    /// A compiler was stopped at its [deadline](crate::rtc::Compiler::deadline).
    TimedOut,
}

/// A failure, with the HIP call and status code behind it where there is one.
///
/// The message is complete by itself. Where another error caused this one, such as a
/// [`LoadError`](hip_sys::LoadError) or an [`io::Error`](std::io::Error), `source` gives it:
///
/// ```
/// use std::error::Error as _;
/// use std::io;
///
/// let error = hip_safe::rtc::Compiler::from_file("missing.hip").unwrap_err();
/// let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
/// assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound));
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

/// Keeps [`Error`] cloneable and unwind-safe, whatever its cause is.
struct Source(AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    call: Option<&'static str>,
    code: Option<hipError_t>,
    log: Option<String>,
    source: Option<Arc<Source>>,
    is_device_fault: bool,
}

impl Error {
    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the HIP function that failed.
    pub fn call(&self) -> Option<&'static str> {
        self.0.call
    }

    /// The status that the HIP function returned.
    pub fn code(&self) -> Option<hipError_t> {
        self.0.code
    }

    /// Everything the compiler or linker printed. `Display` shows it too.
    pub fn log(&self) -> Option<&str> {
        self.0.log.as_deref()
    }

    /// Whether a kernel has faulted, in this call or at any time before it.
    ///
    /// A GPU cannot go on after that: its memory is lost, and later calls fail until the process
    /// ends. On HIP 7 that holds for every GPU of the process. Before HIP 7, and on it where core
    /// dumps are on, AMD's runtime aborts the process instead, and no error is returned. The CPU
    /// device loses only the stream.
    pub fn is_device_fault(&self) -> bool {
        self.0.is_device_fault
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            call: None,
            code: None,
            log: None,
            source: None,
            is_device_fault: false,
        }))
    }

    pub(crate) fn invalid_input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn unavailable(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unavailable, cause)
    }

    pub(crate) fn invalid_state(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidState, message)
    }

    /// An error with the message of `cause`, which becomes its source.
    pub(crate) fn caused_by(
        kind: ErrorKind,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        let mut error = Self::new(kind, &cause);
        error.0.source = Some(Arc::new(Source(AssertUnwindSafe(Box::new(cause)))));
        error
    }

    pub(crate) fn not_loaded(cause: hip_sys::LoadError) -> Self {
        let remedy = format!("\n{}", cause.remedy());
        Self::caused_by(ErrorKind::Unavailable, cause).followed_by(&remedy)
    }

    /// Marks the failure of a call that has no other way to fail.
    #[cold]
    pub(crate) fn into_device_fault(mut self) -> Self {
        if std::mem::replace(&mut self.0.is_device_fault, true) {
            return self;
        }
        self.during("the device has faulted, in this call or in earlier work")
    }

    pub(crate) fn with_log(mut self, log: &str) -> Self {
        self.0.log = Some(log.trim_end().to_owned());
        self
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        self.0.message = format!("{action}: {}", self.0.message);
        self
    }

    pub(crate) fn followed_by(mut self, advice: &str) -> Self {
        self.0.message += advice;
        self
    }

    #[cold]
    pub(crate) fn from_status(call: &'static str, code: hipError_t) -> Self {
        // SAFETY: the function takes any code, and returns null or a string that outlives this use.
        let cause = unsafe {
            let text = hip_sys::hipGetErrorString(code);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        };
        clear_last_error();

        let kind = match code {
            hipError_t::hipErrorOutOfMemory => ErrorKind::OutOfMemory,
            hipError_t::hipErrorNotSupported => ErrorKind::NotSupported,
            hipError_t::hipErrorNotFound => ErrorKind::NotFound,
            hipError_t::hipErrorNoBinaryForGpu => ErrorKind::WrongTarget,
            hipError_t::hipErrorNoDevice | hipError_t::hipErrorInvalidDevice => ErrorKind::NoDevice,
            _ => ErrorKind::Runtime,
        };
        let mut message = format!("{call} failed with {code}");
        if kind == ErrorKind::NotSupported {
            message += ": not supported by this runtime or device";
        } else if let Some(cause) = cause.filter(|cause| *cause != code.to_string()) {
            message += &format!(": {cause}");
        }
        let mut error = Self::new(kind, message);
        (error.0.call, error.0.code) = (Some(call), Some(code));
        match code {
            hipError_t::hipErrorIllegalAddress
            | hipError_t::hipErrorLaunchFailure
            | hipError_t::hipErrorLaunchTimeOut
            | hipError_t::hipErrorAssert
            | hipError_t::hipErrorECCNotCorrectable => error.into_device_fault(),
            _ => error,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        match self.log() {
            Some(log) if !log.is_empty() => write!(f, "\n{log}"),
            _ => Ok(()),
        }
    }
}

// `unwrap` and a failing `main` print this, so a compiler's log must stay readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&**self.0.source.as_ref()?.0)
    }
}

/// Calls a function of `hip_sys` and names it in the error. Needs an `unsafe` block.
macro_rules! hip {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match hip_sys::$function($($argument),*) {
            hip_sys::hipError_t::hipSuccess => Ok(()),
            code => Err($crate::Error::from_status(stringify!($function), code)),
        }
    };
}
pub(crate) use hip;

/// Makes a generic struct with an `error` field show as that error, and convert to it.
macro_rules! error_with_payload {
    ($name:ident) => {
        impl<T> From<$name<T>> for $crate::Error {
            fn from(failure: $name<T>) -> Self {
                failure.error
            }
        }

        impl<T> std::fmt::Display for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.error, f)
            }
        }

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.error, f)
            }
        }

        impl<T> std::error::Error for $name<T> {}
    };
}
pub(crate) use error_with_payload;

/// Reads the answer of a query call, for which "not ready" is no failure.
pub(crate) fn is_ready(call: &'static str, status: hipError_t) -> Result<bool> {
    match status {
        hipError_t::hipSuccess => Ok(true),
        hipError_t::hipErrorNotReady => {
            clear_last_error();
            Ok(false)
        }
        code => Err(Error::from_status(call, code)),
    }
}

/// From HIP 7 the last error stays until read, and would surface in another library's check.
fn clear_last_error() {
    // SAFETY: the function takes no arguments.
    let _ = unsafe { hip_sys::hipGetLastError() };
}

/// Copies `text` for C, which cannot carry a NUL inside a string.
pub(crate) fn c_string(what: &str, text: &str) -> Result<std::ffi::CString> {
    std::ffi::CString::new(text).map_err(|error| {
        Error::invalid_input(format!(
            "{what} has a NUL byte at offset {}",
            error.nul_position()
        ))
    })
}
