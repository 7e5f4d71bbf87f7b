//! What a compilation does to its process and machine, and what they do to it. Each test runs with
//! the device's own compiler and with ROCm's.

mod child;
mod processes;
mod staleness;

use std::process::ExitCode;

use hip_safe::Device;
use hiptensor_test_util::harness::{self, Test, TestResult};

/// A test that gets the target to compile for.
type Case = (&'static str, fn(&str) -> TestResult);

macro_rules! cases {
    ($($test:ident),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}
use cases;

fn main() -> ExitCode {
    if let Some(status) = child::main() {
        return status;
    }
    let lacks_rocm = |device: Device| {
        let is_amd = device.properties().target.starts_with("gfx");
        let missing = hip_safe::hiprtc_sys::load().err().map(|it| it.to_string());
        missing.or(is_amd.then(|| "it is the device's own compiler".to_owned()))
    };
    let mut tests = Vec::new();
    for &(name, case) in [processes::CASES, staleness::CASES].concat().iter() {
        let own = Test::new(name, move |stream| {
            case(&stream.device().properties().target)
        });
        let rocm = Test::new(name, move |_| case("gfx90a")).ignore_if(lacks_rocm);
        tests.extend([own.in_module("device"), rocm.in_module("rocm")]);
    }
    harness::run(tests)
}
