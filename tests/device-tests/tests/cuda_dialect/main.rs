//! The CUDA dialect: its values, its sources, and what it refuses.

mod sources;
mod values;

fn main() -> std::process::ExitCode {
    // Cargo sets it for tests too, and the kernel builder would take this for a build script.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::remove_var("OUT_DIR") };
    device_tests::run_modules([("sources", sources::tests()), ("values", values::tests())])
}
