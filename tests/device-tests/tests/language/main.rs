//! The kernel language, feature by feature. Each module's kernels are in the `.hip` file beside it.

mod as_on_amd;
mod atomics;
mod blocks;
mod builtins;
mod complex;
mod declarations;
mod expressions;
mod fp8;
mod generated;
mod groups;
mod lanes;
mod narrow_floats;
mod numbers;
#[path = "../../../ordinary/mod.rs"]
mod ordinary;
mod promotions;
mod rare_maths;
mod standard;
mod support;
mod targets;
mod wavefronts;

fn main() -> std::process::ExitCode {
    // Cargo sets it for tests too, and the kernel builder would take this for a build script.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::remove_var("OUT_DIR") };
    device_tests::run_modules([
        ("as_on_amd", as_on_amd::tests()),
        ("atomics", atomics::tests()),
        ("blocks", blocks::tests()),
        ("builtins", builtins::tests()),
        ("complex", complex::tests()),
        ("declarations", declarations::tests()),
        ("generated", generated::tests()),
        ("lanes", lanes::tests()),
        ("fp8", fp8::tests()),
        ("groups", groups::tests()),
        ("narrow_floats", narrow_floats::tests()),
        ("numbers", numbers::tests()),
        ("promotions", promotions::tests()),
        ("rare_maths", rare_maths::tests()),
        ("standard", standard::tests()),
        ("targets", targets::tests()),
        ("wavefronts", wavefronts::tests()),
    ])
}
