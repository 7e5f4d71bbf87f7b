//! Compiles the kernels with ROCm's own hiprtc, for targets that need not be at hand.

use std::process::{Command, ExitCode};

use hip_safe::amdgpu_abi::CodeObject;
use hip_safe::rtc::Compiler;
use hip_safe::{Code, hiprtc_sys};
use hiptensor_test_util::DataType::{self, *};
use hiptensor_test_util::harness::{self, Test};
use hiptensor_test_util::kernel_compilers;

type Failed = Box<dyn std::error::Error>;

/// hipTensor's targets. ROCm 6.4 knows all but the last.
const TARGETS: [&str; 15] = [
    "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150",
    "gfx1151", "gfx1152", "gfx1153", "gfx1200", "gfx1201", "gfx1250",
];

fn build(compiler: Compiler, target: &str) -> Result<Code, Failed> {
    let code = compiler.target(target).compile()?;
    assert_eq!(code.log(), "", "the compiler warns");
    let object = CodeObject::parse(code.as_bytes())?;
    assert_eq!(object.target().processor(), target);
    assert_eq!(object.kernels().len(), 1);
    Ok(code)
}

/// The kernels behind `fill` and `compare`.
fn build_usual(data_type: DataType, target: &str) -> Result<Vec<Code>, Failed> {
    let usual = kernel_compilers([data_type; 2], 0).into_iter().take(2);
    usual.map(|compiler| build(compiler, target)).collect()
}

fn compiles(target: &str) -> Result<(), Failed> {
    build_usual(F16, target).map(drop)
}

fn every_pattern_and_measure_compiles(target: &str) -> Result<(), Failed> {
    for (types, rank) in [
        ([ComplexBf16, ComplexF64], 3),
        ([I64, I64], 0),
        ([Bool, Bool], 0),
    ] {
        for compiler in kernel_compilers(types, rank) {
            build(compiler, target)?;
        }
    }
    Ok(())
}

fn assert_no_spills(codes: Vec<Code>, data_type: DataType) -> Result<(), Failed> {
    for code in codes {
        let object = CodeObject::parse(code.as_bytes())?;
        let kernel = &object.kernels()[0];
        let spills = [
            kernel.scalar_spills(),
            kernel.vector_spills(),
            kernel.private_bytes(),
        ];
        assert_eq!(spills, [0; 3], "{} of {data_type}", kernel.name());
    }
    Ok(())
}

fn has_no_spills(target: &str) -> Result<(), Failed> {
    for data_type in [F8E4M3Fn, I8, F16, Bf16, F32, F64] {
        assert_no_spills(build_usual(data_type, target)?, data_type)?;
    }
    let all = kernel_compilers([F32; 2], 6).into_iter();
    let codes = all.map(|compiler| build(compiler, target));
    assert_no_spills(codes.collect::<Result<_, _>>()?, F32)
}

fn moves_16_bytes_at_once(target: &str) -> Result<(), Failed> {
    let program = disassembler(target)?;
    let width = if target.starts_with("gfx9") {
        "dwordx4"
    } else {
        "b128"
    };
    for data_type in [F16, Bf16, F32, F64] {
        let codes = build_usual(data_type, target)?;
        for (code, (access, at_least)) in codes.iter().zip([("store", 1), ("load", 2)]) {
            let file = tempfile::NamedTempFile::new()?;
            std::fs::write(&file, code.as_bytes())?;
            let output = Command::new(&program).arg("-d").arg(file.path()).output()?;
            assert!(output.status.success(), "{output:?}");
            let instruction = format!("global_{access}_{width}");
            let count = String::from_utf8(output.stdout)?
                .matches(&instruction)
                .count();
            assert!(
                count >= at_least,
                "{count} of {instruction} for {data_type}"
            );
        }
    }
    Ok(())
}

fn fp8_names_compile(target: &str) -> Result<(), Failed> {
    let mut source = String::from("extern \"C\" __global__ void nothing() {}\n");
    let native = match target {
        "gfx942" => [F8E4M3Fnuz, F8E5M2Fnuz],
        _ => [F8E4M3Fn, F8E5M2],
    };
    for data_type in native {
        let (header, name) = (data_type.cpp_header().ok_or("none")?, data_type.cpp_name());
        source += &format!("#include <{header}>\nstatic_assert(sizeof({name}) == 1, \"\");\n");
    }
    Compiler::new(source).target(target).compile()?;
    Ok(())
}

fn an_unknown_target_is_an_error(target: &str) -> Result<(), Failed> {
    let error = compiles(target).err().ok_or("it compiled")?;
    assert!(error.to_string().contains(target), "{error:?}");
    Ok(())
}

/// An llvm-objdump that knows the target.
fn disassembler(target: &str) -> Result<String, String> {
    let rocm = std::env::var("ROCM_PATH").unwrap_or_else(|_| "/opt/rocm".into());
    let usual = [
        format!("{rocm}/llvm/bin/llvm-objdump"),
        "llvm-objdump".into(),
    ];
    let numbered = (17..30).map(|version| format!("llvm-objdump-{version}"));
    // It lists its processors only when it has a file to disassemble.
    let knows_target = |program: &String| {
        let output = Command::new(program)
            .args(["--triple=amdgcn--amdhsa", "--mcpu=help", "-d", "/bin/sh"])
            .output();
        output.is_ok_and(|output| String::from_utf8_lossy(&output.stderr).contains(target))
    };
    let found = usual.into_iter().chain(numbered).find(knows_target);
    found.ok_or_else(|| format!("no llvm-objdump knows {target}"))
}

/// The reason to ignore a test, unless hiprtc's knowledge of the target is as `expected`.
fn hiprtc_knows(target: &str, expected: bool) -> Result<(), String> {
    let absent = |error: hip_safe::hip_sys::LoadError| {
        let text = error.to_string();
        format!(
            "no ROCm compiler: {}",
            text.lines().next().unwrap_or_default()
        )
    };
    let processors = hiprtc_sys::load()
        .map_err(absent)?
        .processors()
        .map_err(absent)?;
    match processors.iter().any(|name| name == target) {
        known if known == expected => Ok(()),
        true => Err(format!("this hiprtc knows {target}")),
        false => Err(format!("this hiprtc does not know {target}")),
    }
}

fn main() -> ExitCode {
    let mut tests = Vec::new();
    macro_rules! add {
        ($test:ident, $target:expr, $condition:expr) => {{
            let test = Test::without_device(stringify!($test), move || $test($target));
            tests.push(test.in_module($target).ignore_for($condition.err()));
        }};
    }
    for target in TARGETS {
        add!(compiles, target, hiprtc_knows(target, true));
    }
    for target in ["gfx942", "gfx1100"] {
        add!(has_no_spills, target, hiprtc_knows(target, true));
        let tools = hiprtc_knows(target, true).and_then(|()| disassembler(target).map(drop));
        add!(moves_16_bytes_at_once, target, tools);
    }
    for target in ["gfx942", "gfx950"] {
        // The header is whole in the releases that know gfx950.
        add!(fp8_names_compile, target, hiprtc_knows("gfx950", true));
    }
    add!(
        every_pattern_and_measure_compiles,
        "gfx90a",
        hiprtc_knows("gfx90a", true)
    );
    add!(
        an_unknown_target_is_an_error,
        "gfx1250",
        hiprtc_knows("gfx1250", false)
    );
    harness::run(tests)
}
