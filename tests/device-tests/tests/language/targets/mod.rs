//! The GPU that a device is or stands for, as its kernels see it.

mod builtins;
mod matrix;

use std::env;

use device_tests::this_program;
use hip_safe::rtc::Compiler;
use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::expressions::since_hip_7;
use crate::support::{run, threads};

pub fn tests() -> Vec<Test> {
    let mut all = since_hip_7(tests![macros_and_builtins_are_those_of_the_target]);
    all = all
        .into_iter()
        .map(|test| test.ignore_if(|it| unless_on(it, &["gfx"])))
        .collect();
    // The suite runs at both wavefronts, and so on the two default targets.
    for (target, wavefront) in [
        ("gfx90a", 64),
        ("gfx950", 64),
        ("gfx1030", 32),
        ("gfx1201", 32),
    ] {
        let is_elsewhere = move |device: Device| {
            let is_cpu = device_tests::is_cpu();
            (!is_cpu || device.properties().wavefront_size != wavefront)
                .then(|| format!("needs the CPU device at wavefront {wavefront}"))
        };
        let body = move || passes_on(target);
        all.push(
            Test::without_device(format!("the_cpu_stands_for_{target}"), body)
                .ignore_if(is_elsewhere),
        );
    }
    for (module, tests) in [("builtins", builtins::tests()), ("matrix", matrix::tests())] {
        all.extend(tests.into_iter().map(|test| test.in_module(module)));
    }
    all
}

pub fn gpu_of(device: Device) -> String {
    let properties = device.properties();
    let chosen = env::var("HIP_CPU_TARGET")
        .ok()
        .filter(|name| !name.is_empty());
    match (
        properties.target.split(':').next().unwrap(),
        properties.wavefront_size,
    ) {
        ("cpu", 32) => chosen.unwrap_or("gfx1100".into()),
        ("cpu", _) => chosen.unwrap_or("gfx942".into()),
        (name, _) => name.to_owned(),
    }
}

/// A reason to ignore a test on a GPU whose name has none of these starts.
pub fn unless_on(device: Device, targets: &[&str]) -> Option<String> {
    let own = gpu_of(device);
    (!targets.iter().any(|start| own.starts_with(start)))
        .then(|| format!("needs one of {targets:?}, not {own}"))
}

pub fn lacks_clang() -> Option<String> {
    let probe = Compiler::new(
        "#if !defined(__clang__) || defined(__HIP_CPU_GCC__)\n#error\n#endif\n__global__ void k() {}",
    );
    probe.compile().err().map(|_| "needs clang++".to_owned())
}

/// Runs the tests that depend on the target in a process of their own.
fn passes_on(target: &str) -> TestResult {
    let filters = ["targets::", "--skip", "the_cpu_stands_for"];
    let output = this_program()
        .env("HIP_CPU_TARGET", target)
        .args(filters)
        .output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let has_run = printed.contains("test result: ok") && !printed.contains(" 0 passed");
    assert!(
        output.status.success() && has_run,
        "{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

fn macros_and_builtins_are_those_of_the_target(stream: &Stream) -> TestResult {
    let gpu = gpu_of(stream.device());
    let is = |starts: &[&str]| starts.iter().any(|start| gpu.starts_with(start));
    let own = format!("defined(__{gpu}__) && __AMDGCN__ && __AMDGPU__ && __HAS_FP64__");
    let conditions = [
        (&*own, true),
        (
            "defined(__GFX9__)",
            stream.device().properties().wavefront_size == 64,
        ),
        ("defined(__GFX10__)", is(&["gfx10"])),
        ("defined(__GFX11__)", is(&["gfx11"])),
        ("defined(__GFX12__)", is(&["gfx12"])),
        ("__AMDGCN_CUMODE__", is(&["gfx9"])),
        ("defined(__HIP_NO_IMAGE_SUPPORT)", is(&["gfx94", "gfx95"])),
        ("HIP_FP8_TYPE_OCP", !is(&["gfx942"])),
        ("HIP_FP8_TYPE_FNUZ", !is(&["gfx950", "gfx120"])),
        (
            "__has_builtin(__builtin_expect) && !__has_builtin(__builtin_absent)",
            true,
        ),
        ("__has_builtin(__builtin_amdgcn_readlane)", true),
        ("HAS(__builtin_amdgcn_sudot4)", is(&["gfx11", "gfx12"])),
        (
            "__has_builtin(__builtin_amdgcn_permlanex16)",
            !is(&["gfx9"]),
        ),
        (
            "__has_builtin(__builtin_amdgcn_mfma_f32_16x16x32_f16)",
            is(&["gfx950"]),
        ),
    ];
    let stores = conditions.map(|(test, _)| format!("*out++ =\n#if {test}\n1 +\n#endif\n0;\n"));
    let source = format!(
        "#include <hip/hip_runtime.h>\n#include <hip/hip_fp8.h>\n#define HAS(x) __has_builtin(x)\n\
         extern \"C\" __global__ void k(int* out) {{\n{}}}",
        stores.concat()
    );
    let module = stream.device().load(&Compiler::new(source).compile()?)?;
    let found = run(&module, stream, "k", threads(1), &conditions.map(|_| -1))?;
    for ((condition, holds), found) in conditions.into_iter().zip(found) {
        assert_eq!(found, i32::from(holds), "{condition} on {gpu}");
    }
    Ok(())
}
