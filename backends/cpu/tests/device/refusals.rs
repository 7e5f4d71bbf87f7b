//! Where the device cannot give AMD's result, or AMD has none, the error names the line and the remedy.

use std::ffi::CStr;
use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use hip_sys::*;

use crate::child::with;
use crate::support::{Bench, code, compile, ok};

/// `before` is line 1, and `body` is line 2.
fn source(before: &str, body: &str) -> String {
    format!("{before}\nextern \"C\" __global__ void k(int* out, long n) {{ {body} }}")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

fn fault_of(code: &[u8], name: &str, shape: [u32; 2], number: i64) -> String {
    let bench = Bench::new(code, 32);
    bench.launch(bench.stream, name, shape, number);
    let status = unsafe { hipStreamSynchronize(bench.stream) };
    assert_ne!(status, hipError_t::hipSuccess);
    let text = unsafe { CStr::from_ptr(hipGetErrorString(status)) };
    text.to_string_lossy().into_owned()
}

#[test]
fn what_amds_compiler_refuses_is_refused() {
    for (before, body, words) in [
        (
            "int twice(int x) { return 2 * x; }",
            "*out = twice(n);",
            ["test.hip:1", "twice, which is a host function"],
        ),
        (
            "struct S { int x; S(int x) : x{x} { ++x; } };",
            "*out = S(n).x;",
            ["test.hip:1", "mark it __device__"],
        ),
        (
            "template <class T> __host__ T same(T x) { return x; }",
            "*out = __shfl(same(n), 0);",
            ["test.hip:1", "same"],
        ),
        (
            "__device__ int f(float) { return 1; } int f(long) { return 2; }",
            "*out = f(n);",
            ["test.hip:1", "exact types"],
        ),
        (
            "int table[2] = {1, 2};",
            "*out = table[n];",
            ["table of line 1", "__constant__"],
        ),
        (
            "__global__ void other(int*) {}",
            "other(out);",
            ["test.hip:2", "cannot call a kernel"],
        ),
        (
            "",
            "__shared__ int total = 0;",
            ["test.hip:2", "cannot have an initialiser"],
        ),
        (
            "",
            "static thread_local int calls;",
            ["test.hip:2", "no thread_local"],
        ),
        (
            "",
            "atomicAdd((long long*)out, 1ll);",
            ["test.hip:2", "AMD has no atomicAdd"],
        ),
        (
            "",
            "*out = __shfl_sync(0xffffffffu, 1, 0);",
            ["test.hip:2", "64-bit mask"],
        ),
        ("", "const float v[] = {*out};", ["test.hip:2", "narrow"]),
        (
            "__attribute__((amdgpu_kernel)) void f() {}",
            "",
            ["test.hip:1", "__HIP_CPU_DEVICE__"],
        ),
        (
            "typedef __attribute__((address_space(3))) int Shared;",
            "*out = sizeof(Shared*);",
            ["test.hip:1", "4 bytes on AMD"],
        ),
        (
            "#line 7 \"my/builtin/header.h\"\nint one() { return 1; }",
            "*out = one();",
            ["builtin/header.h:7", "host function"],
        ),
        (
            "",
            "__builtin_ia32_pause();",
            ["test.hip:2", "host's processor"],
        ),
    ] {
        let (code, log) = compile(&source(before, body), &[]);
        assert!(code.is_err(), "{before} {body}");
        assert_has(&log, &words);
    }
}

#[test]
fn host_code_that_no_kernel_uses_is_left_alone() {
    let before = "int calls, limits[2] = {1, 2}; constexpr int three() { return 3; } const int four = 4; \
        __device__ void (*on_device)(); void (*on_host)() = {nullptr}; \
        typedef int (*Op)(int); extern int late; int early() { return late; } int late = 1; int total = early(); static int own = early(); \
        int ticks() { asm volatile(\"nop\"); _Pragma(\"GCC unroll 2\") for (;;) {} } \
        struct Twin { public: __host__ Twin(int a) : x(a) {} __device__ Twin(int b) : x(b) {} int x; }; \
        inline int max(int a, int b) { return ++calls; } int most() { return max(limits[0], 1); } \
        struct S { int x; S() {} __host__ __device__ int get() const { return x; } int on_host() { return most(); } \
        __device__ bool operator<(S other) const { return x < other.x; } }; \
        namespace n { template <int N = (1 > 0)> __device__ auto five() -> int { return 4 + N; } }";
    let body = "__shared__ S s; s.x = three(); int calls = four; *out = max(s.get(), calls) + n::five() + (s < s);";
    let bench = Bench::new(&code(&source(before, body)), 4);
    ok(bench.run("k", 1, 0));
    assert_eq!(bench.words(), [9]);
}

/// Each body is a kernel of its own, on the next line. It fails when `n` is 0.
fn assert_faults(before: &str, cases: &[(&str, &str)]) {
    let kernel = |(number, (body, _))| {
        format!("\nextern \"C\" __global__ void k{number}(int* out, long n) {{ {body} }}")
    };
    let kernels: String = cases.iter().copied().enumerate().map(kernel).collect();
    let kernels = code(&format!("{before}{kernels}"));
    for (number, (_, remedy)) in cases.iter().enumerate() {
        let fault = fault_of(&kernels, &format!("k{number}"), [1, 8], 0);
        assert_has(&fault, &[&format!(" test.hip:{}", number + 2), remedy]);
    }
}

#[test]
fn what_amds_optimiser_decides_is_an_error() {
    if compile("#ifdef __HIP_CPU_GCC__\n#error\n#endif", &[])
        .0
        .is_err()
    {
        return;
    }
    with(&[("HIP_CPU_CHECK", "0")], || {
        assert_faults(
            "typedef unsigned char Bytes __attribute__((vector_size(4)));",
            &[
                ("*out = (int)1e20f;", "keep it in range"),
                ("*out = n ? out[1] : (int)-1e20f;", "keep it in range"),
                (
                    "float most = 3e38f; out[threadIdx.x] = most;",
                    "keep it in range",
                ),
                ("*out = *out >> 32;", "mask the count"),
                ("int count = 40; *out = *out << count;", "mask the count"),
                (
                    "*out = (unsigned __int128)*out << (n + 128);",
                    "mask the count",
                ),
                (
                    "*(Bytes*)out <<= Bytes{1, (unsigned char)(n + 8)};",
                    "mask the count",
                ),
                ("signed char q = n + 200.f; *out = q;", "clamp it"),
                ("*(uchar4*)out = make_uchar4(n - 1.f, 0, 0, 0);", "clamp it"),
                (
                    "unsigned x = *out; *out = (x << n) + (x >> (32 - n));",
                    "test for 0",
                ),
                (
                    "unsigned low = 1u << n, high = 2u >> (32 - n); *out = low | high;",
                    "test for 0",
                ),
            ],
        );
    });
}

#[test]
fn a_fault_names_its_line_without_the_checks() {
    let cases = [
        ("out[threadIdx.x] = 100 / n;", "Test the divisor"),
        (
            "const int mean = *out % n; *out = n ? mean : 0;",
            "Test the divisor",
        ),
        (
            "*(int2*)out = make_int2(1, 2) / (int)n;",
            "Test the divisor",
        ),
        ("*out = __shfl(100 / n, 0);", "Test the divisor"),
        ("*(float4*)n = *(float4*)out;", "Check the pointer"),
        ("out[threadIdx.x + 1000] = threadIdx.x;", "touched"),
    ];
    with(&[("HIP_CPU_CHECK", "0")], || assert_faults("", &cases));
    with(&[("HIP_CPU_CHECK", "0"), ("CXX", "g++")], || {
        assert_faults("", &cases)
    });
}

#[test]
fn a_vote_at_two_depths_of_a_recursion_is_an_error() {
    let before = "__device__ int down(int n) { return n ? down(n - 1) + __any(1) : __ballot(1); }";
    let kernel = code(&source(before, "out[threadIdx.x] = down(threadIdx.x * n);"));
    ok(Bench::new(&kernel, 32).run("k", 8, 0));
    assert_has(
        &fault_of(&kernel, "k", [1, 8], 1),
        &["test.hip:1", "as a loop"],
    );
}

#[test]
fn gcc_names_what_only_clang_runs_as_amd_does() {
    with(&[("CXX", "g++")], || {
        let kernels = source("", "*out = n * 1e9f;")
            + "\nextern \"C\" __global__ void shift(int* out, long n) { *out = 1 << n; }\
               \nextern \"C\" __global__ void zeros(int* out, long n) { *out = __builtin_clz(n - 40); }\
               \ntypedef float F __attribute__((vector_size(8))); typedef int I __attribute__((vector_size(8)));\
               \nextern \"C\" __global__ void vector(I* out, long n) { *out = __builtin_convertvector((F{0, n * 1e9f}), I); }";
        let kernels = code(&kernels);
        for (name, words) in [
            ("k", ["test.hip:2", "Clamp it"]),
            ("shift", ["test.hip:3", "Mask the count"]),
            ("zeros", ["test.hip:4", "__clz"]),
            ("vector", ["test.hip:6", "Clamp it"]),
        ] {
            let fault = fault_of(&kernels, name, [1, 1], 40);
            assert_has(&fault, &[words[0], words[1], "install clang++"]);
        }
        for before in [
            "typedef float V __attribute__((ext_vector_type(4)));",
            "[[clang::trivial_abi]] struct S {};",
            "#pragma clang attribute push",
        ] {
            assert_has(
                &compile(&source(before, ""), &[]).1,
                &["test.hip:1", "install clang++"],
            );
        }
    });
}

#[test]
fn a_kernel_that_never_ends_is_stopped() {
    with(&[("HIP_CPU_TIMEOUT", "0.2")], || {
        let kernels = source("", "while (atomicAdd(out, 0) != n) {}")
            + "\nextern \"C\" __global__ void endless(int* out, long) { for (;;) asm volatile(\"\"); }\
               \nextern \"C\" __global__ void barriers(int*, long) { for (;;) __syncthreads(); }";
        let kernels = code(&kernels);
        assert_has(
            &fault_of(&kernels, "k", [3, 70], 1),
            &["spinning on line 2", "HIP_CPU_TIMEOUT"],
        );
        for name in ["endless", "barriers"] {
            assert_has(
                &fault_of(&kernels, name, [1, 2], 0),
                &[name, "endless loop", "HIP_CPU_TIMEOUT"],
            );
        }
    });
    // A busy machine takes a while to start all the blocks that can run.
    with(&[("HIP_CPU_TIMEOUT", "3")], || {
        let body = "atomicAdd(out, 1); while (atomicAdd(out, 0) + 1 < n) {}";
        let too_many = fault_of(&code(&source("", body)), "k", [9, 1024], 9 * 1024);
        assert_has(&too_many, &["line 2", "a block that cannot start"]);
    });
}

#[test]
fn a_fault_ends_the_blocks_that_spin_for_it() {
    let body = "if (blockIdx.x == 5) abort(); while (atomicAdd(out, 0) != n) {}";
    assert_has(
        &fault_of(&code(&source("", body)), "k", [8, 1], 1),
        &["block (5,0,0)", "aborted"],
    );
}

#[test]
fn an_overrun_of_a_local_array_names_the_kernel() {
    let body = "int local[4]; for (long i = 0; i < n; ++i) local[i] = *out + i; __syncthreads(); *out = local[*out & 3];";
    let kernel = code(&source("", body));
    let with_shuffles = code(&source(
        "",
        &format!("{body} *out = __shfl(*out, 0) + __ballot(1);"),
    ));
    for (kernel, count) in [
        (&kernel, 8),
        (&kernel, 400),
        (&kernel, 100_000),
        (&with_shuffles, 40),
        (&with_shuffles, 400),
    ] {
        assert_has(&fault_of(kernel, "k", [1, 1], count), &["kernel k"]);
    }
    assert_has(
        &fault_of(&kernel, "k", [1, 1], 100_000),
        &["overran a local array"],
    );
}

#[test]
fn a_recent_clang_is_preferred_wherever_it_is() {
    // These stand-ins answer the device's questions, and then refuse to compile.
    let script = |major: u32| {
        format!(
            "#!/bin/sh\ncase $1 in --version) echo clang version {major}.0.0;; -print*) echo /libgcc.a;; \
             *) echo \"error: chose $0\" >&2; exit 1;; esac\n"
        )
    };
    for (case, (programs, chosen)) in [
        (
            &[
                ("bin/clang++", 14),
                ("bin/clang++-18", 18),
                ("bin/clang++-21", 21),
            ][..],
            "bin/clang++-21",
        ),
        (
            &[("bin/clang++", 14), ("rocm/llvm/bin/clang++", 22)],
            "rocm/llvm/bin/clang++",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        let root = format!("{}/compilers-{case}", env!("CARGO_TARGET_TMPDIR"));
        let version = "#define HIP_VERSION_MAJOR 7\n#define HIP_VERSION_MINOR 2\n#define HIP_VERSION_PATCH 0\n";
        let headers = ["hip_version.h", "hip_runtime_api.h"]
            .map(|name| (format!("rocm/include/hip/{name}"), version.to_owned()));
        let programs = programs
            .iter()
            .chain(&[("bin/c++", 1)])
            .map(|&(name, major)| (name.to_owned(), script(major)));
        for (name, text) in programs
            .chain(headers)
            .filter(|_| env::var_os("SETTINGS_UNDER_TEST").is_none())
        {
            let path = std::path::Path::new(&root).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let (path, rocm) = (format!("{root}/bin"), format!("{root}/rocm"));
        with(&[("CXX", ""), ("PATH", &path), ("HIP_PATH", &rocm)], || {
            assert_has(&compile("", &[]).1, &[&format!("chose {root}/{chosen}")]);
        });
    }
}
