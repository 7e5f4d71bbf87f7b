//! `Check`, and the references that are formulas, on kernels as users write them.

mod cases;
mod model;
mod operators;

use std::process::ExitCode;

fn main() -> ExitCode {
    device_tests::run_modules([
        ("cases", cases::tests()),
        ("model", model::tests()),
        ("operators", operators::tests()),
    ])
}
