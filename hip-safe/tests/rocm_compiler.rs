//! The real hiprtc, which needs no GPU. Ignored where there is no ROCm.

use std::process::ExitCode;

use hip_safe::amdgpu_abi::{ArgKind, CodeObject};
use hip_safe::rtc::{Cache, Compiler};
use hip_safe::{Code, ErrorKind};
use libtest_mimic::{Arguments, Completion, Trial};

const SAXPY: &str = r#"
extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned long long n) {
    __shared__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < n) y[threadIdx.x] += a * staged[63 - threadIdx.x];
}"#;

/// A target that every supported version knows.
fn compiler(source: &str) -> Compiler {
    Compiler::new(source).target("gfx90a").cache(Cache::off())
}

fn the_reader_understands_what_it_makes() {
    let code = compiler(SAXPY)
        .target(" GFX90a:xnack- ")
        .option("-O3")
        .compile()
        .unwrap();
    let object = CodeObject::parse(code.as_bytes()).unwrap();
    assert_eq!(object.target().to_string(), "gfx90a:xnack-");
    let [kernel] = object.kernels() else {
        panic!("{:?}", object.kernels())
    };
    assert_eq!((kernel.name(), kernel.shared_bytes()), ("saxpy", 256));
    let args: Vec<_> = kernel
        .args()
        .iter()
        .map(|arg| (arg.offset(), arg.size(), arg.kind()))
        .collect();
    let (value, pointer) = (ArgKind::Value, ArgKind::Pointer);
    assert_eq!(
        args,
        [
            (0, 4, value),
            (8, 8, pointer),
            (16, 8, pointer),
            (24, 8, value)
        ]
    );

    for len in 0..code.as_bytes().len() {
        // SAFETY: nothing is loaded.
        let parsed = unsafe { Code::from_bytes(&code.as_bytes()[..len]) };
        assert!(parsed.is_err(), "{len} bytes");
    }
}

fn templates_headers_and_warnings_work() {
    let source = "#include \"n.h\"\n#warning mind the gap\ntemplate <class T> __global__ void set(T* x) { *x = N; }";
    let code = compiler(source)
        .header("n.h", "#define N 3")
        .name_expression("set<float>")
        .compile()
        .unwrap();
    assert_eq!(code.lowered_name("set<float>"), Some("_Z3setIfEvPT_"));
    assert!(code.log().contains("mind the gap"), "{}", code.log());
}

fn a_compile_error_has_the_line() {
    let error = compiler("\n__global__ void k() { oops; }")
        .name("my \"dir\"/k.hip")
        .compile()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(
        error
            .to_string()
            .contains("\nmy \"dir\"/k.hip:2:23: error: use of undeclared identifier 'oops'"),
        "{error}"
    );
}

fn no_target_ends_the_process() {
    for target in [
        "gfx9999",
        "",
        "gfx1030:xnack+",
        "gfx90a:turbo+",
        "gfx90a:",
        "sm_12",
        "gfx90a\0",
    ] {
        let error = compiler(SAXPY)
            .target(target)
            .compile()
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(target.trim_end_matches('\0')),
            "{target:?}: {error}"
        );
    }
    // Some versions list this target and exit all the same.
    match compiler(SAXPY).target("gfx11-generic").compile() {
        Ok(code) => assert!(code.targets().eq(["gfx11-generic"])),
        Err(error) => assert!(error.to_string().contains("gfx11-generic"), "{error}"),
    }
}

fn no_option_ends_the_process() {
    let error = compiler(SAXPY)
        .option("-mllvm")
        .option("-no-such-flag")
        .compile()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(error.to_string().contains("no-such-flag"), "{error}");
    compiler(SAXPY).compile().unwrap();
}

fn no_source_ends_the_process() {
    let error = compiler("#pragma clang __debug crash\n")
        .compile()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile, "{error}");
}

fn the_cache_tells_targets_apart() {
    let folder = tempfile::tempdir().unwrap();
    let is_hit = |target| {
        let code = compiler(SAXPY)
            .target(target)
            .cache(Cache::at(folder.path()))
            .compile()
            .unwrap();
        assert!(code.targets().eq([target]));
        code.is_from_cache()
    };
    assert_eq!(
        ["gfx90a:xnack-", "gfx90a:xnack+", "gfx90a:xnack-"].map(is_hit),
        [false, false, true]
    );
}

fn rocms_own_headers_are_found() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#include <hip/hip_runtime.h>\n#include <hip/library_types.h>\n__global__ void k(int* x) { *x = HIP_R_16F; }";
    let compile = || {
        compiler(source)
            .cache(Cache::at(folder.path()))
            .compile()
            .unwrap()
    };
    assert_eq!(
        [compile().is_from_cache(), compile().is_from_cache()],
        [false, true]
    );
}

fn the_usual_includes_compile() {
    for header in ["hip_runtime.h", "hip_fp16.h"] {
        let source =
            format!("#include <hip/{header}>\n__global__ void k(__half* x) {{ *x = 1.0f; }}");
        compiler(&source).compile().unwrap();
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let trial = |name: &str, test: fn(), missing: Option<&'static str>| {
        let run = move || {
            Ok(missing.map_or_else(
                || {
                    test();
                    Completion::Completed
                },
                Completion::ignored_with,
            ))
        };
        // nextest learns what is ignored from the listing.
        Trial::ignorable_test(name, run).with_ignored_flag(arguments.list && missing.is_some())
    };
    let runtime = hip_safe::hip_sys::load().ok();
    // An install that was asked for by name has to work.
    let is_named = ["ROCM_PATH", "HIP_PATH"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    let no_rocm = (runtime.is_none() && !is_named).then_some("needs a ROCm install");
    let has_headers = runtime.is_some_and(|runtime| runtime.include_dir().is_some());
    let no_headers = (!has_headers).then_some("needs ROCm's headers");

    macro_rules! trials {
        ($($test:ident: $missing:expr,)*) => { vec![$(trial(stringify!($test), $test, $missing)),*] };
    }
    let trials = trials! {
        the_reader_understands_what_it_makes: no_rocm,
        templates_headers_and_warnings_work: no_rocm,
        a_compile_error_has_the_line: no_rocm,
        no_target_ends_the_process: no_rocm,
        no_option_ends_the_process: no_rocm,
        no_source_ends_the_process: no_rocm,
        the_cache_tells_targets_apart: no_rocm,
        the_usual_includes_compile: no_rocm,
        rocms_own_headers_are_found: no_headers,
    };
    libtest_mimic::run(&arguments, trials).exit_code()
}
