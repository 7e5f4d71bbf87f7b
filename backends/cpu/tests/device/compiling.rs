use amdgpu_abi::{Arg, ArgKind, Envelope};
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
            "__builtin_amdgcn_s_barrier(); __builtin_amdgcn_mfma_f32_4x4x1f32();",
            "test.hip:3: error: __builtin_amdgcn_mfma_f32_4x4x1f32 is a GPU builtin",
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
        "void f() { do __ballot(1); else for } __launch_bounds__",
        "int f() { return __any(1); { \"",
        "template <__global__ void k<(int",
    ] {
        assert_refused(source, &[], hiprtcResult::HIPRTC_ERROR_COMPILATION, "error");
    }
}

#[test]
fn a_source_may_define_what_an_addition_has() {
    for own in [
        "struct hipComplex { int re; }; __device__ int f(hipComplex z) { return z.re; }",
        "__device__ half2 __hgt2(half2 a, half2) { return a; }",
        "namespace cooperative_groups { struct thread_block {}; }",
        "constexpr float HIP_PI_F = 3; __device__ float erfinvf(float x) { return x; }",
    ] {
        let (code, log) = compile(&format!("{own} __global__ void k() {{}}"), &["--std=c++17"]);
        assert_eq!((code.err(), &*log), (None, ""), "{own}");
    }
}

#[test]
fn an_extreme_of_two_types_is_an_index_with_a_warning() {
    for own in ["", "struct hipComplex {};"] {
        let source = format!(
            "{own} extern \"C\" __global__ void k(unsigned* out, long n) {{
                out[min(threadIdx.x, 3)] = max(threadIdx.x, 2) / 2 * 2; }}"
        );
        let (code, log) = compile(&source, &[]);
        assert!(
            log.contains("does not compile there") && !log.contains("error"),
            "{log}"
        );
        let bench = Bench::new(&code.unwrap(), 16);
        ok(bench.run("k", 4, 0));
        assert_eq!(bench.words(), [2; 4]);
    }
    let broken = "__global__ void k() { min(1, 2u); missing(); }";
    assert_eq!(compile(broken, &[]).1.matches("error:").count(), 1);
}

#[test]
fn the_checks_refuse_atomics_that_amd_lacks() {
    let checked = ["-Wp,-D__HIPCPU_CHECK"];
    let source = |call| format!("__global__ void k(long long* p) {{ {call}(p, 1); }}");
    assert!(compile(&source("atomicAdd"), &[]).0.is_ok());
    assert!(compile(&source("atomicMax"), &checked).0.is_ok());
    assert_refused(
        &source("atomicAdd"),
        &checked,
        hiprtcResult::HIPRTC_ERROR_COMPILATION,
        "AMD has no atomicAdd for this type",
    );
}

#[test]
fn options_are_checked() {
    for (option, expected) in [
        ("--offload-arch=gfx942", "not for \"gfx942\""),
        ("--bogus", "--bogus"),
        ("-I", "needs a value"),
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
fn a_source_takes_its_path_for_amd_if_that_compiles() {
    let source = |on_amd: &str, elsewhere: &str| {
        format!(
            "extern \"C\" __global__ void k(unsigned* out, long) {{
#ifdef __HIP_PLATFORM_AMD__\n{on_amd};\n#else\n{elsewhere};\n#endif\n}}"
        )
    };
    for (on_amd, value) in [
        ("*out = 1", 1),
        ("asm(\"s_nop 0\")", 2),
        ("#include <hip/amd_detail/absent.h>\n", 2),
    ] {
        let (code, log) = compile(&source(on_amd, "*out = 2"), &[]);
        assert_eq!(log.contains("without __HIP_PLATFORM_AMD__"), value == 2);
        assert_eq!(
            log.contains("on that path, test.hip:3"),
            value == 2,
            "{log}"
        );
        let bench = Bench::new(&code.expect(&log), 4);
        ok(bench.run("k", 1, 0));
        assert_eq!(bench.words(), [value]);
    }
    let (code, log) = compile(&source("first_slip", "second_slip"), &[]);
    assert!(code.is_err() && log.contains("first_slip") && log.contains("second_slip"));
    let (code, log) = compile("int x = slip;", &[]);
    assert!(code.is_err() && !log.contains("PLATFORM"), "{log}");
}

#[test]
fn a_vector_of_one_value_is_filled_with_a_warning() {
    let (code, log) = compile("static_assert(float4(2.f).w == 2);", &["-Werror"]);
    assert!(code.is_ok() && log.contains("sets only x"), "{log}");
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
    assert_eq!(
        first.args(),
        places.map(|(offset, size, kind)| Arg::new(offset, size, kind))
    );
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
fn a_macro_of_several_lines_is_whole_and_gets_a_warning() {
    let (code, log) = compile("static_assert(SUM == 3);", &["-DSUM=1\n+2"]);
    assert!(code.is_ok() && log.contains("only the first"), "{log}");
}
