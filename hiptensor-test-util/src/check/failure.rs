//! Why a check failed, and on which case.

use std::fmt;

use super::Data;
use super::plan::Plan;
use crate::{Error, Report};

/// The smallest case on which a [`Check`](crate::Check) failed. `Display` and `Debug` explain it.
#[derive(Clone)]
pub struct Failure {
    pub(super) plan: Plan,
    pub(super) cause: Cause,
    /// The case that failed first, if it was another.
    pub(super) shrunk_from: Option<Plan>,
}

/// What went wrong in a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// A result is not close to what was expected.
    Mismatch,
    /// A kernel wrote before or after a tensor, or in its padding.
    OutOfBounds,
    /// A kernel wrote to an input.
    InputChanged,
    /// The two runs gave different bits, in a [deterministic](crate::Check::deterministic) check.
    NotDeterministic,
    /// The device's checks found a race or a bad access, or a kernel faulted.
    Fault,
    /// The closure returned an error of its own, or panicked.
    Error,
}

#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub kind: FailureKind,
    pub text: String,
    pub report: Option<Box<Report>>,
}

impl Cause {
    pub fn new(kind: FailureKind, text: impl fmt::Display) -> Self {
        let (text, report) = (text.to_string(), None);
        Self { kind, text, report }
    }
}

impl Failure {
    /// What went wrong.
    pub fn kind(&self) -> FailureKind {
        self.cause.kind
    }

    /// The case's size of this name.
    pub fn size(&self, name: &str) -> Option<usize> {
        self.plan.size(name)
    }

    /// The case's kind of data.
    pub fn data(&self) -> Data {
        self.plan.data
    }

    /// The case, as [`Check::replay`](crate::Check::replay) takes it.
    pub fn case(&self) -> String {
        self.plan.to_string()
    }

    /// The comparison's report, for a [`FailureKind::Mismatch`].
    pub fn report(&self) -> Option<&Report> {
        self.cause.report.as_deref()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "the check failed with {}", self.plan)?;
        writeln!(f, "{}", self.cause.text)?;
        if let Some(first) = &self.shrunk_from {
            writeln!(f, "It was shrunk from {first}.")?;
        }
        write!(
            f,
            "To run only this case, add `.replay(\"{}\")`.",
            self.plan
        )
    }
}

/// A test that returns an error shows it by `Debug`.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::CheckFailed(Box::new(failure))
    }
}
