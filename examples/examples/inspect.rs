//! `hiprs inspect`, but a bad file gives the exit status 1.
//!
//! `cargo run --example inspect -- amdgpu-abi/tests/fixtures/compressed.hipfb`

use std::process::ExitCode;

use clap::Parser;
use hip_cli::inspect::{Options, run};
use hip_cli::output::{Format, Status, finish};

fn main() -> ExitCode {
    let status = finish(run(&Options::parse()), Format::Text);
    status.min(Status::Failed).into()
}
