//! The subcommands that use ROCm or a device.

mod support;

use std::fs;
use std::process::ExitCode;

use hip_safe::{Code, hiprtc_sys};
use hiptensor_test_util::harness::{self, TestResult};
use support::{hiprs, hiprs_with};
use tempfile::TempDir;

fn folder_with(source: &str) -> std::io::Result<TempDir> {
    let folder = TempDir::new()?;
    fs::write(folder.path().join("k.hip"), source).map(|()| folder)
}

fn doctor_succeeds_on_the_processor_unless_amd_is_required() -> TestResult {
    // A path that names no ROCm keeps the compiler's many targets out of it.
    let on_cpu = [("HIP_BACKEND", "cpu"), ("ROCM_PATH", "/no/such/rocm")];
    let ran = hiprs_with(".", &on_cpu, "doctor");
    assert!(ran.says(0, "Note ").out.starts_with("Kernels will run on "));
    ran.says(0, "the cpu back end has rustfft");
    let found = hiprs_with(".", &on_cpu, "doctor --require amd --json").json(1);
    assert!(found["verdict"].to_string().contains("But amd is required"));
    assert_eq!(found["devices"][0]["target"], "cpu");
    assert!(
        found["problems"][0]["what"]
            .to_string()
            .contains("ROCM_PATH")
    );

    let no_compiler = [on_cpu[0], on_cpu[1], ("CXX", "/no/such/compiler")];
    let ran = hiprs_with(".", &no_compiler, "doctor");
    assert!(
        ran.says(1, "/no/such/compiler")
            .out
            .starts_with("Kernels will not run")
    );
    Ok(())
}

fn doctor_fails_if_the_named_rocm_is_missing() -> TestResult {
    let variables = [("HIP_BACKEND", ""), ("ROCM_PATH", "/no/such/rocm")];
    hiprs_with(".", &variables, "doctor").says(1, "no device can be used: ROCM_PATH names");
    Ok(())
}

fn doctor_notes_that_rocm_sees_no_gpu() -> TestResult {
    let found = hiprs_with(".", &[("HIP_BACKEND", "cpu")], "doctor --json").json(0);
    let notes = found["notes"].to_string();
    assert!(notes.contains("the runtime sees no AMD GPU"), "{notes}");
    Ok(())
}

fn doctor_finds_that_rocblas_has_no_kernels_for_the_gpu() -> TestResult {
    let empty = TempDir::new()?;
    let folder = empty
        .path()
        .to_str()
        .ok_or("the folder's name is not text")?;
    let ran = hiprs_with(
        ".",
        &[("ROCBLAS_TENSILE_LIBPATH", folder)],
        "doctor --require amd --json",
    );
    let problems = ran.json(0)["problems"].to_string();
    assert!(
        problems.contains("rocBLAS has no kernels for gfx"),
        "{problems}"
    );
    Ok(())
}

fn build_names_bad_input() -> TestResult {
    let folder = folder_with("")?;
    hiprs(&folder, "build k.hip --hipcc -- --offload-arch=gfx1100").says(2, "--target");
    hiprs(&folder, "build absent.hip").says(2, "absent.hip: ");
    hiprs(&folder, "build k.hip -t gfx110X-all").says(2, "family of ROCm packages");
    hiprs_with(&folder, &[("ROCM_PATH", "/no/such/rocm")], "build k.hip").says(2, "/no/such/rocm");
    Ok(())
}

fn build_writes_a_bundle_that_hip_safe_takes() -> TestResult {
    let folder = folder_with("template <class T> __global__ void set(T* x) { *x = VALUE; }")?;
    hiprs(&folder, "build k.hip -DVALUE -t gfx90a").says(1, "A template needs --kernel");
    let ran = hiprs(
        &folder,
        "build k.hip -D VALUE=2 -k set<float> -t gfx906;gfx90a -t gfx1030 -o k.hipfb",
    );
    ran.says(0, "C++: void set<float>(float*)")
        .says(0, "occupancy: 8 of 8");
    // SAFETY: ROCm's compiler has just written it.
    let code = unsafe { Code::from_file(folder.path().join("k.hipfb")) }?;
    assert_eq!(
        Vec::from_iter(code.targets()),
        ["gfx906", "gfx90a", "gfx1030"]
    );
    hiprs(
        &folder,
        "build k.hip -DVALUE -k set<int> -t gfx90a -o k.hip",
    )
    .says(2, "would be overwritten");
    hiprs(&folder, "build k.hip -t gfx9999").says(2, "does not know the target gfx9999");
    Ok(())
}

fn a_target_that_refuses_the_source_fails_the_check() -> TestResult {
    let folder =
        folder_with("#ifdef __gfx1030__\n#error not here\n#endif\n__global__ void k() {}")?;
    let ran = hiprs(&folder, "build k.hip -t gfx90a,gfx1030 -o k.hipfb");
    ran.says(1, "gfx90a: compiles")
        .says(1, "gfx1030: FAILED")
        .says(1, "k.hip:2:");
    assert!(!ran.out.contains("--hipcc"));
    assert!(!folder.path().join("k.hipfb").exists());
    Ok(())
}

