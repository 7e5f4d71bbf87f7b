//! Ahead-of-time compilation. The tests that need a ROCm compiler are ignored where there is none.

#[path = "../../ordinary/mod.rs"]
mod ordinary;

use std::fs;
use std::process::{Command, ExitCode};

use amdgpu_abi::{Bundle, CodeObject, Kernel};
use hip_build_support::kernels::{Build, Error};
use hiptensor_test_util::harness;
use tempfile::TempDir;

fn main() -> ExitCode {
    // A target that no compiler knows fails at once, after the search.
    let (_folder, build) = project(&[("k.hip", "")]);
    let absent = matches!(
        build.targets(["gfx9999"]).compile(),
        Err(Error::NoCompiler { .. })
    );
    let no_compiler = absent.then_some("needs a ROCm compiler");
    harness::run(harness::tests_without_device! {
        embedded_source_stands_alone,
        bad_settings_are_named,
        the_bundle_never_replaces_a_header,
        a_quote_in_a_name_is_no_code,
        a_build_touches_only_its_bundle: no_compiler,
        each_target_gets_a_code_object: no_compiler,
        a_switch_reaches_hips_headers: no_compiler,
        a_bundle_has_the_types_of_parameters: no_compiler,
        an_embedded_source_has_the_headers_of_run_time: no_compiler,
        the_largest_half_is_never_zero: no_compiler,
        host_code_is_left_out: no_compiler,
        an_error_shows_file_and_line: no_compiler,
        a_target_that_the_compiler_lacks_is_named: no_compiler,
    })
}

/// A folder with these files, and a build of those that end in `.hip`.
fn project(files: &[(&str, &str)]) -> (TempDir, Build) {
    let folder = TempDir::with_prefix("my kernels").unwrap();
    let mut build = Build::new("k")
        .out_dir(folder.path())
        .include_dir(folder.path().join("inc"));
    fs::create_dir(folder.path().join("inc")).unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        if name.ends_with(".hip") {
            build = build.file(path);
        }
    }
    (folder, build)
}

fn a_switch_reaches_hips_headers() {
    // It is ambiguous beside the header's own operator.
    let source = "__device__ int operator+(const __half&, const __half&) { return 0; }\n\
        __global__ void k(const __half* x, int* y) { *y = x[0] + x[1]; }";
    let (_folder, build) = project(&[("k.hip", source)]);
    let build = build.targets(["gfx90a"]);
    assert!(matches!(build.compile(), Err(Error::Compile { .. })));
    build
        .define("__HIP_NO_HALF_OPERATORS__", "1")
        .compile()
        .unwrap();
}

fn each_target_gets_a_code_object() {
    let (folder, build) = project(&[
        (
            "a.hip",
            "#include <size.h>\nextern \"C\" __global__ void a(float* x, Size) { *x = sinf(*x); }",
        ),
        (
            "b.hip",
            "extern \"C\" __global__ void b(__half* x) { x[threadIdx.x] = __float2half(1); }",
        ),
        ("inc/size.h", "struct Size { char bytes[BYTES]; };"),
    ]);
    let targets = ["gfx90a:xnack-", "gfx1030"];
    let built = build
        .define("BYTES", "12")
        .targets(targets)
        .targets([" GFX1030;gfx90a:xnack-"])
        .compile()
        .unwrap();

    let bytes = fs::read(built.path).unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    assert_eq!((bundle.entries().len(), bundle.source()), (2, None));
    for (entry, target) in bundle.entries().iter().zip(targets) {
        let code = CodeObject::parse(entry.bytes()).unwrap();
        assert_eq!(code.target().to_string(), target);
        assert_eq!(entry.target().as_ref(), Some(code.target()));
        let names: Vec<_> = code.kernels().iter().map(|kernel| kernel.name()).collect();
        assert_eq!(names, ["a", "b"]);
        assert_eq!(code.kernels()[0].args()[1].size(), 12);
    }
    // Cargo would run the script at every build if it were told of a scratch or missing file.
    let own = built
        .dependencies
        .iter()
        .filter_map(|file| file.strip_prefix(&folder).ok());
    assert_eq!(own.collect::<Vec<_>>(), ["a.hip", "b.hip", "inc/size.h"]);
    assert!(built.dependencies.iter().all(|file| file.is_file()));
}

fn kernels_of(source: &str, is_embedded: bool) -> Result<Vec<Kernel>, Error> {
    let (_folder, build) = project(&[("k.hip", source)]);
    let build = build.embed_source(is_embedded);
    let bytes = fs::read(build.targets(["gfx90a"]).compile()?.path).unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    Ok(CodeObject::parse(bundle.entries().last().unwrap().bytes())
        .unwrap()
        .kernels()
        .to_vec())
}

fn a_bundle_has_the_types_of_parameters() {
    ordinary::check_types(&kernels_of(ordinary::TYPES, false).unwrap());
}

fn an_embedded_source_has_the_headers_of_run_time() {
    let own = "#include <hip/hip_cooperative_groups.h>\n#ifndef M_PI\n#define M_PI 3.14f\n#endif\n\
        static_assert(sizeof(M_PI) == 4);\n__global__ void k() { cooperative_groups::this_thread_block().sync(); }";
    kernels_of(own, true).unwrap();
    let error = kernels_of("void run() { hipDeviceSynchronize(); }", true).unwrap_err();
    assert!(error.to_string().contains("no embedded source"), "{error}");
}

fn the_largest_half_is_never_zero() {
    let half = "#include <limits>\n__global__ void k(__half* x) { *x = std::numeric_limits<__half>::max(); }";
    let error = kernels_of(half, false).unwrap_err().to_string();
    assert!(error.contains("no member named 'max'"), "{error}");
}

