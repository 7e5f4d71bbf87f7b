//! The comparison of one result, and what its passing shows.

use std::collections::BTreeMap;
use std::panic::Location;

use super::failure::Cause;
use super::{Data, FailureKind, invalid};
use crate::compare::{Memory, Operand};
use crate::element::components;
use crate::number::Scalar;
use crate::{Comparable, Comparison, ComputeType, Element, Report, Result, Tolerance};

/// The mean of fewer values than these can be small by chance, as when the one result of a sum cancels.
const FEW: usize = 64;

/// What a comparison that passed has shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shown {
    NoFiniteElement,
    /// Outputs are poisoned, so even zeros that are expected show that they were written.
    Zeros,
    Weak,
    Enough,
}

/// A call of `expect` in the source.
pub(super) type Call = &'static Location<'static>;

/// The most that each call has shown. A helper or a loop makes one several times in a case, and the first
/// few of those count apart.
#[derive(Default)]
pub(super) struct Evidence(BTreeMap<(Call, usize), Shown>);

impl Evidence {
    pub fn add_run(&mut self, run: &[(Call, Shown)]) {
        let mut repeats = BTreeMap::new();
        for &(call, shown) in run {
            let repeat = repeats.entry(call).or_insert(0);
            let known = self.0.entry((call, (*repeat).min(3))).or_insert(shown);
            *known = shown.max(*known);
            *repeat += 1;
        }
    }

    pub fn require_some(&self) -> Result<()> {
        match self.0.is_empty() {
            true => Err(invalid("no case called `expect`, so nothing was compared")),
            false => Ok(()),
        }
    }

    pub fn require_enough(&self) -> Result<()> {
        self.require_some()?;
        if let Some(((call, _), _)) = self.0.iter().find(|(_, shown)| **shown == Shown::Weak) {
            return Err(invalid(format!(
                "a result of all zeros would have passed every case at {call}, so the tolerance is too wide"
            )));
        }
        if self
            .0
            .values()
            .all(|&shown| shown == Shown::NoFiniteElement)
        {
            return Err(invalid(
                "no case expected a finite number. `input_in` keeps an input in a range",
            ));
        }
        Ok(())
    }
}

pub(super) struct Verdict {
    pub outcome: std::result::Result<Shown, Cause>,
    /// The limit, if it followed the mean of few values.
    pub chance_limit: Option<f64>,
}

/// `usual_limit` is the mean of this comparison's chance limits over other seeds, or 0.
pub(super) fn judge<A: Comparable<B>, B: Element>(
    how: Comparison<'_>,
    sides: (Operand<'_, A>, Operand<'_, B>),
    data: Data,
    usual_limit: f64,
) -> Verdict {
    compare(how, sides, data, usual_limit).unwrap_or_else(|error| Verdict {
        outcome: Err(Cause::new(
            FailureKind::Error,
            format!("Cannot compare: {error}"),
        )),
        chance_limit: None,
    })
}

fn compare<A: Comparable<B>, B: Element>(
    mut how: Comparison<'_>,
    (result, expected): (Operand<'_, A>, Operand<'_, B>),
    data: Data,
    usual_limit: f64,
) -> Result<Verdict> {
    // Cases are small, so the host is done long before the device's comparison would be compiled.
    let elements = result.values.on_host()?;
    let result = Operand {
        values: Memory::Host(&elements),
        ..result
    };
    let follows_the_mean = how.tolerance == Tolerance::Default
        && expected.computed.is_none()
        && !A::DATA_TYPE.is_integer();
    if follows_the_mean && data.is_ill_conditioned() && !A::DATA_TYPE.is_float64() {
        how.tolerance = Tolerance::Compute(ComputeType::F16);
    }
    let report = how.accept_matching_non_finite().run(result, expected)?;
    let count_above = |limit: f64| -> Result<usize> {
        let sizes = expected.values.on_host()?;
        let sizes = components(&sizes).iter().map(|part| part.as_f64().abs());
        Ok(sizes
            .filter(|&size| size.is_finite() && size > limit)
            .count())
    };

    let is_by_chance = follows_the_mean && report.compared() < FEW;
    let chance_limit = is_by_chance.then_some(report.tolerance());
    let non_finite = report.reference_non_finite();
    let outcome = if !report.passed() && report.max_error() > usual_limit {
        let may_overflow = data != Data::Normal
            && report.mismatches() <= count_above(A::Component::HIGHEST.as_f64())?;
        match may_overflow {
            true => Ok(Shown::NoFiniteElement),
            false => Err(mismatch(report, follows_the_mean)),
        }
    } else if non_finite.nan + non_finite.infinite >= report.compared() {
        Ok(Shown::NoFiniteElement)
    } else if !report.is_weak() {
        Ok(Shown::Enough)
    } else if count_above(0.0)? > 0 {
        Ok(Shown::Weak)
    } else {
        Ok(Shown::Zeros)
    };
    Ok(Verdict {
        outcome,
        chance_limit,
    })
}

fn mismatch(report: Report, follows_the_mean: bool) -> Cause {
    let mut cause = Cause::new(FailureKind::Mismatch, &report);
    if follows_the_mean && report.max_error() < 10.0 * report.tolerance() {
        cause.text += "\nThis may be rounding, of which plain values say nothing. A `Reference` has a bound for each element.";
    }
    cause.report = Some(Box::new(report));
    cause
}
