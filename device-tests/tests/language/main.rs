//! The kernel language, feature by feature. Each module's kernels are in the `.hip` file beside it.

mod atomics;
mod blocks;
mod declarations;
mod numbers;
#[path = "../../../hip-safe/tests/ordinary/mod.rs"]
mod ordinary;
mod standard;
mod support;
mod wavefronts;

use hiptensor_test_util::harness;

fn main() -> std::process::ExitCode {
    // Cargo sets it for tests too, and the kernel builder would take this for a build script.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::remove_var("OUT_DIR") };
    let modules = [
        ("atomics", atomics::tests()),
        ("blocks", blocks::tests()),
        ("declarations", declarations::tests()),
        ("numbers", numbers::tests()),
        ("standard", standard::tests()),
        ("wavefronts", wavefronts::tests()),
    ];
    let tests =
        modules.map(|(name, tests)| tests.into_iter().map(move |test| test.in_module(name)));
    harness::run(tests.into_iter().flatten().collect())
}
