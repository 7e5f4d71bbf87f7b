use amdgpu_abi::{ArgKind, Envelope};
use hiprtc_sys::hiprtcResult;

use crate::support::{Bench, code, compile, ok};

#[track_caller]
fn assert_refused(source: &str, options: &[&str], status: hiprtcResult, expected: &str) {
    let (code, log) = compile(source, options);
    assert_eq!(code.err(), Some(status), "{source}");
    assert!(log.contains(expected), "{expected:?} is not in: {log}");
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (body, expected) in [
        ("missing(1);", "test.hip:3:"),
        (
            "__builtin_amdgcn_s_barrier(); __builtin_amdgcn_s_memtime();",
            "test.hip:3: error: __builtin_amdgcn_s_memtime is a GPU builtin",
        ),
        (
            "tex2D<float>(0, 0, 0);",
            "test.hip:3: error: the CPU device has no textures",
        ),
        ("asm(\"\" \"nop\");", "cannot run a GPU's inline assembly"),
        (
            "cooperative_groups::this_grid().sync();",
            "no cooperative launch",
        ),
        (
            "__builtin_amdgcn_ds_swizzle(1, 0xc020);",
            "no rotating or FFT mode",
        ),
        ("__hgt2(half2(0), half2(1)); missing(1);", "missing"),
        (
            "asm volatile(\"s_nop 0\");",
            "test.hip:3: error: the CPU device cannot run a GPU's inline assembly",
        ),
        (
            "__shared__ volatile char a[65537]; a[0] = 1;",
            "65537 bytes of shared memory",
        ),
        ("void undefined(); undefined();", "undefined()"),
        (
            "void undefined(); if (__any(1)) undefined();",
            "undefined()",
        ),
        ("#include <stdint.h>", "stdint.h"),
    ] {
        let source = format!("\n__global__ void k() {{\n{body}\n}}");
        assert_refused(
            &source,
            &[],
            hiprtcResult::HIPRTC_ERROR_COMPILATION,
            expected,
        );
    }
}

#[test]
fn broken_source_is_the_compilers_error() {
    for source in [
        "__global__",
        "__global__ void k() { if (__any(1)) ",
        "} ) ] __shared__ alignas",
        "__device__ void f() { do __ballot(1); else for } __launch_bounds__",
        "int f() { return __any(1); { \"",
        "template <__global__ void k<(int",
    ] {
        assert_refused(source, &[], hiprtcResult::HIPRTC_ERROR_COMPILATION, "error");
    }
}

#[test]
fn a_built_in_name_is_taken_as_on_amd() {
    for own in [
        "struct hipComplex { int re; };",
        "namespace cooperative_groups { struct thread_block {}; }",
        "__device__ float erfinvf(float x) { return x; }",
    ] {
        assert_refused(
            own,
            &[],
            hiprtcResult::HIPRTC_ERROR_COMPILATION,
            "test.hip:1",
        );
    }
    let overload = "__device__ float norm(float3 v) { return v.x; } struct __hip_bfloat16 {};";
    assert_eq!(compile(overload, &[]).1, "");
}

#[test]
fn an_extreme_of_two_types_is_no_index_as_on_amd() {
    let source = "__global__ void k(unsigned* out) { out[min(threadIdx.x, 3)] = 1; }";
    assert_refused(
        source,
        &[],
        hiprtcResult::HIPRTC_ERROR_COMPILATION,
        "test.hip:1",
    );
}

#[test]
fn options_are_checked() {
    for (option, expected) in [
        ("--offload-arch=gfx942", "not for \"gfx942\""),
        ("--bogus", "--bogus"),
        ("-I", "lacks its value"),
    ] {
        assert_refused(
            "",
            &[option],
            hiprtcResult::HIPRTC_ERROR_INVALID_OPTION,
            expected,
        );
    }
    let options = [
        "--offload-arch=cpu",
        "-munsafe-fp-atomics",
        "-std=c++14",
        "-O0",
        "-g",
        "-D",
        "T=int",
        "-DN(x)=x",
        "-DNDEBUG",
        "-Wall",
        "-Werror",
    ];
    let (code, log) = compile(
        "__global__ void k(T* out) { *out = N(1); assert(absent); }",
        &options,
    );
    assert_eq!((code.is_ok(), &*log), (true, ""));
}

