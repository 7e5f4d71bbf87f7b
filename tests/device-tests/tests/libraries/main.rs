//! hip-libs on whichever device there is. A library that is not installed has its tests ignored.

mod collectives;
mod fft;
mod gemm;
mod generator;
mod linear;
mod norms;
mod rand;
mod refusals;
mod streams;
mod variables;
mod vectors;

use std::fmt::Debug;

use device_tests::is_cpu;
use hip_libs::{ErrorKind, hipblaslt_sys, hipfft_sys, rccl_sys, rocblas_sys, rocrand_sys};
use hip_safe::hip_sys::{LoadError, LoadErrorKind};
use hiptensor_test_util::harness::{self, Test};

type Provider = fn() -> Result<String, LoadError>;

/// A reason to ignore a test of what only ROCm's own library does.
fn is_not_amd(device: hip_safe::Device) -> Option<String> {
    let is_amd = device.properties().target.starts_with("gfx");
    (!is_amd).then(|| "needs ROCm's own library".to_owned())
}

/// The processor has all of them, so there nothing is ignored.
fn needing(provider: Provider, module: &str, tests: Vec<Test>) -> Vec<Test> {
    let missing = move |_| {
        let error = provider()
            .err()
            .filter(|it| it.kind() == LoadErrorKind::Incomplete && !is_cpu());
        error.map(|it| it.to_string())
    };
    tests
        .into_iter()
        .map(|test| test.in_module(module).ignore_if(missing))
        .collect()
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: hip_libs::Result<T>, kind: ErrorKind, text: &str) {
    let error = outcome.expect_err(text);
    assert!(
        error.kind() == kind && error.to_string().contains(text),
        "expected {kind:?} with {text:?}, got {error:?}"
    );
}

fn main() -> std::process::ExitCode {
    let all = [
        needing(rocblas_sys::provider, "gemm", gemm::tests()),
        needing(rocblas_sys::provider, "vectors", vectors::tests()),
        needing(rocblas_sys::provider, "norms", norms::tests()),
        needing(rocblas_sys::provider, "refusals", refusals::tests()),
        needing(rocblas_sys::provider, "streams", streams::tests()),
        needing(hipfft_sys::provider, "fft", fft::tests()),
        needing(rccl_sys::provider, "collectives", collectives::tests()),
        needing(rocblas_sys::provider, "variables", variables::of_blas()),
        needing(rccl_sys::provider, "variables", variables::of_collectives()),
        needing(hipblaslt_sys::provider, "linear", linear::tests()),
        needing(hipblaslt_sys::provider, "variables", variables::of_linear()),
        needing(rocrand_sys::provider, "generator", generator::tests()),
        needing(rocrand_sys::provider, "rand", rand::tests()),
    ];
    harness::run(all.into_iter().flatten().collect())
}
