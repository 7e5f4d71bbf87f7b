//! Missing and incomplete libraries give errors that name the cause.
//!
//! A library is loaded once for a process, so each test runs this program again, in an
//! environment of its own, and reads what it prints.

use std::error::Error;
use std::ffi::CStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

pub const CHILD: &str = "--report";

pub fn report() {
    let (mut count, mut memory) = (-1, std::ptr::null_mut());
    // SAFETY: the outputs are locals, and the error's text is a static C string.
    unsafe {
        let status = hip_sys::hipGetDeviceCount(&mut count);
        let reason = CStr::from_ptr(hip_sys::hipGetErrorString(status));
        println!("{count} devices: {status}: {}", reason.to_string_lossy());
        println!("hipMalloc: {}", hip_sys::hipMalloc(&mut memory, 1));
    }
    println!("{}", crate::compile("", &[], &[]).log);
}

/// Runs the report with a library that has only `cuInit` as the driver, and `nvrtc` beside it.
fn report_with(nvrtc: &str) -> Result<String, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let inside = |name| Path::join(folder.path(), name);
    fs::write(
        inside("stub.c"),
        "int cuInit(unsigned flags) { return flags; }",
    )?;
    let built = Command::new("cc")
        .args(["-shared", "-fPIC", "stub.c", "-o", "libcuda.so.1"])
        .current_dir(&folder)
        .status()?;
    assert!(built.success());
    // Not `current_exe`, which is the dynamic loader if the test was started through one.
    let output = Command::new(env::args_os().next().ok_or("no program name")?)
        .arg(CHILD)
        .env_remove("HIP_BACKEND")
        .env("LD_LIBRARY_PATH", folder.path())
        .env("HIP_CUDA_NVRTC", inside(nvrtc))
        .output()?;
    assert!(output.status.success(), "{output:?}");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn a_driver_without_a_function_is_named() {
    let report = report_with("libcuda.so.1").unwrap();
    for expected in [
        "0 devices: hipErrorInsufficientDriver: the CUDA driver lacks cuDriverGetVersion",
        "hipMalloc: hipErrorInsufficientDriver",
        "libcuda.so.1 lacks nvrtcVersion",
    ] {
        assert!(report.contains(expected), "{report}");
    }
}

pub fn a_wrong_nvrtc_path_is_named() {
    let report = report_with("absent.so").unwrap();
    assert!(
        report.contains("HIP_CUDA_NVRTC does not name a usable NVRTC"),
        "{report}"
    );
    assert!(report.contains("absent.so"), "{report}");
}
