//! hiprtc on the real NVRTC. No GPU is needed.

mod broken_install;
mod compile;
#[path = "../../../ordinary/mod.rs"]
mod ordinary;

use std::process::ExitCode;

use amdgpu_abi::ArgKind::{self, Pointer, Unknown, Value};
use amdgpu_abi::{Envelope, Kernel};
use broken_install::{a_driver_without_a_function_is_named, a_wrong_nvrtc_path_is_named};
use compile::{Compiled, Nvrtc, compile};
use hip_compile::{Cache, Dialect, Request};
use hiprtc_sys::hiprtcResult;
use hiptensor_test_util::harness;

fn main() -> ExitCode {
    hip_sys::backend::install(hip_backend_cuda::backend()).unwrap();
    if std::env::args().any(|argument| argument == broken_install::CHILD) {
        broken_install::report();
        return ExitCode::SUCCESS;
    }
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the outputs are locals.
    let found = unsafe { hiprtc_sys::hiprtcVersion(&mut major, &mut minor) }
        .result()
        .is_ok();
    let absent = !found && std::env::var_os("HIP_CUDA_NVRTC").is_none();
    let no_nvrtc = absent.then_some("needs NVRTC");
    harness::run(harness::tests_without_device! {
        a_driver_without_a_function_is_named,
        a_wrong_nvrtc_path_is_named,
        hip_spelling_compiles_without_warnings: no_nvrtc,
        arguments_have_their_places_and_kinds: no_nvrtc,
        name_expressions_give_names_and_kinds: no_nvrtc,
        kinds_that_cannot_be_asked_for_are_unknown: no_nvrtc,
        macros_and_headers_reach_the_source_but_not_the_prelude: no_nvrtc,
        the_standard_headers_compile_beside_a_macro_that_they_use: no_nvrtc,
        ordinary_kernels_compile: no_nvrtc,
        every_type_of_parameter_is_recorded: no_nvrtc,
        cuda_source_gets_the_toolkits_headers: no_nvrtc,
        byte_order_marks_are_skipped: no_nvrtc,
        errors_name_their_file_and_line: no_nvrtc,
        warnings_reach_the_log: no_nvrtc,
        bad_targets_and_options_are_named: no_nvrtc,
    })
}

fn envelope(compiled: &Compiled) -> Envelope<'_> {
    assert_eq!(
        compiled.status,
        hiprtcResult::HIPRTC_SUCCESS,
        "{}",
        compiled.log
    );
    Envelope::parse(&compiled.code).unwrap()
}

fn args(compiled: &Compiled, name: &str) -> Vec<(u32, u32, ArgKind)> {
    let envelope = envelope(compiled);
    let kernel = envelope
        .kernels()
        .iter()
        .find(|kernel| kernel.name() == name)
        .unwrap();
    kernel
        .args()
        .iter()
        .map(|arg| (arg.offset(), arg.size(), arg.kind()))
        .collect()
}

fn hip_spelling_compiles_without_warnings() {
    for (target, standard) in [
        ("sm_75", "-std=c++14"),
        ("sm_90", "-std=c++17"),
        ("sm_90a", "-std=c++20"),
    ] {
        let options = [&format!("--offload-arch={target}"), standard, "-O3"];
        let compiled = compile(include_str!("spelling.hip"), &options, &[]);
        let envelope = envelope(&compiled);
        assert_eq!(compiled.log, "");
        assert_eq!(envelope.target(), target);
        assert!(envelope.payload().starts_with(b"\x7fELF"));
        let bounds: Vec<_> = envelope
            .kernels()
            .iter()
            .map(|kernel| kernel.max_block_size())
            .collect();
        assert_eq!(bounds, [Some(128), None, None, None]);
    }
}

fn arguments_have_their_places_and_kinds() {
    let source = r#"struct Pair { int a; double b; };
        extern "C" __global__ void k(char, const float* __restrict__, long long, Pair, __half, double4, void**) {}
        extern "C" __global__ void none() {}"#;
    let compiled = compile(source, &[], &[]);
    let expected = [
        (0, 1, Value),
        (8, 8, Pointer),
        (16, 8, Value),
        (24, 16, Value),
        (40, 2, Value),
        (64, 32, Value),
        (96, 8, Pointer),
    ];
    assert_eq!(args(&compiled, "k"), expected);
    assert_eq!(args(&compiled, "none"), []);
}

fn name_expressions_give_names_and_kinds() {
    let source = "namespace n { template <class A, class B> __global__ void k(A, B) {} } __device__ int cell;";
    let compiled = compile(
        source,
        &[],
        &["n::k<int*, long>", "&n::k<long, int*>", "&cell"],
    );
    assert_eq!(
        args(&compiled, &compiled.lowered_names[0]),
        [(0, 8, Pointer), (8, 8, Value)]
    );
    assert_eq!(
        args(&compiled, &compiled.lowered_names[1]),
        [(0, 8, Value), (8, 8, Pointer)]
    );
    assert_eq!(compiled.lowered_names[2], "cell");
}

fn kinds_that_cannot_be_asked_for_are_unknown() {
    let source = r#"#define OPEN(name) namespace name {
        __global__ void mangled(int*, int) {} OPEN(n) extern "C" __global__ void hidden(int*) {} }"#;
    let compiled = compile(source, &[], &[]);
    assert_eq!(
        args(&compiled, "_Z7mangledPii"),
        [(0, 8, Pointer), (8, 4, Value)]
    );
    assert_eq!(args(&compiled, "hidden"), [(0, 8, Unknown)]);
    assert_eq!(compiled.log, "");
}

