//! A C++ compiler compares our declarations with NVIDIA's headers.
//!
//! ```sh
//! export CUDA_HEADERS=$(scripts/fetch-rocm cuda-headers)
//! export CUDA_LIBRARY_HEADERS=$(scripts/fetch-rocm cuda-library-headers)
//! cargo test -p hip-backend-cuda --all-features --lib -- --ignored
//! ```

use std::ffi::c_int;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use hip_sys::hipError_t;

use super::codes::from_cuda;
use super::cuda::{self, CUDA_MEMCPY2D, CUdevice_attribute, CUresult};
use super::nvrtc;
use super::spelling::{Claims, PRELUDE, Spell, function};

/// The folder of some headers (within `CUDA_HEADERS`, unless it is absolute), a flag to read them
/// with, and their names.
type Headers<'a> = (&'a str, &'static str, &'static [&'static str]);

const OLDEST: Headers = (
    "12.0",
    "-U__CUDA_API_VERSION_INTERNAL",
    &["cuda.h", "nvrtc.h"],
);
/// As the driver itself sees it, with every version of a function under its symbol's name.
const NEWEST: Headers = (
    "13",
    "-D__CUDA_API_VERSION_INTERNAL",
    &["cuda.h", "nvrtc.h"],
);

/// Fails with the compiler's messages unless all the conditions hold.
fn judge((version, flag, names): Headers, conditions: &[String]) -> Result<(), String> {
    let root = env::var_os("CUDA_HEADERS").expect("CUDA_HEADERS is not set");
    let includes = names.iter().map(|name| format!("#include <{name}>\n"));
    let mut source = includes.collect::<String>() + PRELUDE;
    for condition in conditions {
        source += &format!("static_assert({condition}, {condition:?});\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("claims.cpp");
    fs::write(&file, source).unwrap();
    let output = Command::new("c++")
        .args(["-std=c++17", "-fsyntax-only", flag, "-I"])
        .args([Path::new(&root).join(version), file])
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    output.status.success().then_some(()).ok_or(messages)
}

/// That a program which calls the function by its plain name is linked to `symbol`.
fn is_what_the_name_means(symbol: &str) -> String {
    let name = symbol.rsplit_once("_v").map_or(symbol, |(name, _)| name);
    format!("SYMBOL({name}) == \"{symbol}\"")
}

/// The numbers that pass between HIP and CUDA as they are.
fn shared_numbers() -> Vec<String> {
    use hip_sys::*;
    let mut claims = Claims::default();
    for (name, value) in [
        ("CU_STREAM_NON_BLOCKING", hipStreamNonBlocking),
        ("CU_EVENT_BLOCKING_SYNC", hipEventBlockingSync),
        ("CU_EVENT_DISABLE_TIMING", hipEventDisableTiming),
        ("CU_EVENT_INTERPROCESS", hipEventInterprocess),
        ("CU_MEM_ATTACH_GLOBAL", hipMemAttachGlobal),
        ("CU_MEM_ATTACH_HOST", hipMemAttachHost),
    ] {
        claims.value(name, value);
    }
    for (name, status) in [
        ("NONE", hipStreamCaptureStatus::hipStreamCaptureStatusNone),
        (
            "ACTIVE",
            hipStreamCaptureStatus::hipStreamCaptureStatusActive,
        ),
        (
            "INVALIDATED",
            hipStreamCaptureStatus::hipStreamCaptureStatusInvalidated,
        ),
    ] {
        claims.value(&format!("CU_STREAM_CAPTURE_STATUS_{name}"), status.0);
    }
    claims.conditions
}

/// That each of these errors is among the codes that become HIP's error of that meaning.
fn translated_errors() -> Vec<String> {
    macro_rules! pairs {
        ($($cuda:ident => $hip:ident,)*) => { [$((stringify!($cuda), hipError_t::$hip)),*] };
    }
    let pairs = pairs![
        OUT_OF_MEMORY => hipErrorOutOfMemory,
        NO_BINARY_FOR_GPU => hipErrorNoBinaryForGpu,
        MISALIGNED_ADDRESS => hipErrorIllegalAddress,
        SYSTEM_DRIVER_MISMATCH => hipErrorInsufficientDriver,
        NOT_READY => hipErrorNotReady,
        HOST_MEMORY_ALREADY_REGISTERED => hipErrorHostMemoryAlreadyRegistered,
        HOST_MEMORY_NOT_REGISTERED => hipErrorHostMemoryNotRegistered,
        COOPERATIVE_LAUNCH_TOO_LARGE => hipErrorCooperativeLaunchTooLarge,
        STREAM_CAPTURE_INVALIDATED => hipErrorStreamCaptureInvalidated,
        STREAM_CAPTURE_UNJOINED => hipErrorStreamCaptureUnjoined,
        STREAM_CAPTURE_IMPLICIT => hipErrorStreamCaptureImplicit,
    ];
    let condition = |(name, hip)| {
        let codes = (1..1000).filter(|&code| from_cuda(code) == hip);
        let cases = codes.map(|code| format!("CUDA_ERROR_{name} == {code}"));
        cases.collect::<Vec<_>>().join(" || ")
    };
    pairs.map(condition).into()
}

#[test]
#[ignore = "needs NVIDIA's headers in CUDA_HEADERS"]
fn declarations_match_the_headers() {
    let (mut oldest, mut newest) = (Vec::new(), Vec::new());
    for claims in [cuda::claims(), nvrtc::claims()] {
        for symbol in claims.symbols {
            oldest.push(is_what_the_name_means(symbol));
            // Or else the signature that is compared would be that of a later version.
            newest.push(format!("SYMBOL({symbol}) == \"{symbol}\""));
        }
        oldest.extend_from_slice(&claims.conditions);
        newest.extend(claims.conditions);
    }
    for (headers, own) in [(OLDEST, oldest), (NEWEST, newest)] {
        let conditions = [own, shared_numbers(), translated_errors()].concat();
        if let Err(messages) = judge(headers, &conditions) {
            panic!("CUDA {} disagrees:\n{messages}", headers.0);
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's headers in CUDA_HEADERS"]
fn wrong_declarations_are_refused() {
    let mut wrong = Claims::default();
    wrong.function("cuInit", &function::<CUresult>(&[c_int::spell()]));
    wrong.function("cuStreamQuery", &function::<CUresult>(&[]));
    wrong.same_type::<cuda::CUevent>("CUstream");
    wrong.constant::<CUdevice_attribute>("CU_MEMORYTYPE_HOST", 2);
    wrong.field::<CUDA_MEMCPY2D, u32>("srcY", 4);
    wrong.conditions.push(is_what_the_name_means("cuMemFree"));
    let messages = judge(OLDEST, &wrong.conditions).unwrap_err();
    for condition in &wrong.conditions {
        let refused =
            |line: &str| line.contains("static assertion failed") && line.contains(condition);
        assert!(messages.lines().any(refused), "{condition}:\n{messages}");
    }
}

#[test]
#[cfg(all(feature = "fft", feature = "linear", feature = "rand"))]
#[ignore = "needs NVIDIA's headers in CUDA_LIBRARY_HEADERS"]
fn the_libraries_declarations_match_the_headers() {
    use hipfft_sys::{hipfftResult, hipfftType};

    let mut shared = Claims::default();
    for (name, value) in [
        ("R2C", hipfftType::HIPFFT_R2C.0),
        ("C2R", hipfftType::HIPFFT_C2R.0),
        ("C2C", hipfftType::HIPFFT_C2C.0),
        ("D2Z", hipfftType::HIPFFT_D2Z.0),
        ("Z2D", hipfftType::HIPFFT_Z2D.0),
        ("Z2Z", hipfftType::HIPFFT_Z2Z.0),
        ("ALLOC_FAILED", hipfftResult::HIPFFT_ALLOC_FAILED.0),
        ("INVALID_SIZE", hipfftResult::HIPFFT_INVALID_SIZE.0),
        ("NOT_SUPPORTED", hipfftResult::HIPFFT_NOT_SUPPORTED.0),
        ("INVERSE", hipfft_sys::HIPFFT_BACKWARD),
    ] {
        shared.value(&format!("CUFFT_{name}"), value);
    }
    shared.value("CUFFT_FORWARD", hipfft_sys::HIPFFT_FORWARD);
    for (name, kind) in super::cublas_lt::SHARED_TYPES {
        shared.value(name, kind.0);
    }
    for (name, epilogue) in super::cublas_lt::SHARED_EPILOGUES {
        shared.value(name, epilogue.0);
    }
    let all = [
        super::cublas::claims(),
        super::cublas_lt::claims(),
        super::cufft::claims(),
        super::curand::claims(),
        shared,
    ];
    let folder = env::var("CUDA_LIBRARY_HEADERS").expect("CUDA_LIBRARY_HEADERS is not set");
    let names = &["cublas_v2.h", "cublasLt.h", "cufft.h", "curand.h"];
    let headers: Headers = (folder.as_str(), "-w", names);
    if let Err(messages) = judge(headers, &all.map(|claims| claims.conditions).concat()) {
        panic!("cuBLAS, cuFFT or cuRAND disagrees:\n{messages}");
    }
}
