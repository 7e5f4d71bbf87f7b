//! `Check`, and the references that are formulas, on kernels as users write them.

mod cases;
mod operators;
mod planted;

use std::process::ExitCode;

fn main() -> ExitCode {
    device_tests::run_modules([
        ("cases", cases::tests()),
        ("operators", operators::tests()),
        ("planted", planted::tests()),
    ])
}