fn host_code_is_left_out() {
    let source = "typedef unsigned long long uint64_t;\n__global__ void k(float* x) { for (int i : {1, 2}) std::swap(x[0], x[i]); }\n\
        void run(uint64_t n) { k<<<ceil(n / 2.0), 1>>>(0); }";
    assert_eq!(kernels_of(source, false).unwrap().len(), 1);
}

fn an_error_shows_file_and_line() {
    let (_folder, build) = project(&[
        ("k.hip", "#include \"bad.h\""),
        ("bad.h", "\n\nint x = missing;"),
    ]);
    // Embedding the source excuses a missing compiler, not a failing one.
    let error = build
        .targets(["gfx90a"])
        .embed_source(true)
        .compile()
        .unwrap_err();
    assert!(
        format!("{error:?}").contains("bad.h:3:9: error: use of undeclared"),
        "{error}"
    );
}

fn a_target_that_the_compiler_lacks_is_named() {
    let (_folder, build) = project(&[("k.hip", "")]);
    let error = build.targets(["gfx9999"]).compile().unwrap_err();
    assert!(
        matches!(&error, Error::Compile { log, .. } if log.contains("gfx9999")),
        "{error}"
    );
}

fn embedded_source_stands_alone() {
    let source = "\u{feff}#include <hip/hip_runtime.h>\r\n#if 0\n#include \"once.h\"\n#endif\n\
        #include \"once.h\" /* a comment\n#include \"unread.h\"\n*/\n  #  include <guarded.h>\n\
        const char* text = \"/*\";\n#include \"once.h\"\n\
        static_assert(ONCE + GUARDED == SUM && __LINE__ == 11, \"\");";
    let (folder, build) = project(&[
        ("k.hip", source),
        (
            "once.h",
            "#pragma once\n#include <guarded.h>\nenum { ONCE = __LINE__ };",
        ),
        (
            "inc/guarded.h",
            "#ifndef G\n#define G\n#include \"../once.h\"\nenum { GUARDED = 4 };\n#endif",
        ),
        ("unread.h", "/* */ not C++"),
    ]);
    let built = build
        .define("SUM", "7")
        .embed_source(true)
        .compile()
        .unwrap();
    assert_eq!((built.compiler, built.dependencies.len()), (None, 3));
    assert!(built.warnings.first().unwrap().contains("not compiled"));

    let bytes = fs::read(built.path).unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    let flat = bundle.source().unwrap();
    assert!(!flat.contains(folder.path().to_str().unwrap()), "{flat}");
    let elsewhere = TempDir::new().unwrap();
    fs::write(elsewhere.path().join("flat.cpp"), flat).unwrap();
    let mut compiler = Command::new("c++");
    compiler
        .args(["-fsyntax-only", "-Werror", "-nostdinc", "flat.cpp"])
        .current_dir(&elsewhere);
    assert!(compiler.status().unwrap().success(), "{flat}");
}

fn the_bundle_never_replaces_a_header() {
    let (folder, build) = project(&[("k.hip", "#include \"k.h\""), ("k.h", "int x;")]);
    fs::hard_link(folder.path().join("k.h"), folder.path().join("k.hipfb")).unwrap();
    let error = build.embed_source(true).compile().unwrap_err().to_string();
    assert!(error.contains("would be overwritten"), "{error}");
    assert_eq!(fs::read(folder.path().join("k.h")).unwrap(), b"int x;");
}

fn a_quote_in_a_name_is_no_code() {
    let (_folder, build) = project(&[("a\"b.hip", "int first;"), ("a>b.hip", "int second;")]);
    let bytes = fs::read(build.embed_source(true).compile().unwrap().path).unwrap();
    let bundle = Bundle::parse(&bytes).unwrap();
    let flat = bundle.source().unwrap();
    assert!(
        flat.contains("#line 1 \"a\\\"b.hip\"\nint first;"),
        "{flat}"
    );
    assert!(flat.contains("int second;"), "{flat}");

    for name in ["a\"\n#error code\n.hip", "a\">.hip"] {
        let (_folder, build) = project(&[(name, "")]);
        let error = build.embed_source(true).compile().unwrap_err().to_string();
        assert!(error.contains("cannot include the path"), "{error}");
    }
}

fn a_build_touches_only_its_bundle() {
    let (folder, build) = project(&[("k.hip", "")]);
    let own = folder.path().join("k.scratch");
    fs::create_dir(&own).unwrap();
    fs::write(own.join("notes"), "mine").unwrap();
    build.targets(["gfx90a"]).compile().unwrap();
    assert_eq!(fs::read(own.join("notes")).unwrap(), b"mine");
    // They are inc, k.hip, k.hipfb and k.scratch.
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

fn bad_settings_are_named() {
    let (folder, build) = project(&[("k.hip", "")]);
    let targeted = build.clone().targets(["gfx90a"]);
    for (build, cause) in [
        (build.clone(), "have no target"),
        (
            build.targets(["sm_90"]),
            "\"sm_90\" is not an AMD GPU target",
        ),
        (targeted.clone().file("absent.hip"), "absent.hip: "),
        (
            targeted.embed_source(true).compiler("/absent/hipcc"),
            "/absent/hipcc: ",
        ),
        (
            Build::new("k").out_dir(folder.path()).embed_source(true),
            "have no source file",
        ),
        (
            Build::new("../k").embed_source(true),
            "cannot be the name of a file",
        ),
    ] {
        let error = build.compile().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
