//! Sources as CUDA users write them, through each way of compiling, and what the dialect refuses.

use std::fs;

use hip_build_support::kernels::{self, Build};
use hip_safe::rtc::{Compiler, Dialect};
use hip_safe::{Backend, Code, Device, ErrorKind, Launch, Out, Result, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

/// Each defines what HIP has built in, or means something else there, and gives 7 in every thread.
const SEVENS: [&str; 9] = [
    "KERNEL { uint3 t = threadIdx; dim3 size = make_uint3(7, 1, 1); int both[] = {t.y, size.x}; OUT = both[0] + both[1]; }",
    "#include <cuda_fp16.h>
     KERNEL { half h; __half_raw raw; raw.x = 0x4700; h = raw; OUT = h; }",
    "__device__ void operator+=(float2& a, float2 b) { a.x += b.x, a.y += b.y; }
     KERNEL { float2 v = {3}; v += make_float2(4, 0); OUT = v.x + v.y; }",
    "__device__ float atomicMax(float* at, float x) { return __int_as_float(atomicMax((int*)at, __float_as_int(x))); }
     KERNEL { atomicMax((float*)&OUT, 7.0f); OUT = __int_as_float(OUT); }",
    "struct half { int bits; }; struct __half { half inner; };
     KERNEL { OUT = __half{{7}}.inner.bits; }",
    "#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) || !defined(__CUDACC__) || __CUDA_ARCH__ < 750
     #error
     #endif
     extern \"C\" __global__ void __launch_bounds__(64, 16) k(int* out) { OUT = warpSize - 25; }",
    "#include <cuda_runtime.h>
     #include <cuda/std/type_traits>
     #include <stdint.h>
     KERNEL { OUT = cuda::std::is_same<float, float>::value + uint8_t(6); }",
    "#include <cuda_fp16.h>
     #include <cmath>
     KERNEL { OUT = __half2int_rn(6.6f) + int(std::floor(0.5)); }",
    "KERNEL { const int lanes = __popc(__activemask()); OUT = lanes >= 1 && lanes <= 32 ? 7 : 0; }",
];

pub fn tests() -> Vec<Test> {
    let on_nvidia = |_| is_nvidia().then(|| "NVIDIA's GPUs have all of CUDA".to_owned());
    let off_the_cpu =
        |_| (!device_tests::is_cpu()).then(|| "only the CPU device can tell".to_owned());
    let mut all = tests![
        what_differs_from_hip_is_cudas,
        a_template_is_found_by_its_name_expression,
        the_dialect_is_part_of_the_cache_key,
        options_of_nvcc_and_nvrtc_are_taken,
        embedded_source_keeps_its_dialect_and_options,
        a_cuda_header_without_the_dialect_names_the_setting,
    ];
    all.extend(
        tests![what_only_nvidia_has_is_named]
            .into_iter()
            .map(|test| test.ignore_if(on_nvidia)),
    );
    let on_cpu = tests![
        a_mask_must_name_the_lanes_of_one_call,
        an_option_that_cannot_be_kept_is_an_error
    ];
    all.extend(on_cpu.into_iter().map(|test| test.ignore_if(off_the_cpu)));
    all.extend(
        tests![rocm_compiles_for_cdna_and_rdna]
            .into_iter()
            .map(|test| test.ignore_if(lacks_hiprtc)),
    );
    all.extend(
        tests![hipcc_compiles_beside_host_code]
            .into_iter()
            .map(|test| test.ignore_if(lacks_hipcc)),
    );
    all
}

fn is_nvidia() -> bool {
    matches!(hip_safe::backend(), Ok(Backend::Cuda))
}

fn lacks_hiprtc(_: Device) -> Option<String> {
    hip_safe::hiprtc_sys::load()
        .err()
        .map(|_| "needs ROCm".to_owned())
}

fn lacks_hipcc(_: Device) -> Option<String> {
    let failure = built("", |build| build.targets(["gfx9999"])).err();
    matches!(failure, Some(kernels::Error::NoCompiler { .. })).then(|| "needs hipcc".to_owned())
}

fn whole(source: &str) -> String {
    source
        .replace("KERNEL", "extern \"C\" __global__ void k(int* out)")
        .replace("OUT", "out[threadIdx.x]")
}

fn cuda(source: &str) -> Compiler {
    Compiler::new(whole(source)).dialect(Dialect::Cuda)
}

fn built(source: &str, settings: impl FnOnce(Build) -> Build) -> Result<Code, kernels::Error> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.cu");
    fs::write(&file, whole(source)).unwrap();
    let build = Build::new("k")
        .dialect(Dialect::Cuda)
        .file(file)
        .out_dir(folder.path());
    // SAFETY: the bytes are this build's.
    Ok(unsafe { Code::from_file(settings(build).compile()?.path) }.unwrap())
}

