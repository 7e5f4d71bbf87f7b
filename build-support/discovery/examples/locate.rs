//! Prints the root of the ROCm install that a build would use, or fails with the places tried.

use std::process::ExitCode;

fn main() -> ExitCode {
    match hip_discovery::find() {
        Ok(install) => {
            println!("{}", install.root().display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