#[test]
fn a_source_takes_its_path_for_amd_unless_told_otherwise() {
    let source = |on_amd: &str, elsewhere: &str| {
        format!(
            "extern \"C\" __global__ void k(unsigned* out, long) {{
#ifdef __HIP_PLATFORM_AMD__\n{on_amd};\n#else\n{elsewhere};\n#endif\n}}"
        )
    };
    for (options, value) in [(&[][..], 1), (&["-U__HIP_PLATFORM_AMD__"], 2)] {
        let (code, log) = compile(&source("*out = 1", "*out = 2"), options);
        let bench = Bench::new(&code.expect(&log), 4);
        ok(bench.run("k", 1, 0));
        assert_eq!(bench.words(), [value]);
    }
    for (on_amd, cause) in [
        ("slip", "slip"),
        ("asm(\"s_nop 0\")", "-U__HIP_PLATFORM_AMD__"),
    ] {
        assert_refused(
            &source(on_amd, "*out = 2"),
            &[],
            hiprtcResult::HIPRTC_ERROR_COMPILATION,
            cause,
        );
    }
}

#[test]
fn a_vector_of_one_value_has_it_in_x_alone() {
    let (code, log) = compile(
        "static_assert(float4(2.f).x == 2 && float4(2.f).w == 0);",
        &[],
    );
    assert_eq!((code.is_ok(), &*log), (true, ""));
    let (code, log) = compile("bool f(float4 v) { return 2 * v + 1 == 3; }", &[]);
    assert_eq!((code.is_ok(), &*log), (true, ""));
}

#[test]
fn warnings_reach_the_log() {
    let (code, log) = compile(
        "#warning careful\n__global__ void k() { int unused; }",
        &["-Wall"],
    );
    assert!(
        code.is_ok() && log.contains("careful") && log.contains("unused"),
        "{log}"
    );
}

#[test]
fn the_envelope_describes_each_kernel() {
    let code = code(
        r#"
        __device__ __noinline__ float stage(int i) { __shared__ volatile float a[10]; return a[i]; }
        extern "C" __global__ __launch_bounds__(128, 2) void first(char a, float4 b, const float* c, int* out) {
            __shared__ alignas(16) volatile char own[3];
            *out = own[a] + stage(a);
        }
        extern "C" __global__ void second() {}
        "#,
    );
    let envelope = Envelope::parse(&code).unwrap();
    let kernel = |name| {
        envelope
            .kernels()
            .iter()
            .find(|kernel| kernel.name() == name)
            .unwrap()
    };
    let (first, second) = (kernel("first"), kernel("second"));
    let places = [
        (0, 1, ArgKind::Value),
        (16, 16, ArgKind::Value),
        (32, 8, ArgKind::Pointer),
        (40, 8, ArgKind::Pointer),
    ];
    let found = first
        .args()
        .iter()
        .map(|arg| (arg.offset(), arg.size(), arg.kind()));
    assert_eq!(Vec::from_iter(found), places);
    assert_eq!(
        (first.shared_bytes(), first.max_block_size()),
        (43, Some(128))
    );
    assert_eq!(
        (
            second.args().len(),
            second.shared_bytes(),
            second.max_block_size()
        ),
        (0, 0, None)
    );
}

#[test]
fn every_level_of_optimisation_gives_the_same_result() {
    let source = r#"
        namespace { template <class T> __device__ T* staging() { extern __shared__ T array[]; return array; } }
        static __global__ void unused(int) {}
        extern "C" __global__ void swap(unsigned* out, long n) {
            const char* text = R"x(" } __global__ )x";
            staging<unsigned>()[threadIdx.x] = __shfl_xor(threadIdx.x, 1) + 1'000 * (text[2] == '}');
            __syncthreads();
            out[threadIdx.x] = staging<unsigned>()[threadIdx.x ^ 2];
        }"#;
    for level in ["-O0", "-O1", "-O3"] {
        let (code, log) = compile(source, &[level]);
        let bench = Bench::new(&code.expect(&log), 16);
        ok(bench.run("swap", 4, 0));
        assert_eq!(bench.words(), [1003, 1002, 1001, 1000], "{level}");
    }
}

#[test]
fn a_macro_ends_with_its_first_line_as_on_amd() {
    let (code, log) = compile("static_assert(SUM == 1);", &["-DSUM=1\n+2"]);
    assert_eq!((code.is_ok(), &*log), (true, ""));
}
