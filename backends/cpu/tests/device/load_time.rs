//! Nothing but a launch runs the user's code.

use std::process::Command;
use std::ptr::null_mut;

use amdgpu_abi::Envelope;
use hip_sys::{hipError_t, hipModuleLoadData};

use crate::child::{in_child, with};
use crate::support::{Bench, code, compile, ok};

const REFUSAL: &str = "would run without a launch";
const COMMON: &str = r#"
    __device__ int ran;
    extern "C" __device__ __attribute__((used)) void early() { ran = 1; }
    extern "C" __device__ __attribute__((used)) void (*pick())() { ran = 1; return early; }
    extern "C" __global__ void k(int* out, long) { *out = ran + 5; }
    #define EXPORT extern "C" __attribute__((visibility("default")))
    #define IN(name) __attribute__((used, section(name)))
"#;

/// Runs `body` with the default compiler, and with each of the others that is installed.
fn with_each_compiler(body: fn()) {
    with(&[], body);
    for name in ["g++", "clang++", "clang++-19"] {
        if Command::new(name).arg("--version").output().is_ok() {
            with(&[("CXX", name)], body);
        }
    }
}

#[track_caller]
fn assert_refused(source: &str, options: &[&str], cause: &str) {
    let (code, log) = compile(&format!("{COMMON}{source}"), options);
    assert!(
        code.is_err() && log.contains(cause) && log.contains(REFUSAL),
        "{source}: {log}"
    );
}

#[test]
fn constructors_and_destructors_are_refused() {
    with_each_compiler(|| {
        for source in [
            "__attribute__((constructor)) void f() { printf(\"ran\"); }",
            "__attribute__((destructor(200))) void f() { ran = 1; }",
            "__device__ long long start = clock64();",
            "IN(\".init_array\") void (*p)() = early;",
            "IN(\".fini_array.00200\") void (*p)() = early;",
            "IN(\".preinit_array\") void (*p)() = early;",
            "IN(\".ctors\") void (*p)() = early;",
            "IN(\".dtors\") void (*p)() = early;",
        ] {
            assert_refused(source, &[], "constructor or destructor");
        }
        assert_refused("extern \"C\" void _init() { ran = 1; }", &[], "_init");
        assert_refused("extern \"C\" __global__ void _fini() {}", &[], "_fini");
    });
}

#[test]
fn resolvers_are_refused() {
    with_each_compiler(|| {
        for source in [
            "void f() __attribute__((ifunc(\"pick\"))); void (*p)() = f;",
            "void f() __attribute__((ifunc(\"pick\"))); __global__ void g() { f(); }",
            "EXPORT void f() __attribute__((ifunc(\"pick\")));",
        ] {
            assert_refused(source, &[], "ifunc resolver");
        }
    });
}

#[test]
fn the_c_runtimes_hooks_are_refused() {
    with_each_compiler(|| {
        for name in [
            "__gmon_start__",
            "__cxa_finalize",
            "_ITM_deregisterTMCloneTable",
        ] {
            assert_refused(&format!("EXPORT void {name}() {{ ran = 1; }}"), &[], name);
        }
    });
}

#[test]
fn the_source_cannot_write_the_loaders_tables() {
    with_each_compiler(|| {
        for name in [".dynamic", ".dynsym", ".gnu.hash"] {
            let source = format!("IN(\"{name}\") long entry[6] = {{12, 4096}};");
            assert_refused(&source, &[], name);
        }
    });
}

#[test]
fn link_time_optimisation_hides_no_constructor() {
    with_each_compiler(|| {
        let source =
            format!("{COMMON} __attribute__((destructor)) void f() {{ printf(\"ran\"); }}");
        assert!(compile(&source, &["-flto"]).0.is_err());
    });
}

#[test]
fn another_library_is_refused() {
    with(&[("CXXFLAGS", "-Wl,--no-as-needed -lstdc++")], || {
        assert_refused("", &[], "libstdc++");
    });
}

#[test]
fn harmless_look_alikes_run() {
    with_each_compiler(|| {
        let source = r#"
            IN("tables") void (*table[])() = {early};
            EXPORT __global__ void init(float* x) { extern __shared__ float __s[]; *x = sinf(*__s); }
            namespace own { __device__ void _init() {} }
            struct Constant { int value; constexpr Constant() : value(3) {} };
            __device__ Constant constant;
        "#;
        let bench = Bench::new(&code(&format!("{COMMON}{source}")), 4);
        ok(bench.run("k", 1, 0));
        assert_eq!(bench.words(), [5]);
    });
}

#[test]
fn saved_code_is_checked_before_it_is_opened() {
    let output = in_child(&[], || {
        let code = code(COMMON);
        let envelope = Envelope::parse(&code).unwrap();
        // DT_SYMBOLIC becomes a DT_INIT that would crash.
        let (mut payload, symbolic) = (envelope.payload().to_vec(), 16_u128.to_le_bytes());
        let library = payload.windows(4).position(|it| it == b"\x7fELF").unwrap();
        let (table, bytes) = {
            use object::{Object, ObjectSection};
            let file = object::File::parse(&payload[library..]).unwrap();
            let section = file.section_by_name(".dynamic").unwrap();
            section.file_range().unwrap()
        };
        let entries = payload[library + table as usize..][..bytes as usize].as_chunks_mut();
        let entry = entries.0.iter_mut().find(|entry| **entry == symbolic);
        *entry.unwrap() = 12_u128.to_le_bytes();
        let image = Envelope::write(envelope.target(), envelope.kernels(), &payload);
        // SAFETY: the image is whole, and the result has a place.
        let status = unsafe { hipModuleLoadData(&mut null_mut(), image.as_ptr().cast()) };
        assert_eq!(status, hipError_t::hipErrorInvalidImage);
    });
    if let Some(output) = output {
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && errors.contains(REFUSAL),
            "{errors}"
        );
    }
}