/// A stream of its own, as a kernel may fault.
fn run(stream: &Stream, code: &Code, kernel: &str) -> Result<Vec<i32>> {
    let stream = stream.device().stream()?;
    let kernel = stream.device().load(code)?.kernel::<(Out<i32>,)>(kernel)?;
    let mut out = stream.zeros(64)?;
    // SAFETY: each thread writes its own element.
    unsafe { kernel.launch(&stream, Launch::new(1, 64), (&mut out,)) }?;
    out.to_vec()
}

fn failure(compiler: Compiler) -> String {
    let error = compiler.compile().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    error.to_string()
}

fn what_differs_from_hip_is_cudas(stream: &Stream) -> TestResult {
    for source in SEVENS {
        assert_eq!(
            run(stream, &cuda(source).compile()?, "k")?,
            [7; 64],
            "{source}"
        );
    }
    Ok(())
}

fn a_template_is_found_by_its_name_expression(stream: &Stream) -> TestResult {
    let source =
        "#include <cuda_bf16.h>\ntemplate <class T> __global__ void k(int* out) { OUT = T(257); }";
    let code = cuda(source).name_expression("k<__nv_bfloat16>").compile()?;
    assert_eq!(run(stream, &code, "k<__nv_bfloat16>")?, [256; 64]);
    Ok(())
}

fn options_of_nvcc_and_nvrtc_are_taken(stream: &Stream) -> TestResult {
    let toolkit = tempfile::tempdir()?;
    for name in ["cuda_fp16.h", "cuda_fp16.hpp"] {
        fs::write(
            toolkit.path().join(name),
            "#error only NVIDIA's compiler reads this",
        )?;
    }
    let source =
        "#include <cuda_fp16.h>\nint seven() { return half(7); }\nKERNEL { OUT = seven(); }";
    let options = [
        "-default-device",
        "--default-stream",
        "per-thread",
        "-Werror",
        "all-warnings",
    ];
    let compiler = options.iter().fold(cuda(source), Compiler::option);
    assert_eq!(
        run(
            stream,
            &compiler.include_path(toolkit.path()).compile()?,
            "k"
        )?,
        [7; 64]
    );
    if !is_nvidia() {
        let old = cuda("KERNEL { OUT = __shfl(__popc(__ballot(threadIdx.x % 32 < 7)), 0); }")
            .option("-arch=sm_61");
        assert_eq!(run(stream, &old.compile()?, "k")?, [7; 64]);
    }
    Ok(())
}

fn the_dialect_is_part_of_the_cache_key(stream: &Stream) -> TestResult {
    let compiler =
        cuda("#ifdef __HIPCC__\nKERNEL { OUT = 1; }\n#else\nKERNEL { OUT = 2; }\n#endif");
    assert_eq!(run(stream, &compiler.compile()?, "k")?, [2; 64]);
    assert_eq!(
        run(stream, &compiler.dialect(Dialect::Hip).compile()?, "k")?,
        [1; 64]
    );
    Ok(())
}

fn embedded_source_keeps_its_dialect_and_options(stream: &Stream) -> TestResult {
    let source = "KERNEL { OUT = __shfl_sync(~0u, threadIdx.x, 0) + FIRST + SECOND; }";
    let settings = |build: Build| {
        build
            .embed_source(true)
            .define("FIRST", "1")
            .option("--define-macro=SECOND=2")
    };
    assert_eq!(
        run(stream, &built(source, settings)?, "k")?,
        [[3; 32], [35; 32]].concat()
    );
    Ok(())
}

