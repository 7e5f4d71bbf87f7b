//! `hiprs build` on awkward sources, outputs and disks, with each of the two compilers.

mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, ExitCode};

use amdgpu_abi::Bundle;
use hip_safe::hiprtc_sys;
use hiptensor_test_util::harness::{self, Test, TestResult};
use support::{Ran, command, hiprs, hiprs_with};
use tempfile::TempDir;

const KERNEL: &str =
    "#include \"value.h\"\nextern \"C\" __global__ void k(int* x) { *x = VALUE; }\n";
const HEADER: &str = "#define VALUE 1\n";

/// Each takes the start of the command line.
type Case = fn(&str) -> TestResult;

fn project() -> std::io::Result<TempDir> {
    let folder = TempDir::new()?;
    fs::write(folder.path().join("k.hip"), KERNEL)?;
    fs::write(folder.path().join("value.h"), HEADER)?;
    Ok(folder)
}

fn an_input_is_never_overwritten(build: &str) -> TestResult {
    let folder = project()?;
    let path = |name| folder.path().join(name);
    fs::hard_link(path("k.hip"), path("hard"))?;
    fs::hard_link(path("value.h"), path("hard.h"))?;
    symlink("value.h", path("soft.h"))?;
    // With hiprtc, the first compiles and the rest come from the cache.
    for output in ["value.h", "hard", "hard.h", "soft.h"] {
        let cache = [("HIP_KERNEL_CACHE", "cache")];
        hiprs_with(&folder, &cache, &format!("{build} k.hip -o {output}"))
            .says(2, "would be overwritten");
    }
    // Such a source is never cached, so nothing else keeps a list of its headers.
    fs::write(path("dated.hip"), format!("{KERNEL}// __DATE__"))?;
    hiprs(&folder, &format!("{build} dated.hip -o value.h")).says(2, "would be overwritten");
    // Only another build reads this one.
    fs::write(path("other.h"), HEADER)?;
    hiprs(&folder, &format!("{build} k.hip -o other.h")).says(2, "holds text");
    fs::write(path("binary.h"), "// \0")?;
    fs::write(
        path("binary.hip"),
        format!("#include \"binary.h\"\n{KERNEL}"),
    )?;
    hiprs(&folder, &format!("{build} binary.hip -o binary.h")).says(2, "the input");
    assert_eq!(fs::read_to_string(path("k.hip"))?, KERNEL);
    assert_eq!(fs::read_to_string(path("value.h"))?, HEADER);
    Ok(())
}

fn a_bundle_on_standard_output_stands_alone(build: &str) -> TestResult {
    let folder = project()?;
    let piped = command(&folder, &[], &format!("{build} k.hip -o /dev/stdout")).output()?;
    let bundle = Bundle::parse(&piped.stdout)?;
    assert!(piped.stdout.ends_with(bundle.entries()[0].bytes()));
    assert!(String::from_utf8(piped.stderr)?.starts_with("gfx90a: compiles"));
    Ok(())
}

fn latin_1_bytes_reach_the_compiler(build: &str) -> TestResult {
    let folder = project()?;
    let start =
        b"// Andr\xe9\nstatic_assert(sizeof(\"\xe9\") == 2 && \"\xe9\"[0] == '\\xe9', \"\");\n";
    fs::write(
        folder.path().join("k.hip"),
        [start, KERNEL.as_bytes()].concat(),
    )?;
    let found = hiprs(&folder, &format!("{build} k.hip --json")).json(0);
    assert_eq!(found["targets"][0]["kernels"][0]["name"], "k");
    Ok(())
}

fn paths_stay_paths(build: &str) -> TestResult {
    let folder = project()?;
    let odd = folder.path().join("a\" $(touch ran) `touch ran`; b");
    fs::create_dir(&odd)?;
    fs::write(odd.join("k\".hip"), KERNEL)?;
    fs::write(odd.join("value.h"), HEADER)?;
    let mut hiprs = command(&folder, &[], build);
    hiprs.arg(odd.join("k\".hip")).env("TMPDIR", &odd);
    Ran::of(hiprs.env("HIP_KERNEL_CACHE", "off")).says(0, "  k\n");
    assert!(!folder.path().join("ran").exists());
    Ok(())
}

/// Runs a script, and then the rest of the command, with a disk of this size at `small`.
fn with_small_disk(folder: &Path, kib: u32, arguments: &str, script: &str) -> Ran {
    let script = format!("mkdir -p small && mount -t tmpfs -o size={kib}k none small && {script}");
    let mut hiprs = command(
        folder,
        &["unshare", "-rm", "sh", "-c", &script, "sh"],
        arguments,
    );
    Ran::of(hiprs.env("HIP_KERNEL_CACHE", "off"))
}

fn a_full_disk_keeps_the_earlier_output(build: &str) -> TestResult {
    let folder = project()?;
    let script = r#"printf 'earlier\0' > small/out; "$@"; status=$?; ls -A small; cat small/out; exit $status"#;
    let ran = with_small_disk(
        folder.path(),
        4,
        &format!("{build} k.hip -o small/out"),
        script,
    );
    assert_eq!(ran.says(2, "No space left").out, "out\nearlier\0");
    Ok(())
}

fn a_full_tmpdir_is_not_the_sources_fault(build: &str) -> TestResult {
    let folder = project()?;
    // Its code takes 2 MB, so the room runs out at each step in turn, up to the linker's.
    let source = "__device__ int big[500000] = {1}; __global__ void k(int* x) { *x = big[*x]; }";
    fs::write(folder.path().join("k.hip"), source)?;
    for kib in [4, 64, 1500, 3200] {
        let script = r#"TMPDIR=$PWD/small exec "$@""#;
        with_small_disk(folder.path(), kib, &format!("{build} k.hip"), script)
            .says(2, "TMPDIR")
            .says(2, "No space left");
    }
    Ok(())
}

fn main() -> ExitCode {
    // An install that was asked for by name has to work.
    let no_rocm = (hiprtc_sys::load().is_err() && std::env::var_os("ROCM_PATH").is_none())
        .then_some("needs a ROCm install");
    let no_hipcc =
        (std::env::var_os("HIPCXX").is_none()).then_some("needs HIPCXX to name a compiler");
    let mount = Command::new("unshare")
        .args(["-rm", "mount", "-t", "tmpfs", "none"])
        .arg(std::env::temp_dir())
        .output();
    let no_mount = (!mount.is_ok_and(|ended| ended.status.success()))
        .then_some("needs a mount namespace of its own");

    macro_rules! cases {
        ($($case:ident: $reason:expr),*) => { [$((stringify!($case), $case as Case, $reason)),*] };
    }
    let cases = cases![
        an_input_is_never_overwritten: None,
        a_bundle_on_standard_output_stands_alone: None,
        latin_1_bytes_reach_the_compiler: None,
        paths_stay_paths: None,
        a_full_disk_keeps_the_earlier_output: no_mount,
        a_full_tmpdir_is_not_the_sources_fault: no_mount
    ];
    let mut tests = Vec::new();
    for (compiler, build, absent) in [
        ("hiprtc", "build -t gfx90a", no_rocm),
        ("hipcc", "build -t gfx90a --hipcc", no_hipcc),
    ] {
        for (name, case, reason) in cases {
            let test = Test::without_device(name, move || case(build));
            tests.push(test.in_module(compiler).ignore_for(absent.or(reason)));
        }
    }
    harness::run(tests)
}
