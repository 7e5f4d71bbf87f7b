//! The CPU device's checks, which this program turns on whatever the machine has.

mod arguments;
mod cuda;
mod kernels;

use hip_safe::rtc::Compiler;
use hip_safe::{Module, Result, Stream};

fn load(stream: &Stream, source: &str) -> Result<Module> {
    stream
        .device()
        .load(&Compiler::new(source).name("test.hip").compile()?)
}

fn main() -> std::process::ExitCode {
    for (name, value) in [("HIP_BACKEND", "cpu"), ("HIP_CPU_CHECK", "1")] {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    device_tests::run_modules([
        ("arguments", arguments::tests()),
        ("cuda", cuda::tests()),
        ("kernels", kernels::tests()),
    ])
}
