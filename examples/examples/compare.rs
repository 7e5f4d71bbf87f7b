//! `hiprs compare`. It exits with 0 if two files agree, 1 if not, and 2 on a bad file or option.

use std::process::ExitCode;

use clap::Parser;
use hip_cli::compare::{Options, run};
use hip_cli::output::{Format, finish};

fn main() -> ExitCode {
    finish(run(&Options::parse()), Format::Text).into()
}
