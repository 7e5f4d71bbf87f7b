//! `hiprs doctor`.

mod devices;
mod rocm;
mod text;

use std::fmt::Display;
use std::time::Duration;

use clap::Parser;
use hip_safe::Backend;
use hip_safe::hip_sys::{BINDINGS, LoadError};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::output::{Findings, Status};

/// The thread's index needs ROCm's device libraries, which some targets lack.
const KERNEL: &str = r#"extern "C" __global__ void answer(int* x) { x[threadIdx.x] = 42; }"#;

/// Says whether kernels will run and on what, and what to do about each problem
#[derive(Parser)]
#[command(after_help = "Example:\n  hiprs doctor --require amd")]
pub struct Options {
    /// Fail unless kernels run on this back end
    #[arg(long, value_name = "BACKEND", value_parser = ["amd", "cuda", "cpu"])]
    require: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Diagnosis {
    passed: bool,
    verdict: String,
    install: Option<rocm::Install>,
    bindings: String,
    runtime: Option<rocm::Loaded>,
    compiler: Option<rocm::Compiler>,
    backend: Option<String>,
    devices: Vec<devices::Description>,
    libraries: Vec<rocm::Library>,
    problems: Vec<Problem>,
    /// Problems with ROCm, on a machine that does well without it.
    notes: Vec<Problem>,
}

#[derive(Serialize)]
struct Problem {
    what: String,
    remedy: &'static str,
}

impl Problem {
    fn new(what: impl Display, remedy: &'static str) -> Self {
        Self {
            what: what.to_string(),
            remedy,
        }
    }
}

impl From<LoadError> for Problem {
    fn from(error: LoadError) -> Self {
        Self::new(&error, error.remedy())
    }
}

pub fn run(options: &Options) -> Diagnosis {
    let spinner = ProgressBar::new_spinner().with_message("Trying the compiler and the devices");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let mut found = Diagnosis {
        bindings: BINDINGS.to_string(),
        ..Diagnosis::default()
    };
    found.examine_rocm();
    let unusable = found.examine_devices().err();
    found.examine_libraries();
    spinner.finish_and_clear();

    let required = options.require.as_ref();
    let unmet = required.filter(|&name| Some(name) != found.backend.as_ref());
    found.passed = unusable.is_none() && unmet.is_none();
    found.verdict = match (&unusable, unmet) {
        (Some(_), _) => "Kernels will not run: see the problems below.".to_owned(),
        (None, None) => format!("Kernels will run on {}.", found.hardware()),
        (None, Some(name)) => format!(
            "Kernels will run on {}. But {name} is required.",
            found.hardware()
        ),
    };
    let needs_rocm = required.is_some_and(|name| name == "amd")
        || matches!(hip_safe::backend(), Ok(Backend::Amd) | Err(_));
    if !needs_rocm {
        found.notes = std::mem::take(&mut found.problems);
    }
    found.problems.extend(unusable.or(unmet.map(|name| {
        Problem::new(
            format_args!("the {name} back end was not chosen"),
            "Set HIP_BACKEND to its name, which forces it or says why it cannot run.",
        )
    })));
    found
}

impl Findings for Diagnosis {
    fn status(&self) -> Status {
        Status::of(self.passed)
    }
}
