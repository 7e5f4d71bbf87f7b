//! The names and texts of status codes.
#![allow(non_snake_case)]

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::ptr;

use hip_fmt::Enumeration;
use hip_sys::hipError_t;
use hiprtc_sys::hiprtcResult;
use parking_lot::Mutex;

/// A C string that lives as long as the process. Each distinct text is allocated once.
fn intern(text: &str) -> *mut c_char {
    static TEXTS: Mutex<BTreeMap<String, CString>> = Mutex::new(BTreeMap::new());
    let mut texts = TEXTS.lock();
    let kept = texts.entry(text.to_owned());
    let kept = kept.or_insert_with(|| CString::new(text).unwrap_or_default());
    kept.as_ptr().cast_mut()
}

pub extern "C" fn hipGetErrorName(code: hipError_t) -> *mut c_char {
    intern(code.name().unwrap_or("hipErrorUnknown"))
}

pub(crate) extern "C" fn hiprtcGetErrorString(result: hiprtcResult) -> *mut c_char {
    result.name().map_or(ptr::null_mut(), intern)
}

/// The answer of `hipGetErrorString`: the back end's `own` text, or else the usual one.
pub fn error_string(code: hipError_t, own: Option<&str>) -> *mut c_char {
    let usual = match code {
        hipError_t::hipSuccess => Some("no error"),
        hipError_t::hipErrorInvalidValue => Some("invalid argument"),
        hipError_t::hipErrorInvalidDevice => Some("invalid device ordinal"),
        hipError_t::hipErrorInvalidHandle => Some("invalid resource handle"),
        hipError_t::hipErrorInvalidConfiguration => Some("invalid launch configuration"),
        hipError_t::hipErrorNotFound => Some("named symbol not found"),
        _ if code == hipError_t::hipErrorUnknown || code.name().is_none() => Some("unknown error"),
        _ => None,
    };
    match own.or(usual) {
        Some(text) => intern(text),
        None => intern(&words(code.name().unwrap_or_default())),
    }
}

/// `hipErrorOutOfMemory` becomes `out of memory`.
fn words(name: &str) -> String {
    let mut text = String::new();
    let mut after_lowercase = false;
    for letter in name.trim_start_matches("hipError").chars() {
        if after_lowercase && letter.is_ascii_uppercase() {
            text.push(' ');
        }
        after_lowercase = letter.is_ascii_lowercase();
        text.push(letter.to_ascii_lowercase());
    }
    text
}

/// `text` as a field of a C struct, padded with NULs.
pub fn c_chars<const N: usize>(text: &str) -> [c_char; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).map_or(0, |&byte| byte as c_char))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_words() {
        assert_eq!(words("hipErrorOutOfMemory"), "out of memory");
        assert_eq!(words("hipErrorNoBinaryForGpu"), "no binary for gpu");
    }
}
