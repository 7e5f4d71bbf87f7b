//! What the CPU device has to add to the usual texts of status codes.

use std::ffi::c_char;

use hip_backend_common::{fork, texts};
use hip_sys::hipError_t;

use crate::runtime::fault;
use crate::settings;

pub(super) unsafe extern "C" fn hipGetErrorString(code: hipError_t) -> *mut c_char {
    if code == fork::STATUS && fork::is_child() {
        return fork::REASON.as_ptr().cast_mut();
    }
    texts::error_string(code, fault::text_of(code).or_else(|| own_text(code)))
}

fn own_text(code: hipError_t) -> Option<&'static str> {
    Some(match code {
        settings::BAD_SETTING => settings::problem()?,
        hipError_t::hipErrorNoDevice => "there is no CPU device, as HIP_CPU_DEVICES is 0",
        hipError_t::hipErrorInvalidImage => "not code that this CPU device compiled",
        hipError_t::hipErrorNoBinaryForGpu => "the code is for another target than the CPU device",
        hipError_t::hipErrorNotSupported => "not supported on the CPU device",
        hipError_t::hipErrorIllegalAddress => "a kernel made an illegal memory access",
        hipError_t::hipErrorLaunchFailure => "a kernel could not start or go on",
        _ => return None,
    })
}
