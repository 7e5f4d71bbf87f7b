//! Runs the program.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

/// Starts in `folder`, through the `wrapper`'s words, and as cargo started the test: some installs
/// need a loader of their own.
pub fn command(folder: impl AsRef<Path>, wrapper: &[&str], arguments: &str) -> Command {
    let runner = std::env::var("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER").unwrap_or_default();
    let mut words = (wrapper.iter().copied())
        .chain(runner.split_whitespace())
        .chain([env!("CARGO_BIN_EXE_hiprs")]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(arguments.split_whitespace());
    command.current_dir(folder);
    command
}

pub fn hiprs_with(folder: impl AsRef<Path>, variables: &[(&str, &str)], arguments: &str) -> Ran {
    Ran::of(command(folder, &[], arguments).envs(variables.iter().copied()))
}

pub fn hiprs(folder: impl AsRef<Path>, arguments: &str) -> Ran {
    hiprs_with(folder, &[], arguments)
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            errors: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Bad input is named on standard error, and all else on standard output.
    #[track_caller]
    pub fn says(&self, status: i32, text: &str) -> &Self {
        let said = if self.errors.is_empty() {
            &self.out
        } else {
            &self.errors
        };
        assert!(
            self.status == status && said.contains(text),
            "expected {status} and {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self, status: i32) -> Value {
        assert_eq!(self.status, status, "{self:#?}");
        serde_json::from_str(&self.out).unwrap()
    }
}