fn hipcc_takes_a_whole_program() -> TestResult {
    let folder =
        folder_with("#warning mind\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }")?;
    hiprs(&folder, "build k.hip -t gfx90a --hipcc")
        .says(0, "C++: k()")
        .says(0, "warning: mind");
    Ok(())
}

/// Kernels that claim registers by naming them, or shared memory.
fn demanding_kernels() -> String {
    let kernel = |name: String, body: String| {
        format!("extern \"C\" __global__ void __launch_bounds__(256) {name}(int* x) {{ {body} }}\n")
    };
    let vectors =
        [3, 24, 47, 63, 64, 72, 96, 127, 128, 170, 200, 255].map(|last| format!("v{last}"));
    let scalars = [70, 78, 90, 99].map(|last| format!("s{last}"));
    let claim = |name: String| kernel(name.clone(), format!("asm volatile(\"\" ::: \"{name}\");"));
    let share = |ints: u32| {
        let body = format!("__shared__ int s[{ints}]; s[*x] = 1; __syncthreads(); *x = s[x[1]];");
        kernel(format!("shares_{ints}"), body)
    };
    let held_back =
        "__global__ __attribute__((amdgpu_waves_per_eu(1, 2))) __launch_bounds__(64) void k() {}";
    let claims = vectors.into_iter().chain(scalars).map(claim);
    let shares = [1024, 3072, 4096, 8192, 10240, 16384].map(share);
    claims.chain(shares).collect::<String>() + held_back
}

fn occupancy_is_what_the_compiler_reckons() -> TestResult {
    let folder = folder_with(&demanding_kernels())?;
    let all = "gfx906,gfx908,gfx90a,gfx942,gfx950,gfx1010,gfx1030,gfx1100,gfx1102,gfx1150,gfx1151,gfx1201";
    for (targets, option) in [
        (all, ""),
        ("gfx1100", "-mcumode"),
        ("gfx1030", "-mwavefrontsize64"),
    ] {
        let remarks = "-Rpass-analysis=kernel-resource-usage";
        let found = hiprs(
            &folder,
            &format!("build k.hip --json -t {targets} -- {remarks} {option}"),
        )
        .json(0);
        for build in found["targets"].as_array().ok_or("no targets")? {
            let remarks = build["log"]
                .as_str()
                .ok_or("no log")?
                .split("Occupancy [waves/SIMD]: ")
                .skip(1);
            let theirs: Vec<_> = remarks
                .filter_map(|it| it.split_whitespace().next())
                .collect();
            let kernels = build["kernels"].as_array().ok_or("no kernels")?.iter();
            let ours: Vec<_> = kernels
                .map(|it| it["occupancy"]["wavefronts"].to_string())
                .collect();
            assert_eq!(ours.len(), 23);
            assert_eq!(ours, theirs, "{} {option}", build["target"]);
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let processors = hiprtc_sys::load().and_then(|it| it.processors());
    // An install that was asked for by name has to work.
    let no_rocm = (processors.is_err() && std::env::var_os("ROCM_PATH").is_none())
        .then_some("needs a ROCm install");
    let is_recent = hip_safe::hip_sys::load().is_ok_and(|it| it.version().major >= 7);
    let old_rocm = no_rocm.or((!is_recent).then_some("needs HIP 7"));
    let no_hipcc = std::env::var_os("HIPCXX")
        .is_none()
        .then_some("needs HIPCXX to name a compiler");
    let has_rocblas = matches!(hip_safe::backend(), Ok(hip_safe::Backend::Amd))
        && hip_libs::rocblas_sys::load().is_ok();
    let no_rocblas = (!has_rocblas).then_some("needs an AMD GPU and rocBLAS");
    let sees_gpu = hip_safe::hip_sys::load().is_ok_and(|it| matches!(it.device_count(), Ok(1..)));
    let no_idle_rocm = no_rocm.or(sees_gpu.then_some("needs a machine without an AMD GPU"));
    harness::run(harness::tests_without_device! {
        doctor_succeeds_on_the_processor_unless_amd_is_required,
        doctor_fails_if_the_named_rocm_is_missing,
        doctor_notes_that_rocm_sees_no_gpu: no_idle_rocm,
        doctor_finds_that_rocblas_has_no_kernels_for_the_gpu: no_rocblas,
        build_names_bad_input,
        build_writes_a_bundle_that_hip_safe_takes: no_rocm,
        a_target_that_refuses_the_source_fails_the_check: no_rocm,
        hipcc_takes_a_whole_program: no_hipcc,
        occupancy_is_what_the_compiler_reckons: old_rocm,
    })
}
