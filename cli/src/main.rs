//! The program `hiprs`.

mod build;
mod compare;
mod doctor;
mod inspect;
mod kernel;
mod occupancy;
mod output;
mod save;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use output::{Format, finish, refuse};

/// Tools for HIP kernels and their results
#[derive(Parser)]
#[command(name = "hiprs", version, after_help = AFTER_HELP)]
struct Options {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object in place of text
    #[arg(long, global = true)]
    json: bool,
}

const AFTER_HELP: &str = "\
Example:
  hiprs doctor

The exit status is 0 for success, 1 for a failed check, and 2 for bad input.";

#[derive(Subcommand)]
enum Command {
    Doctor(doctor::Options),
    Build(build::Options),
    Inspect(inspect::Options),
    Compare(compare::Options),
}

fn main() -> ExitCode {
    let format_of = |json| if json { Format::Json } else { Format::Text };
    let (command, format) = match Options::try_parse() {
        Ok(Options { command, json }) => (command, format_of(json)),
        Err(error) => {
            let text = error.to_string();
            let Some(cause) = text.strip_prefix("error: ") else {
                error.exit()
            };
            let json = std::env::args_os().any(|argument| argument == "--json");
            return refuse(cause.trim_end(), format_of(json)).into();
        }
    };
    let status = match command {
        Command::Doctor(options) => finish(Ok(doctor::run(&options)), format),
        Command::Build(options) => finish(build::run(&options), format),
        Command::Inspect(options) => finish(inspect::run(&options), format),
        Command::Compare(options) => finish(compare::run(&options), format),
    };
    status.into()
}
