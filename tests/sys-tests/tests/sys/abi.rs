//! The C++ compiler confirms every size, alignment, field offset, enum value and constant.

use std::mem::offset_of;

use hip_sys::*;
use hiprtc_sys::*;

use crate::support::hip_compiler;

include!(concat!(env!("OUT_DIR"), "/confirm.rs"));

fn confirm_with(headers: &[&str], facts: &[(&str, i64)]) {
    let dir = tempfile::tempdir().unwrap();
    confirm(hip_compiler(true), &dir.path().join("abi"), headers, facts);
}

#[test]
#[cfg_attr(not(headers), ignore = "the bindings come from a snapshot")]
#[allow(clippy::unnecessary_cast)]
fn cpp_confirms_the_runtime_api() {
    let facts = include!(concat!(env!("OUT_DIR"), "/hip_facts.rs"));
    for expected in [
        "offsetof(hipResourceDesc, res.pitch2D.width)",
        "hipStreamPerThread",
        "sizeof(hipDeviceProp_t)",
    ] {
        assert!(
            facts.iter().any(|(expression, _)| *expression == expected),
            "{expected} is not checked"
        );
    }
    confirm_with(
        &[
            "hip/hip_runtime_api.h",
            "hip/library_types.h",
            "hip/amd_detail/hip_prof_str.h",
        ],
        &facts,
    );
}

#[test]
#[cfg_attr(not(hiprtc_header), ignore = "the build had no hiprtc.h")]
#[allow(clippy::unnecessary_cast)]
fn cpp_confirms_hiprtc() {
    confirm_with(
        &["hip/hiprtc.h"],
        &include!(concat!(env!("OUT_DIR"), "/hiprtc_facts.rs")),
    );
}

#[test]
fn what_bindgen_drops_is_there() {
    assert_eq!(hipStreamPerThread.addr(), 2);
    assert_eq!(
        [
            HIP_LAUNCH_PARAM_BUFFER_POINTER,
            HIP_LAUNCH_PARAM_BUFFER_SIZE
        ]
        .map(<*mut _>::addr),
        [1, 2]
    );
    assert_eq!((hipCpuDeviceId, hipInvalidDeviceId), (-1, -2));
    assert_eq!(
        size_of::<hipDeviceProp_t>() > 1000,
        cfg!(hip_at_least = "6.0")
    );
    assert_eq!(make_hipPos(1, 2, 3).to_string(), "{1,2,3}");
    assert_eq!(
        make_hipPitchedPtr(std::ptr::null_mut(), 1, 2, 3).to_string(),
        "{nullptr,1,2,3}"
    );
    assert_eq!(
        hipCreateChannelDescHalf2().to_string(),
        "{16,16,0,0,hipChannelFormatKindFloat}"
    );
    #[cfg(hip_at_least = "5.3")]
    assert_eq!(hiprtcJITInputType::HIPRTC_JIT_INPUT_LLVM_BITCODE.0, 100);
}
