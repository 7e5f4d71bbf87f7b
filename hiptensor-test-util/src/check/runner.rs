//! Runs one plan, and judges all that it did.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hip_safe::Stream;

use super::asked::Asked;
use super::failure::Cause;
use super::guards::{Guarded, Poison, Written};
use super::plan::Plan;
use super::verdict::Evidence;
use super::{Case, CaseResult, Data, Failure, FailureKind, invalid};
use crate::{Error, Result};

/// Cases with so many elements in all their tensors run under the device's checks.
const SMALL: usize = 1024;
/// The checks are slow, so a sweep gives them a case of up to this size only if it is twice as long in
/// some way as all that they have had. That is enough for a race between blocks.
const MEDIUM: usize = 1 << 16;
/// The other seeds from which a comparison of few values learns its usual limit.
const OTHER_SEEDS: u64 = 8;

pub(super) struct Runner<'a> {
    stream: &'a Stream,
    is_deterministic: bool,
    body: &'a mut dyn FnMut(&Case) -> CaseResult,
    pub asked: Asked,
    pub evidence: Evidence,
    /// The largest value of each size that has run under the checks, once any case has.
    checked: Option<HashMap<String, usize>>,
}

struct Run {
    /// The sizes that the closure got.
    sizes: Vec<(String, usize)>,
    elements: usize,
    outcome: std::result::Result<Vec<Written>, Cause>,
    chance_limits: Vec<Option<f64>>,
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
            checked: None,
        })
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
        if plan.data != Data::Normal && plan.input >= self.asked.inputs {
            return Err(invalid(format!(
                "cannot replay {} in input {}, which the closure does not ask for",
                plan.data, plan.input
            )));
        }
        match failure {
            Some(failure) => Err(failure.into()),
            None => self.evidence.require_some(),
        }
    }

    /// An error is a mistake in the closure's use of its case.
    pub fn run(&mut self, plan: &Plan) -> Result<Option<Failure>> {
        self.checked = None;
        self.run_in_sweep(plan)
    }

    /// The same, with fewer cases under the checks.
    pub fn run_in_sweep(&mut self, plan: &Plan) -> Result<Option<Failure>> {
        let Run {
            sizes,
            elements,
            outcome,
            ..
        } = self.once(plan, Poison::NotANumber)?;
        let mut cause = match outcome {
            Ok(first) => self.again(plan, &first)?,
            Err(cause) => Some(cause),
        };
        // What the checks find explains a wrong result, so it comes first.
        let is_worth_it = cause.is_some()
            || (plan.data == Data::Normal && elements <= SMALL)
            || self.is_new_to_the_checks(&sizes);
        let has_checks = self.stream.device().has_kernel_checks();
        if has_checks && elements <= MEDIUM && is_worth_it && self.can_go_on() {
            cause = self.under_the_checks(plan)?.or(cause);
            let checked = self.checked.get_or_insert_default();
            for (name, size) in &sizes {
                let most = checked.entry(name.clone()).or_default();
                *most = (*most).max(*size);
            }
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

    fn is_new_to_the_checks(&self, sizes: &[(String, usize)]) -> bool {
        self.checked.as_ref().is_none_or(|checked| {
            (sizes.iter()).any(|(name, size)| {
                checked
                    .get(name)
                    .is_none_or(|&most| size / 2 >= most.max(1))
            })
        })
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

    /// Runs the closure, and again if it fails only by a limit that was small by chance.
    fn once(&mut self, plan: &Plan, poison: Poison) -> Result<Run> {
        let mut usual_limits = Vec::new();
        loop {
            let run = self.call(plan, poison, &usual_limits)?;
            let limits = &run.chance_limits;
            let report = (run.outcome.as_ref().err()).and_then(|cause| cause.report.as_ref());
            let may_be_chance = report.is_some_and(|report| report.max_error().is_finite())
                && limits.len() > usual_limits.len()
                && limits.last().is_some_and(Option::is_some);
            if !may_be_chance {
                return Ok(run);
            }
            let (number, mut others) = (limits.len() - 1, Vec::new());
            for step in 1..=OTHER_SEEDS {
                let mut other = plan.clone();
                other.seed = plan.seed.wrapping_add(step);
                let limits = self.call(&other, poison, &usual_limits)?.chance_limits;
                others.extend(limits.get(number).copied().flatten());
            }
            let usual = others.iter().sum::<f64>() / others.len().max(1) as f64;
            if report.is_some_and(|report| report.max_error() > usual) {
                return Ok(run);
            }
            usual_limits.resize(number, 0.0);
            usual_limits.push(usual);
        }
    }

    fn call(&mut self, plan: &Plan, poison: Poison, usual_limits: &[f64]) -> Result<Run> {
        let case = Case::new(self.stream, plan, poison, usual_limits);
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
        self.asked.add_run(&record.sizes, record.inputs);
        self.evidence.add_run(&record.shown);
        // A fault or a stray write explains the rest.
        let outcome =
            self.inspect(&tensors)
                .and_then(|written| match (record.mismatch, returned) {
                    (Some(mismatch), _) => Err(mismatch),
                    (None, Err(text)) => Err(Cause::new(FailureKind::Error, text)),
                    (None, Ok(())) => Ok(written),
                });
        let elements = tensors.iter().map(Guarded::element_count).sum();
        let sizes = record
            .sizes
            .into_iter()
            .map(|size| (size.name, size.value))
            .collect();
        Ok(Run {
            sizes,
            elements,
            outcome,
            chance_limits: record.chance_limits,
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
