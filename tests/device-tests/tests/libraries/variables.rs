//! The libraries' own environment variables. Each test runs again in a process that has one set.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use hip_libs::ErrorKind;
use hip_libs::blas::Blas;
use hip_libs::blas::linear::Linear;
use hip_libs::collectives::Communicator;
use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::{assert_refused, is_not_amd};

const IS_CHILD: &str = "HIP_TEST_LIBRARY_VARIABLE_IS_SET";

pub fn of_blas() -> Vec<Test> {
    let tests = tests![kernels_of_another_gpu_are_an_error].into_iter();
    tests.map(|test| test.ignore_if(is_not_amd)).collect()
}

pub fn of_linear() -> Vec<Test> {
    let tests = tests![fused_kernels_of_another_gpu_are_an_error].into_iter();
    tests.map(|test| test.ignore_if(is_not_amd)).collect()
}

pub fn of_collectives() -> Vec<Test> {
    tests![calls_that_block_are_refused]
}

fn run_again(test: &str, variable: &str, value: impl AsRef<OsStr>) -> TestResult {
    // Some installs need a loader of their own.
    let runner = env::var("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER").unwrap_or_default();
    let mut words = (runner.split_whitespace().map(str::to_owned)).chain(env::args().take(1));
    let output = Command::new(words.next().ok_or("this program has no name")?)
        .args(words)
        .arg(test)
        .env(variable, value)
        .env(IS_CHILD, "1")
        .output()?;
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(
        output.status.success() && out.contains(" 1 passed"),
        "{out}{errors}"
    );
    Ok(())
}

fn kernels_of_another_gpu_are_an_error(stream: &Stream) -> TestResult {
    let test = "::kernels_of_another_gpu";
    refuses_other_kernels(test, "ROCBLAS_TENSILE_LIBPATH", || {
        Blas::new(stream).map(drop)
    })
}

fn fused_kernels_of_another_gpu_are_an_error(stream: &Stream) -> TestResult {
    let test = "::fused_kernels_of_another_gpu";
    refuses_other_kernels(test, "HIPBLASLT_TENSILE_LIBPATH", || {
        Linear::new(stream).map(drop)
    })
}

fn refuses_other_kernels(
    test: &str,
    variable: &str,
    make: impl FnOnce() -> hip_libs::Result<()>,
) -> TestResult {
    if env::var_os(IS_CHILD).is_some() {
        assert_refused(make(), ErrorKind::Unavailable, "which has them for gfx803.");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    fs::write(
        folder.path().join("TensileLibrary_lazy_gfx803.dat"),
        "index",
    )?;
    run_again(test, variable, folder.path())
}

fn calls_that_block_are_refused(stream: &Stream) -> TestResult {
    if env::var_os(IS_CHILD).is_none() {
        return run_again("calls_that_block", "NCCL_COMM_BLOCKING", "1");
    }
    let joined = Communicator::for_streams(std::slice::from_ref(stream), Duration::from_secs(60));
    assert_refused(
        joined,
        ErrorKind::InvalidState,
        "NCCL_COMM_BLOCKING is \"1\"",
    );
    Ok(())
}
