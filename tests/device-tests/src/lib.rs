//! What the suites share.

use std::process::ExitCode;

use hip_safe::Device;
use hiptensor_test_util::harness::{self, Test};

/// Runs each module's tests under its name.
pub fn run_modules(modules: impl IntoIterator<Item = (&'static str, Vec<Test>)>) -> ExitCode {
    let named = |(module, tests): (&'static str, Vec<Test>)| {
        tests.into_iter().map(move |test| test.in_module(module))
    };
    harness::run(modules.into_iter().flat_map(named).collect())
}

/// A reason to ignore a test.
pub fn lacks_a_second_device(_: Device) -> Option<String> {
    Device::new(1).err().map(|_| "needs two devices".to_owned())
}
