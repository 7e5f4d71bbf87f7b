//! `hiprs doctor`, but any problem gives the exit status 1, even the lack of an AMD GPU.

use std::process::ExitCode;

use hip_cli::doctor::{Options, run};
use hip_cli::output::{Format, Status, finish};

fn main() -> ExitCode {
    let diagnosis = run(&Options::default());
    let status = Status::of(diagnosis.is_flawless());
    finish(Ok(diagnosis), Format::Text).max(status).into()
}