fn a_cuda_header_without_the_dialect_names_the_setting(_: &Stream) -> TestResult {
    for header in ["<cuda_fp16.h>", "\"cuda_runtime.h\"", "<cuda/std/limits>"] {
        let text = failure(Compiler::new(format!("#include {header}")));
        assert!(text.contains(".dialect(Dialect::Cuda)"), "{text}");
    }
    let unrelated = failure(Compiler::new(
        "#if 0\n#include <cuda_fp16.h>\n#endif\n__global__ void k() { y; }",
    ));
    assert!(!unrelated.contains("Dialect"), "{unrelated}");
    Ok(())
}

const REFUSED: [(&str, &str); 5] = [
    (
        "KERNEL { asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(OUT)); }",
        "inline PTX",
    ),
    (
        "KERNEL { float x; asm(\"ex2.approx.f32 %0, 1.0;\" : \"=f\"(x)); OUT = x; }",
        "inline PTX",
    ),
    ("KERNEL { asm volatile(\"membar.gl;\"); }", "inline PTX"),
    ("#include <mma.h>", "mma.h drives NVIDIA's tensor cores"),
    (
        "#include <cub/cub.cuh>",
        "the CUDA dialect lacks cub/cub.cuh",
    ),
];

fn what_only_nvidia_has_is_named(_: &Stream) -> TestResult {
    for (source, cause) in REFUSED {
        let text = failure(cuda(source));
        assert!(text.contains(cause), "{text}");
    }
    Ok(())
}

fn a_mask_must_name_the_lanes_of_one_call(stream: &Stream) -> TestResult {
    let split = "KERNEL { if (threadIdx.x % 2) OUT = __shfl_sync(~0u, 1, 0); else OUT = 1 + __shfl_sync(~0u, 2, 1); }";
    for (source, cause) in [
        (split, "makes another call"),
        (
            "KERNEL { OUT = __any_sync(0xffff, 1); }",
            "leaves out a lane",
        ),
    ] {
        let text = run(stream, &cuda(source).compile()?, "k")
            .unwrap_err()
            .to_string();
        assert!(text.contains(cause), "{text}");
    }
    // Lanes that have left the kernel do not count.
    let early = cuda("KERNEL { if (threadIdx.x % 32 > 2) return; OUT = __ballot_sync(~0u, 1); }");
    assert_eq!(
        run(stream, &early.compile()?, "k")?[31..36],
        [0, 7, 7, 7, 0]
    );
    Ok(())
}

fn an_option_that_cannot_be_kept_is_an_error(_: &Stream) -> TestResult {
    let text = failure(cuda("KERNEL {}").option("--ftz=true"));
    assert!(text.contains("cannot flush subnormal floats"), "{text}");
    Ok(())
}

fn rocm_compiles_for_cdna_and_rdna(_: &Stream) -> TestResult {
    let source = "#include <cuda_fp8.h>
        KERNEL { OUT = __dp4a(OUT, 3, __shfl_xor_sync(~0u, OUT, 1)) + (int)__nv_fp8_e4m3(__hfma(half(OUT), 2, 1)); }";
    assert_eq!(
        cuda(source)
            .target("gfx90a,gfx1030,gfx1100")
            .compile()?
            .targets()
            .count(),
        3
    );
    for (source, cause) in REFUSED {
        let text = failure(cuda(source).target("gfx942"));
        assert!(text.contains(cause), "{text}");
    }
    Ok(())
}

fn hipcc_compiles_beside_host_code(stream: &Stream) -> TestResult {
    let source = "#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n#include <vector>
        KERNEL { OUT = __half2int_rn(6.6f); }
        int main() { int* out; cudaMalloc(&out, 256); k<<<1, 64>>>(out); return cudaGetLastError() != cudaSuccess; }";
    let own = &stream.device().properties().target;
    let target = if own.starts_with("gfx") {
        own
    } else {
        "gfx1100"
    };
    let code = built(source, |build| {
        build.targets([target]).option("--expt-relaxed-constexpr")
    })?;
    assert_eq!(Vec::from_iter(code.targets()), [target]);
    if target == own {
        assert_eq!(run(stream, &code, "k")?, [7; 64]);
    }
    Ok(())
}
