//! The C++ compiler confirms every size, alignment, field offset, enum value and constant.

use std::fs;
use std::mem::offset_of;

use hip_sys::*;
use hiprtc_sys::*;

use crate::support::run_cpp;

const PRELUDE: &str = r#"
#include <cstddef>
#include <cstdio>
#include <cstring>

template <class T> long long lowest_bit(void (*set)(T&)) {
  T value{};
  set(value);
  unsigned long long bits = 0;
  std::memcpy(&bits, &value, sizeof value < 8 ? sizeof value : 8);
  return __builtin_ctzll(bits);
}
"#;

/// Where a bit field begins.
fn lowest_bit<T: Default>(set: fn(&mut T)) -> u32 {
    let mut value = T::default();
    set(&mut value);
    // SAFETY: bindgen spells out the padding of structs with bit fields, so every byte is initialised.
    let bytes =
        unsafe { std::slice::from_raw_parts((&raw const value).cast::<u8>(), size_of::<T>()) };
    bytes
        .iter()
        .take(8)
        .rev()
        .fold(0u64, |bits, &byte| bits << 8 | u64::from(byte))
        .trailing_zeros()
}

fn confirm(headers: &[&str], facts: &[(&str, i64)]) {
    let includes: String = headers
        .iter()
        .map(|header| format!("#include <hip/{header}>\n"))
        .collect();
    let values: String = facts
        .iter()
        .map(|(expression, _)| format!("(long long)({expression}),\n"))
        .collect();
    let main = format!(
        r#"int main() {{ long long all[] = {{ {values} }}; for (auto v : all) std::printf("%lld\n", v); }}"#
    );
    let dir = tempfile::tempdir().unwrap();
    let source = dir.path().join("abi.cpp");
    fs::write(&source, includes + PRELUDE + &main).unwrap();

    let output = run_cpp(&source, &[]);
    assert_eq!(output.lines().count(), facts.len());
    let wrong: Vec<_> = (facts.iter().zip(output.lines()))
        .filter(|((_, rust), cpp)| rust.to_string() != *cpp)
        .map(|((expression, rust), cpp)| format!("{expression} is {cpp} in C++ and {rust} in Rust"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    println!("C++ confirmed {} facts about {BINDINGS}", facts.len());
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
    confirm(
        &[
            "hip_runtime_api.h",
            "library_types.h",
            "amd_detail/hip_prof_str.h",
        ],
        &facts,
    );
}

#[test]
#[cfg_attr(not(hiprtc_header), ignore = "the build had no hiprtc.h")]
#[allow(clippy::unnecessary_cast)]
fn cpp_confirms_hiprtc() {
    confirm(
        &["hiprtc.h"],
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
