//! The standard headers, and the names that a source has without them.

use std::fs;

use hip_build_support::kernels::{Build, Error};
use hip_safe::amdgpu_abi::{CodeObject, Envelope};
use hip_safe::rtc::Compiler;
use hip_safe::{Code, Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::ordinary;
use crate::support::{run, threads};

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        a_users_own_header_wins,
        a_sources_own_definitions_stand,
        the_widest_integers_are_integers,
        every_type_of_parameter_is_recorded,
    ];
    let lacks_host_library = |device: Device| {
        let is_seven = hip_safe::hip_sys::load().is_ok_and(|runtime| runtime.version().major >= 7);
        let has_it = is_seven && device.properties().target.starts_with("gfx");
        (!has_it).then(|| "only HIP 7 finds the host's C++ library".to_owned())
    };
    let with_host_library = Test::new("the_hosts_library", |stream| {
        let source = ordinary::WITH_HOST_LIBRARY;
        check(stream, &Compiler::new(source).compile()?, source)
    });
    all.push(with_host_library.ignore_if(lacks_host_library));
    for &(name, source) in ordinary::KERNELS {
        all.push(Test::new(name, |stream| {
            check(stream, &ordinary::compiler(source).compile()?, source)
        }));
    }
    let lacks_compiler = |_| {
        let failure = ahead_of_time("", "gfx9999", "-O3").err();
        matches!(failure, Some(Error::NoCompiler { .. })).then(|| "needs hipcc".to_owned())
    };
    let built = tests![the_same_kernels_build_ahead_of_time].into_iter();
    all.extend(built.map(|test| test.ignore_if(lacks_compiler)));
    all
}

fn results(stream: &Stream, code: &Code) -> hip_safe::Result<Vec<i32>> {
    run(
        &stream.device().load(code)?,
        stream,
        "k",
        threads(8),
        &[0; 8],
    )
}

fn check(stream: &Stream, code: &Code, source: &str) -> TestResult {
    let found = format!("// expect: {:?}", results(stream, code)?);
    assert_eq!(source.lines().next(), Some(&*found));
    Ok(())
}

fn ahead_of_time(source: &str, target: &str, option: &str) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.hip");
    fs::write(&file, source).unwrap();
    let build = Build::new("k")
        .out_dir(folder.path())
        .file(file)
        .option(option);
    let define = |build: Build, (name, value)| build.define(name, value);
    let build = ordinary::defines(source).fold(build, define);
    Ok(fs::read(build.targets([target]).compile()?.path).unwrap())
}

/// Only an AMD GPU can run them.
fn the_same_kernels_build_ahead_of_time(stream: &Stream) -> TestResult {
    let own = &stream.device().properties().target;
    let target = if own.starts_with("gfx") {
        own
    } else {
        "gfx90a"
    };
    // The second is a machine with no C++ library.
    let options = |&(_, source)| ["-O3", "-nostdinc++"].map(|option| (source, option));
    let all = ordinary::KERNELS.iter().flat_map(options);
    for (source, option) in all.chain([(ordinary::WITH_HOST_LIBRARY, "-O3")]) {
        // SAFETY: the bytes are hipcc's.
        let code = unsafe { Code::from_bytes(&ahead_of_time(source, target, option)?) }?;
        assert_eq!(code.targets().count(), 1);
        if target == own {
            check(stream, &code, source)?;
        }
    }
    Ok(())
}

fn every_type_of_parameter_is_recorded(_: &Stream) -> TestResult {
    let code = Compiler::new(ordinary::TYPES).compile()?;
    match Envelope::parse(code.as_bytes()) {
        Ok(envelope) => ordinary::check_types(envelope.kernels()),
        Err(_) => ordinary::check_types(CodeObject::parse(code.as_bytes())?.kernels()),
    }
    Ok(())
}

const STORE: &str = "extern \"C\" __global__ void k(int* out) { out[threadIdx.x] = VALUE; }";

fn a_users_own_header_wins(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    let source = format!(
        "#include \"math.h\"\n#include <limits>\n#ifndef OWN\n#define OWN 1\n#endif\n{STORE}"
    );
    let compiler = Compiler::new(source).include_path(folder.path());
    let compiler = compiler
        .define("VALUE", "OWN * MEMORY")
        .header("limits", "#define MEMORY 10");
    assert_eq!(results(stream, &compiler.compile()?)?, [10; 8]);
    fs::write(folder.path().join("stdio.h"), "")?;
    fs::write(folder.path().join("math.h"), "#define OWN 2")?;
    assert_eq!(results(stream, &compiler.compile()?)?, [20; 8]);
    Ok(())
}

fn a_sources_own_definitions_stand(stream: &Stream) -> TestResult {
    for own in [
        "#ifndef M_PI\n#define M_PI 3.14f\n#endif\n#define VALUE sizeof(M_PI)",
        "constexpr int INFINITY = 4, VALUE = INFINITY;",
        "struct uint_fast16_t { int x; };\n#define VALUE sizeof(uint_fast16_t)",
        "namespace n { typedef int intptr_t; } using namespace n;\n#define VALUE sizeof(intptr_t)",
        "#include <float.h>\nnamespace n { typedef int intptr_t; } using namespace n;\n\
            #define VALUE sizeof(intptr_t) * (FLT_MAX > 0)",
    ] {
        let code = Compiler::new(format!("{own}\n{STORE}")).compile()?;
        assert_eq!(results(stream, &code)?, [4; 8], "{own}");
    }
    Ok(())
}

fn the_widest_integers_are_integers(stream: &Stream) -> TestResult {
    let source = "#include <limits>\n#include <type_traits>\ntypedef __int128 I;\n\
        #define VALUE std::is_signed<I>::value * sizeof(std::make_unsigned<I>::type) \
        + int(std::numeric_limits<I>::max() >> 124) - 100 * int(std::numeric_limits<I>::min() >> 124)";
    let code = Compiler::new(format!("{source}\n{STORE}")).compile()?;
    assert_eq!(results(stream, &code)?, [823; 8]);
    Ok(())
}
