//! The real hiprtc, which needs no GPU. Ignored where there is no ROCm.

#[path = "../../ordinary/mod.rs"]
mod ordinary;

use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, ptr, thread};

use hip_safe::amdgpu_abi::{ArgKind, CodeObject};
use hip_safe::rtc::{Cache, Compiler};
use hip_safe::{Code, ErrorKind};
use hiptensor_test_util::harness;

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

fn the_reader_lists_variables_and_no_other_data() {
    let source = "__device__ int count; __constant__ float table[4];
        __global__ void k(int i) { count = table[i]; }";
    let code = compiler(source).compile().unwrap();
    let object = CodeObject::parse(code.as_bytes()).unwrap();
    let mut variables = object.variables().to_vec();
    variables.sort();
    assert_eq!(variables, ["count", "table"]);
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

fn ordinary_kernels_compile() {
    for (name, source) in ordinary::KERNELS {
        let compiler = ordinary::compiler(source).name(name).target("gfx90a");
        let code = compiler.cache(Cache::off()).compile().unwrap();
        assert!(!code.log().contains("warning"), "{}", code.log());
    }
}

fn every_type_of_parameter_is_recorded() {
    for option in ["-O3", "-O0", "-g", "-gcolumn-info"] {
        let code = compiler(ordinary::TYPES).option(option).compile().unwrap();
        assert_eq!(code.log(), "", "{option}");
        ordinary::check_types(CodeObject::parse(code.as_bytes()).unwrap().kernels());
    }
}

fn an_error_gives_the_options_and_a_way_to_build_host_code() {
    let error = compiler("void run() { hipDeviceSynchronize(); }")
        .define("N", 3)
        .compile();
    let error = error.unwrap_err().to_string();
    for words in [
        "--offload-arch=gfx90a -DN=3",
        "`hipDeviceSynchronize`",
        "kernels::Build",
    ] {
        assert!(error.contains(words), "{error}");
    }
}

fn a_define_stays_out_of_rocms_headers() {
    // HIP 5's headers clash with hiprtc's own copy of them.
    let source = "#include <hip/hip_fp16.h>\n#if HIP_VERSION_MAJOR > 5\n#include <hip/hip_complex.h>\n\
        #include <hip/hip_bf16.h>\n#endif\n__global__ void k(T* out) { *out = x; }";
    let compiler = compiler(source).define("T", "float").option("-Dx=1");
    compiler.compile().unwrap();
}

fn a_users_own_hip_header_sees_a_define() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("hip")).unwrap();
    fs::write(folder.path().join("hip/hip_complex.h"), "typedef T Own;").unwrap();
    let compiler = compiler("#include <hip/hip_complex.h>\n__global__ void k(Own*) {}");
    let compiler = compiler.include_path(folder.path()).define("T", "float");
    compiler.compile().unwrap();
}

fn the_hosts_library_serves_what_ours_lacks() {
    let kernel = |body| {
        let headers =
            "#include <array>\n#include <cfloat>\n#include <cmath>\n#include <type_traits>";
        compiler(&format!(
            "{headers}\n__global__ void k(uint32_t* out) {{ *out = {body}; }}"
        ))
        .compile()
    };
    kernel(
        "std::array<int, 1>{{3}}[0] + std::is_trivially_destructible_v<int> + std::sqrt(FLT_MIN)",
    )
    .unwrap();
    compiler(ordinary::WITH_HOST_LIBRARY).compile().unwrap();
    let error = kernel("oops").unwrap_err().to_string();
    assert!(
        error.contains("'oops'") && !error.contains("/c++/"),
        "{error}"
    );
}

fn the_largest_half_is_never_zero() {
    let source = "#include <hip/hip_fp16.h>\n#include <limits>\n\
        __global__ void k(__half* out) { *out = std::numeric_limits<__half>::max(); }";
    for start in ["", "#if HIP_VERSION_MAJOR >= 7\n#include <array>\n#endif\n"] {
        let error = compiler(&format!("{start}{source}"))
            .compile()
            .unwrap_err()
            .to_string();
        assert!(error.contains("no member named 'max'"), "{error}");
    }
}

fn no_headers_name_confuses_the_cache() {
    let [cache, early, late] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let compiler = compiler("#include \"output/g.h\"\n#include <v.h>\n__global__ void k() {}")
        .header("output/g.h", "")
        .include_path(early.path())
        .include_path(late.path())
        .cache(Cache::at(cache.path()));
    fs::write(late.path().join("v.h"), "").unwrap();
    let is_hit = || compiler.compile().unwrap().is_from_cache();
    assert_eq!([is_hit(), is_hit()], [false, true]);
    fs::write(early.path().join("v.h"), "").unwrap();
    assert!(!is_hit());
}