fn macros_and_headers_reach_the_source_but_not_the_prelude() {
    let source = "#include \"seven.h\"\n#include <hip/hip_bf16.h>\nstatic_assert(N + SEVEN == 12, \"\");\nextern \"C\" __global__ void k(T, float4* v) { *v += 1; }";
    let compiled = compile(
        source,
        &["-DN=5", "-D", "T=short", "-Dvalue=1", "-DFirst"],
        &[],
    );
    assert_eq!(args(&compiled, "k"), [(0, 2, Value), (8, 8, Pointer)]);
}

/// Compiles with the standard headers, which must bring no warning.
fn kernels_of<'a>(
    source: &str,
    defines: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Vec<Kernel> {
    let options = defines
        .into_iter()
        .map(|(name, value)| format!("-D{name}={value}"));
    let request = Request {
        name: "k.hip",
        source: source.as_bytes(),
        options: &Vec::from_iter(options),
        ..Request::default()
    };
    let compiled = request.compile(&Nvrtc, &Cache::off()).unwrap();
    assert_eq!(compiled.log, "", "{source}");
    Envelope::parse(&compiled.binary)
        .unwrap()
        .kernels()
        .to_vec()
}

fn cuda_source_gets_the_toolkits_headers() {
    let source = concat!(
        "#include <cmath>\n#include <cuda.h>\n#include <cuda_runtime.h>\n#include <stdint.h>\n",
        include_str!("../../../device-tests/tests/cuda_dialect/values.cu")
    );
    let request = Request {
        name: "values.cu",
        source: source.as_bytes(),
        dialect: Dialect::Cuda,
        options: &["--expt-relaxed-constexpr", "--fmad=false"].map(String::from),
        ..Request::default()
    };
    let compiled = request.compile(&Nvrtc, &Cache::off()).unwrap();
    let kernels = Envelope::parse(&compiled.binary)
        .unwrap()
        .kernels()
        .to_vec();
    assert_eq!(kernels.len(), 7);
    assert!(
        kernels
            .iter()
            .all(|kernel| kernel.args()[0].kind() == Pointer)
    );
}

fn ordinary_kernels_compile() {
    for (name, source) in ordinary::KERNELS {
        assert_eq!(
            kernels_of(source, ordinary::defines(source)).len(),
            1,
            "{name}"
        );
    }
}

fn every_type_of_parameter_is_recorded() {
    ordinary::check_types(&kernels_of(ordinary::TYPES, []));
}

fn the_standard_headers_compile_beside_a_macro_that_they_use() {
    let headers = [
        "algorithm",
        "cassert",
        "cfloat",
        "cmath",
        "cstdint",
        "cstdlib",
        "limits",
    ];
    let includes = headers.map(|name| format!("#include <{name}>\n")).concat();
    let source = r#"static_assert(radix == 4 && NAN != NAN && HUGE_VAL > DBL_MAX, "");
        static_assert(std::numeric_limits<float>::infinity() == INFINITY, "");
        __global__ void k(int n) { assert(n > 0); }"#;
    assert_eq!(kernels_of(&(includes + source), [("radix", "4")]).len(), 1);
}

fn byte_order_marks_are_skipped() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    for (name, text) in [
        ("a.h", "\u{feff}#include <sub/b.h>\r\n"),
        ("sub/b.h", "\u{feff}#include \"c.h\"\r\n"),
        ("sub/c.h", "typedef int* Pointer;"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let source = "\u{feff}#include \"a.h\"\nextern \"C\" __global__ void k(Pointer) {}";
    let compiled = compile(source, &["-I", folder.path().to_str().unwrap()], &[]);
    assert_eq!(args(&compiled, "k"), [(0, 8, Pointer)]);
}

fn errors_name_their_file_and_line() {
    let compiled = compile("\n\n__global__ void k() { missing(); }", &[], &[]);
    assert_eq!(compiled.status, hiprtcResult::HIPRTC_ERROR_COMPILATION);
    assert!(
        compiled
            .log
            .starts_with("k.hip:3: error: identifier \"missing\""),
        "{}",
        compiled.log
    );
    assert!(compiled.code.is_empty());
}

fn warnings_reach_the_log() {
    let source = "#warning mind the gap\n__global__ void k() {}";
    let compiled = compile(source, &[], &[]);
    assert_eq!(envelope(&compiled).kernels().len(), 1);
    assert!(compiled.log.contains("mind the gap"), "{}", compiled.log);
    assert_eq!(
        compile(source, &["-Werror"], &[]).status,
        hiprtcResult::HIPRTC_ERROR_COMPILATION
    );
}

fn bad_targets_and_options_are_named() {
    for (option, cause) in [
        ("--offload-arch=gfx942", "gfx942"),
        ("--offload-arch=sm_9", "sm_9"),
        ("--no-such-option", "--no-such-option"),
    ] {
        let compiled = compile("", &[option], &[]);
        assert_eq!(compiled.status, hiprtcResult::HIPRTC_ERROR_INVALID_OPTION);
        assert!(compiled.log.contains(cause), "{}", compiled.log);
    }
}
