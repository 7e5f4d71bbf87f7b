//! Runs one plan, and judges all that it did.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hip_safe::Stream;

use super::failure::Cause;
use super::guards::{Guarded, Poison, Written};
use super::plan::{Asked, Plan};
use super::verdict::Evidence;
use super::{Case, CaseResult, Data, Failure, FailureKind, invalid};
use crate::{Error, Result};

/// Cases with so many elements in all their tensors run under the device's checks.
const SMALL: usize = 1024;
/// So does the first case, which is the smallest, unless it has more than these.
const SMALL_IF_FIRST: usize = 1 << 16;

pub(super) struct Runner<'a> {
    stream: &'a Stream,
    is_deterministic: bool,
    body: &'a mut dyn FnMut(&Case) -> CaseResult,
    asked: Asked,
    evidence: Evidence,
    /// The most elements of a case that runs under the checks. The first case sets it.
    small: Option<usize>,
}

struct Run {
    /// The sizes that the closure got.
    sizes: Vec<(String, usize)>,
    elements: usize,
    outcome: std::result::Result<Vec<Written>, Cause>,
}

impl<'a> Runner<'a> {
    pub fn new(
        stream: &'a Stream,
        is_deterministic: bool,
        body: &'a mut dyn FnMut(&Case) -> CaseResult,
    ) -> Result<Self> {
        if stream.is_capturing() {
            return Err(Error::Capturing);
        }
        // An earlier fault is not the first case's.
        stream.synchronize()?;
        Ok(Self {
            stream,
            is_deterministic,
            body,
            asked: Asked::default(),
            evidence: Evidence::default(),
            small: None,
        })
    }

    pub fn asked(&self) -> &Asked {
        &self.asked
    }

    pub fn evidence(&self) -> Evidence {
        self.evidence
    }

    /// After a fault, every case would fail.
    pub fn can_go_on(&self) -> bool {
        self.stream.synchronize().is_ok()
    }

    pub fn replay(&mut self, plan: &Plan) -> Result<()> {
        let failure = self.run(plan)?;
        for (name, size) in &plan.sizes {
            if !(self.asked.ranges.iter())
                .any(|(known, range)| known == name && range.contains(size))
            {
                return Err(invalid(format!(
                    "cannot replay {name}={size}, which the closure does not ask for"
                )));
            }
        }
        match failure {
            Some(failure) => Err(failure.into()),
            None if self.evidence == Evidence::NothingCompared => self.evidence.require_enough(),
            None => Ok(()),
        }
    }

    /// An error is a mistake in the closure's use of its case.
    pub fn run(&mut self, plan: &Plan) -> Result<Option<Failure>> {
        let Run {
            sizes,
            elements,
            outcome,
        } = self.once(plan, Poison::NotANumber)?;
        let mut cause = match outcome {
            Ok(first) => self.again(plan, &first)?,
            Err(cause) => Some(cause),
        };
        let small = *self
            .small
            .get_or_insert(elements.clamp(SMALL, SMALL_IF_FIRST));
        // What the checks find explains a wrong result, so it comes first.
        let is_worth_it = plan.data == Data::Normal || cause.is_some();
        if self.stream.device().has_kernel_checks()
            && elements <= small
            && is_worth_it
            && self.can_go_on()
        {
            cause = self.under_the_checks(plan)?.or(cause);
        }
        let plan = Plan {
            sizes,
            ..plan.clone()
        };
        Ok(cause.map(|cause| Failure {
            plan,
            cause,
            shrunk_from: None,
        }))
    }

    fn again(&mut self, plan: &Plan, first: &[Written]) -> Result<Option<Cause>> {
        Ok(match self.once(plan, Poison::Huge)?.outcome {
            Ok(second) if self.is_deterministic => {
                first.iter().zip(&second).find_map(|(a, b)| a.difference(b))
            }
            Ok(_) => None,
            Err(mut cause) => {
                if cause.kind == FailureKind::Mismatch {
                    cause.text += "\nThe first run passed. So the result is not the same each time, or depends on memory that is no input.";
                }
                Some(cause)
            }
        })
    }

    fn under_the_checks(&mut self, plan: &Plan) -> Result<Option<Cause>> {
        Ok(
            match self
                .stream
                .with_kernel_checks(|| self.once(plan, Poison::NotANumber))
            {
                Ok(run) => run?.outcome.err(),
                Err(finding) => Some(Cause::new(FailureKind::Fault, finding)),
            },
        )
    }

    fn once(&mut self, plan: &Plan, poison: Poison) -> Result<Run> {
        let case = Case::new(self.stream, plan, poison);
        let returned = match catch_unwind(AssertUnwindSafe(|| (self.body)(&case))) {
            Ok(returned) => {
                returned.map_err(|error| format!("The closure returned an error: {error}"))
            }
            Err(panic) => {
                let text = (panic.downcast_ref::<String>().map(String::as_str))
                    .or(panic.downcast_ref::<&str>().copied());
                Err(format!(
                    "The closure panicked: {}",
                    text.unwrap_or("no message")
                ))
            }
        };
        let (record, tensors) = case.finish();
        if let Some(misuse) = record.misuse {
            return Err(misuse);
        }
        self.asked.merge(record.asked);
        self.evidence = self.evidence.max(record.evidence);
        // A fault or a stray write explains the rest.
        let outcome =
            self.inspect(&tensors)
                .and_then(|written| match (record.mismatch, returned) {
                    (Some(mismatch), _) => Err(mismatch),
                    (None, Err(text)) => Err(Cause::new(FailureKind::Error, text)),
                    (None, Ok(())) => Ok(written),
                });
        let elements = tensors.iter().map(Guarded::element_count).sum();
        Ok(Run {
            sizes: record.sizes,
            elements,
            outcome,
        })
    }

    fn inspect(&self, tensors: &[Guarded]) -> std::result::Result<Vec<Written>, Cause> {
        let fault = |error: Error| Cause::new(FailureKind::Fault, error);
        self.stream
            .synchronize()
            .map_err(|error| fault(error.into()))?;
        tensors
            .iter()
            .map(|tensor| tensor.inspect().map_err(fault)?)
            .collect()
    }
}
