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
//!     all.push(Test::new("with_matrix_cores", starts_at_zero).needs(Capability::MatrixF16F32));
//!     harness::run(all)
//! }
//! ```
//!
//! # Known failures
//!
//! `HIP_TEST_KNOWN_FAILURES` names a file of the tests that one machine, such as an emulator, gets
//! wrong. Each line has `fails` or `skip`, a test's whole name, and the reason; `#` starts a comment.
//! A test that `fails` still runs: it is reported as ignored if it fails, and as failed if it passes.
//! `skip` is for one that crashes or hangs.

mod known;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use hip_safe::{Device, Stream};
use libtest_mimic::{Arguments, Completion, Trial};

use self::known::Known;
use crate::{Capability, test_stream};

/// What a test returns.
pub type TestResult = Result<(), Box<dyn std::error::Error>>;

type Body = Box<dyn FnOnce() -> TestResult + Send>;
type Condition = Box<dyn Fn() -> Option<String>>;

/// One test.
#[must_use = "a test does nothing until it is passed to `run`"]
pub struct Test {
    name: String,
    body: Body,
    conditions: Vec<Condition>,
}

impl Test {
    /// A test that runs `body` with a stream of its own on device 0. With no device it fails.
    pub fn new(
        name: impl Into<String>,
        body: impl FnOnce(&Stream) -> TestResult + Send + 'static,
    ) -> Self {
        Self::without_device(name, || body(&test_stream([])?))
    }

    /// A test that needs no device, such as one that only compiles.
    pub fn without_device(
        name: impl Into<String>,
        body: impl FnOnce() -> TestResult + Send + 'static,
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

    /// Ignores a test of hipTensor on a device where that library lacks the capability.
    pub fn needs_hiptensor(self, capability: Capability) -> Self {
        self.ignore_if(move |device| {
            Some(capability.require_in_hiptensor(device).err()?.to_string())
        })
    }

    /// Ignores the test where `reason` gives one. It is asked before any test runs.
    pub fn ignore_if(mut self, reason: impl Fn(Device) -> Option<String> + 'static) -> Self {
        (self.conditions).push(Box::new(move || reason(Device::new(0).ok()?)));
        self
    }

    /// Ignores the test if there is a `reason`.
    pub fn ignore_for(mut self, reason: Option<impl Into<String>>) -> Self {
        let reason = reason.map(Into::into);
        self.conditions.push(Box::new(move || reason.clone()));
        self
    }

    fn into_trial(self, arguments: &Arguments, known: Option<Known>) -> Trial {
        let skipped = known.as_ref().filter(|known| !known.runs);
        let unmet = self.conditions.iter().find_map(|condition| condition());
        let reason = unmet.or(skipped.map(Known::to_string));
        let forced = arguments.ignored || arguments.include_ignored;
        match (reason, known) {
            // nextest learns what is ignored from the listing. In a run, libtest-mimic prints the
            // reason only for a test that has no flag.
            (Some(reason), _) if !forced => {
                Trial::ignorable_test(self.name, || Ok(Completion::ignored_with(reason)))
                    .with_ignored_flag(arguments.list)
            }
            (None, Some(known)) => Trial::ignorable_test(self.name, move || {
                match catch_unwind(AssertUnwindSafe(self.body)) {
                    Ok(Ok(())) => Err(format!("it passed, but is a {known}").into()),
                    _ => Ok(Completion::ignored_with(known)),
                }
            }),
            (reason, _) => {
                Trial::test(self.name, || Ok((self.body)()?)).with_ignored_flag(reason.is_some())
            }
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

/// As [`tests!`], for functions that take no stream and return nothing or a
/// [`TestResult`](crate::harness::TestResult). After a colon comes the `Option` of a reason to ignore one.
#[macro_export]
macro_rules! tests_without_device {
    ($($function:ident $(: $reason:expr)?),* $(,)?) => {
        ::std::vec![$(
            $crate::harness::Test::without_device(::std::stringify!($function), || {
                $crate::harness::Returned::into_result($function())
            })
            $(.ignore_for($reason))?
        ),*]
    };
}
#[doc(inline)]
pub use tests_without_device;

#[doc(hidden)]
pub trait Returned {
    fn into_result(self) -> TestResult;
}

impl Returned for () {
    fn into_result(self) -> TestResult {
        Ok(())
    }
}

impl Returned for TestResult {
    fn into_result(self) -> TestResult {
        self
    }
}

/// Runs the tests that the command line selects. Return the result from `main`.
pub fn run(tests: Vec<Test>) -> ExitCode {
    let known = match size_from_environment().and_then(|_| known::from_environment()) {
        Ok(known) => known,
        Err(message) => {
            eprintln!("error: {message}");
            return ExitCode::FAILURE;
        }
    };
    let arguments = Arguments::from_args();
    let trials = tests.into_iter().map(|test| {
        let known = known.get(&test.name).cloned();
        test.into_trial(&arguments, known)
    });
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
