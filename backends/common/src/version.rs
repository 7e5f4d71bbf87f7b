//! A back end speaks the version of the bindings that it was built with.
#![allow(non_snake_case)]

use std::ffi::c_int;

use hip_sys::hipError_t;

use crate::arguments::store;
use crate::call::call;

/// # Safety
/// `version` is null or a place for the result.
pub unsafe extern "C" fn hipRuntimeGetVersion(version: *mut c_int) -> hipError_t {
    let number = hip_sys::HIP_VERSION_MAJOR * 10_000_000 + hip_sys::HIP_VERSION_MINOR * 100_000;
    // SAFETY: as the caller promises.
    call(|| unsafe { store(version, || Ok(number as c_int)) })
}

// AMD's runtime also gives one number for both.
pub use hipRuntimeGetVersion as hipDriverGetVersion;
