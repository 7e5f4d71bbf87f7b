//! The runtime that the build found. None of this needs a GPU.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::process::Command;
use std::{fs, ptr};

use hip_sys::*;
use hiprtc_sys::*;

use crate::support::{assert_mentions, hip_compiler, run};

#[test]
#[cfg_attr(not(runtime), ignore = "the build found no HIP runtime")]
fn the_runtime_answers() {
    let runtime = hip_sys::load().unwrap();
    assert_eq!(runtime.version().major, BINDINGS.version.major);
    let (mut version, mut count) = (0, 0);
    // SAFETY: each pointer leads to an int, and the name is a static C string.
    unsafe {
        hipRuntimeGetVersion(&mut version).result().unwrap();
        let status = hipGetDeviceCount(&mut count);
        assert_eq!(
            status.result().map(|()| count as usize),
            runtime.device_count()
        );
        assert!(
            matches!(
                status,
                hipError_t::hipSuccess | hipError_t::hipErrorNoDevice
            ),
            "{status}"
        );
        assert_eq!(
            CStr::from_ptr(hipGetErrorName(hipError_t(2))),
            c"hipErrorOutOfMemory"
        );
    }
    assert_eq!(Version::from_raw(version as u32), runtime.version());
    assert!(hip_sys::is_available("hipGetDeviceProperties"));
}

#[test]
#[cfg_attr(not(runtime), ignore = "the build found no HIP runtime")]
fn hiprtc_compiles_a_kernel() {
    let library = hiprtc_sys::load().unwrap();
    assert!(library.files().iter().all(|file| file.is_file()));
    assert!(
        library
            .processors()
            .unwrap()
            .iter()
            .any(|name| name == "gfx90a")
    );

    let source = c"extern \"C\" __global__ void one(int* x) { *x = 1; }";
    let (mut program, mut size) = (ptr::null_mut(), 0);
    let mut options = [c"--gpu-architecture=gfx90a".as_ptr()];
    // SAFETY: the strings are C strings, the counts are right, and the buffer has the size reported.
    let code = unsafe {
        let no_headers = ptr::null_mut();
        hiprtcCreateProgram(
            &mut program,
            source.as_ptr(),
            c"one.hip".as_ptr(),
            0,
            no_headers,
            no_headers,
        )
        .result()
        .unwrap();
        hiprtcCompileProgram(program, 1, options.as_mut_ptr())
            .result()
            .unwrap();
        hiprtcGetCodeSize(program, &mut size).result().unwrap();
        let mut code = vec![0u8; size];
        hiprtcGetCode(program, code.as_mut_ptr().cast())
            .result()
            .unwrap();
        hiprtcDestroyProgram(&mut program).result().unwrap();
        code
    };
    assert!(code.starts_with(b"\x7fELF"));
}

/// The preprocessor and the library say what must be there, so the generator has no say in it.
#[test]
#[cfg_attr(
    not(all(runtime, hiprtc_header)),
    ignore = "the build lacked headers or a runtime"
)]
fn every_declared_and_exported_function_resolves() {
    let dir = tempfile::tempdir().unwrap();
    let source = dir.path().join("headers.c");
    fs::write(
        &source,
        "#include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>\n",
    )
    .unwrap();
    let preprocessed = run(hip_compiler(false).args(["-E", "-P"]).arg(source)).0;
    // Their headers are C++, or are not included by the main one.
    let others = [
        "hipExtModuleLaunchKernel",
        "hipHccModuleLaunchKernel",
        "hipGLGetDevices",
        "hipGraphicsGLRegisterBuffer",
        "hipGraphicsGLRegisterImage",
    ];
    let words: BTreeSet<_> = preprocessed
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .chain(others)
        .collect();

    let libraries = [
        hip_sys::load().unwrap().path(),
        hiprtc_sys::load().unwrap().path(),
    ];
    let symbols = run(Command::new("nm")
        .args(["--dynamic", "--defined-only"])
        .args(libraries))
    .0;
    let exported = symbols
        .lines()
        .filter_map(|line| line.split_once(" T ")?.1.split('@').next());
    let required: BTreeSet<_> = exported
        .filter(|name| name.contains("hip") && words.contains(name))
        .collect();

    let resolves = |name: &str| hip_sys::is_available(name) || hiprtc_sys::is_available(name);
    let missing: Vec<_> = required.iter().filter(|name| !resolves(name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
    assert!(
        required.len() > 300,
        "only {} functions were found",
        required.len()
    );
    println!("{} functions resolve", required.len());
}

#[test]
#[cfg_attr(
    not(all(runtime, feature = "link")),
    ignore = "it needs the `link` feature and a runtime"
)]
fn a_linked_program_needs_the_runtime_and_uses_that_copy() {
    let probe = env!("CARGO_BIN_EXE_probe");
    assert_mentions(
        &run(Command::new("readelf").args(["--dynamic", probe])).0,
        &["[libamdhip64.so."],
    );
    assert!(hip_sys::load().unwrap().was_already_loaded());
    let output = run(Command::new(probe).args(["load", "hiprtc-version", "runtimes"])).0;
    assert_mentions(&output, &["adopted", "HIPRTC_SUCCESS 9\n1\n"]);
    assert_eq!(
        run(Command::new(probe).args(["install", "count"])).0,
        "installed\nhipSuccess 42\n"
    );
}