fn bad_names_and_options_are_named() {
    for (compiler, cause) in [
        (compiler("").header("", ""), "name is empty"),
        (compiler("").header("../../../a.h", ""), "climbs out"),
        (compiler("").option("-I"), "-I lacks its value"),
    ] {
        let error = compiler.compile().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn a_list_of_targets_gives_a_bundle() {
    let code = compiler(SAXPY).target("gfx90a; gfx1030").compile().unwrap();
    assert!(code.targets().eq(["gfx90a", "gfx1030"]));
    // SAFETY: nothing is loaded.
    let saved = unsafe { Code::from_bytes(code.as_bytes()) }.unwrap();
    assert!(saved.targets().eq(code.targets()));
    let error = compiler(SAXPY).target("gfx90a,gfx1030").compile_object();
    assert!(error.unwrap_err().to_string().contains("one target"));
}

fn a_setting_that_the_processor_lacks_is_named() {
    let error = compiler(SAXPY).target("gfx1030:xnack-").compile();
    let error = error.unwrap_err().to_string();
    assert!(error.contains("gfx1030 has no xnack setting"), "{error}");
}

fn a_name_resolves_with_and_without_its_ampersand() {
    let compiler = compiler("__global__ void f() {}").name_expression("&f");
    let code = compiler.name_expression("f").compile().unwrap();
    assert_eq!(
        ["&f", "f"].map(|it| code.lowered_name(it)),
        [Some("_Z1fv"); 2]
    );
}

fn a_raw_compilation_in_another_thread_is_no_obstacle() {
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                let (mut program, none) = (ptr::null_mut(), ptr::null_mut());
                let mut options = [c"--offload-arch=gfx90a".as_ptr()];
                let (source, name) = (c"__global__ void k() {}".as_ptr(), c"k.hip".as_ptr());
                // SAFETY: the strings end in NUL, and the counts are right.
                let statuses = unsafe {
                    [
                        hiprtc_sys::hiprtcCreateProgram(&mut program, source, name, 0, none, none),
                        hiprtc_sys::hiprtcCompileProgram(program, 1, options.as_mut_ptr()),
                        hiprtc_sys::hiprtcDestroyProgram(&mut program),
                    ]
                };
                assert!(statuses.iter().all(|status| status.result().is_ok()));
            }
        });
        let compiled = [(); 3].map(|()| compiler(SAXPY).compile());
        is_over.store(true, Relaxed);
        compiled.into_iter().for_each(|code| drop(code.unwrap()));
    });
}

fn main() -> ExitCode {
    let runtime = hip_safe::hip_sys::load().ok();
    // An install that was asked for by name has to work.
    let is_named = ["ROCM_PATH", "HIP_PATH"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    let no_rocm = (runtime.is_none() && !is_named).then_some("needs a ROCm install");
    let has_headers = runtime.is_some_and(|runtime| runtime.include_dir().is_some());
    let no_headers = (!has_headers).then_some("needs ROCm's headers");
    let is_seven = runtime.is_some_and(|runtime| runtime.version().major >= 7);
    let no_host_library = (!is_seven).then_some("needs HIP 7, which finds the host's C++ library");
    let is_amd = std::env::var("HIP_BACKEND").map_or(true, |name| name == "amd");
    let not_raw = no_rocm.or((!is_amd).then_some("HIP_BACKEND keeps raw calls from ROCm"));
    // The first raw call settles whose hiprtc they reach, before any test can choose a back end.
    // SAFETY: the pointers are to temporaries that outlive the call.
    let _ = unsafe { hiprtc_sys::hiprtcVersion(&mut 0, &mut 0) };

    harness::run(harness::tests_without_device! {
        the_reader_understands_what_it_makes: no_rocm,
        the_reader_lists_variables_and_no_other_data: no_rocm,
        templates_headers_and_warnings_work: no_rocm,
        a_compile_error_has_the_line: no_rocm,
        no_target_ends_the_process: no_rocm,
        no_option_ends_the_process: no_rocm,
        no_source_ends_the_process: no_rocm,
        the_cache_tells_targets_apart: no_rocm,
        the_usual_includes_compile: no_rocm,
        rocms_own_headers_are_found: no_headers,
        ordinary_kernels_compile: no_rocm,
        every_type_of_parameter_is_recorded: no_rocm,
        an_error_gives_the_options_and_a_way_to_build_host_code: no_rocm,
        a_define_stays_out_of_rocms_headers: no_headers,
        a_users_own_hip_header_sees_a_define: no_rocm,
        the_hosts_library_serves_what_ours_lacks: no_host_library,
        the_largest_half_is_never_zero: no_rocm,
        no_headers_name_confuses_the_cache: no_rocm,
        bad_names_and_options_are_named: no_rocm,
        a_list_of_targets_gives_a_bundle: no_rocm,
        a_setting_that_the_processor_lacks_is_named: no_rocm,
        a_name_resolves_with_and_without_its_ampersand: no_rocm,
        a_raw_compilation_in_another_thread_is_no_obstacle: not_raw,
    })
}
