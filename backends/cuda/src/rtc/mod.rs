//! hiprtc on NVRTC. Code is an envelope around a cubin; "bitcode" is one around a relocatable cubin.

mod byte_order_mark;
mod compile;
#[cfg(hip_at_least = "5.3")]
mod link;
mod nvrtc;
mod options;
mod prelude;
mod program;
mod ptx;

use std::ffi::{CStr, CString, c_char};
use std::slice;

use hip_sys::backend::Symbol;
use hiprtc_sys::hiprtcResult;

pub(crate) static SYMBOLS: &[Symbol] = hiprtc_sys::symbols![
    program::hiprtcAddNameExpression,
    program::hiprtcCompileProgram,
    program::hiprtcCreateProgram,
    program::hiprtcDestroyProgram,
    program::hiprtcGetCode,
    program::hiprtcGetCodeSize,
    program::hiprtcGetErrorString,
    program::hiprtcGetLoweredName,
    program::hiprtcGetProgramLog,
    program::hiprtcGetProgramLogSize,
    program::hiprtcVersion,
    #[cfg(hip_at_least = "5.3")]
    program::hiprtcGetBitcode,
    #[cfg(hip_at_least = "5.3")]
    program::hiprtcGetBitcodeSize,
    #[cfg(hip_at_least = "5.3")]
    link::hiprtcLinkAddData,
    #[cfg(hip_at_least = "5.3")]
    link::hiprtcLinkComplete,
    #[cfg(hip_at_least = "5.3")]
    link::hiprtcLinkCreate,
    #[cfg(hip_at_least = "5.3")]
    link::hiprtcLinkDestroy,
];

/// Changes whenever the same source and options could give other code.
pub(crate) fn identity() -> String {
    let compiler = nvrtc::Nvrtc::get().map_or("no NVRTC", |nvrtc| &nvrtc.identity);
    let version = env!("CARGO_PKG_VERSION");
    format!(
        "{compiler}; hip-backend-cuda {version}; prelude {:08x}",
        prelude::checksum()
    )
}

type Outcome<T = ()> = Result<T, hiprtcResult>;

const INVALID_INPUT: hiprtcResult = hiprtcResult::HIPRTC_ERROR_INVALID_INPUT;

/// Runs the body of an entry point.
fn run(body: impl FnOnce() -> Outcome) -> hiprtcResult {
    body().err().unwrap_or(hiprtcResult::HIPRTC_SUCCESS)
}

/// # Safety
/// `output` is null or valid for a write.
unsafe fn store<T>(output: *mut T, value: T) -> Outcome {
    // SAFETY: the contracts are the same.
    unsafe { crate::status::store(output, value) }.map_err(|_| INVALID_INPUT)
}

/// # Safety
/// `text` is null or a C string.
unsafe fn string(text: *const c_char) -> Outcome<CString> {
    if text.is_null() {
        return Err(INVALID_INPUT);
    }
    // SAFETY: not null, so a C string.
    Ok(unsafe { CStr::from_ptr(text) }.to_owned())
}

/// # Safety
/// `start` is null or points to `count` values that stay unchanged for `'a`.
unsafe fn array<'a, T>(start: *const T, count: impl TryInto<usize>) -> Outcome<&'a [T]> {
    match count.try_into() {
        Ok(0) => Ok(&[]),
        // SAFETY: not null, so valid by the caller's promise.
        Ok(count) if !start.is_null() => Ok(unsafe { slice::from_raw_parts(start, count) }),
        _ => Err(INVALID_INPUT),
    }
}

/// For text that came from C strings or from this crate, and so holds no NUL.
fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}
