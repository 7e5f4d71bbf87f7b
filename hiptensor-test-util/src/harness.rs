//! A runner for device tests that reports those a device cannot run as ignored, with the reason.
//!
//! It takes the options of Rust's own harness and works under nextest. Turn on this crate's feature
//! `harness`, and give the test target `harness = false` in `Cargo.toml` and a `main`:
//!
//! ```no_run
//! use hip_safe::Stream;
//! use hiptensor_test_util::harness::{self, Test, TestResult};
//! use hiptensor_test_util::{Capability, tests};
//!
//! fn starts_at_zero(stream: &Stream) -> TestResult {
//!     assert_eq!(stream.zeros::<f64>(2)?.to_vec()?, [0.0; 2]);
//!     Ok(())
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let mut all = tests![starts_at_zero];
//!     all.push(Test::new("only_with_f64", starts_at_zero).needs(Capability::F64));
//!     harness::run(all)
//! }
//! ```

use std::process::ExitCode;

use hip_safe::{Device, Stream};
use libtest_mimic::{Arguments, Completion, Trial};

use crate::{Capability, test_stream};

/// What a test returns.
pub type TestResult = Result<(), Box<dyn std::error::Error>>;

type Body = Box<dyn FnOnce(&Stream) -> TestResult + Send>;
type Condition = Box<dyn Fn(Device) -> Option<String>>;

/// One test, which gets a stream of its own on device 0. With no device it fails.
#[must_use = "a test does nothing until it is passed to `run`"]
pub struct Test {
    name: String,
    body: Body,
    conditions: Vec<Condition>,
}

impl Test {
    /// A test that runs `body`.
    pub fn new(
        name: impl Into<String>,
        body: impl FnOnce(&Stream) -> TestResult + Send + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            body: Box::new(body),
            conditions: Vec::new(),
        }
    }

    /// The name that filters match.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Puts `module::` before the name.
    pub fn in_module(mut self, module: &str) -> Self {
        self.name = format!("{module}::{}", self.name);
        self
    }

    /// Ignores the test on a device that lacks the capability.
    pub fn needs(self, capability: Capability) -> Self {
        self.ignore_if(move |device| capability.require(device).err().map(|e| e.to_string()))
    }

    /// Ignores the test where `reason` gives one. It is asked before any test runs.
    pub fn ignore_if(mut self, reason: impl Fn(Device) -> Option<String> + 'static) -> Self {
        self.conditions.push(Box::new(reason));
        self
    }

    fn reason_to_ignore(&self) -> Option<String> {
        let mut conditions = self.conditions.iter();
        conditions.find_map(|reason| reason(Device::new(0).ok()?))
    }

    fn into_trial(self, arguments: &Arguments) -> Trial {
        let reason = self.reason_to_ignore();
        let forced = arguments.ignored || arguments.include_ignored;
        match reason {
            // nextest learns what is ignored from the listing. In a run, libtest-mimic prints the
            // reason only for a test that has no flag.
            Some(reason) if !forced => {
                Trial::ignorable_test(self.name, || Ok(Completion::ignored_with(reason)))
                    .with_ignored_flag(arguments.list)
            }
            _ => Trial::test(self.name, || Ok((self.body)(&test_stream([])?)?))
                .with_ignored_flag(reason.is_some()),
        }
    }
}

impl std::fmt::Debug for Test {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Test").field(&self.name).finish()
    }
}

/// Makes a `Vec` of [`harness::Test`](crate::harness::Test) from functions, each under its name.
#[macro_export]
macro_rules! tests {
    ($($function:path),* $(,)?) => {
        ::std::vec![$($crate::harness::Test::new(::std::stringify!($function), $function)),*]
    };
}
#[doc(inline)]
pub use tests;

/// Runs the tests that the command line selects. Return the result from `main`.
pub fn run(tests: Vec<Test>) -> ExitCode {
    if let Err(message) = size_from_environment() {
        eprintln!("error: {message}");
        return ExitCode::FAILURE;
    }
    let arguments = Arguments::from_args();
    let trials = tests.into_iter().map(|test| test.into_trial(&arguments));
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

/// How much work the tests should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// For an emulator or a sanitizer.
    Small,
    /// The default.
    Normal,
    /// For a GPU with tens of gigabytes.
    Huge,
}

/// The size that `HIP_TEST_SIZE` names: `small`, `normal` or `huge`. [`run`] refuses any other.
pub fn size() -> Size {
    size_from_environment().unwrap_or(Size::Normal)
}

fn size_from_environment() -> Result<Size, String> {
    let text = std::env::var_os("HIP_TEST_SIZE").unwrap_or_default();
    match text.to_string_lossy().trim().to_lowercase().as_str() {
        "small" => Ok(Size::Small),
        "" | "normal" => Ok(Size::Normal),
        "huge" => Ok(Size::Huge),
        _ => Err(format!(
            "HIP_TEST_SIZE is {text:?}; expected small, normal or huge"
        )),
    }
}
