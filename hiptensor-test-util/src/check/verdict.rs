//! The comparison of one result, and what its passing shows.

use super::failure::Cause;
use super::{Data, FailureKind, invalid};
use crate::compare::{Memory, Operand};
use crate::element::components;
use crate::number::Scalar;
use crate::{Comparable, Comparison, Element, Report, Result};

/// The most that any comparison has shown.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    #[default]
    NothingCompared,
    NoFiniteElement,
    Weak,
    Enough,
}

impl Evidence {
    pub fn require_enough(self) -> Result<()> {
        Err(invalid(match self {
            Self::NothingCompared => "no case called `expect`, so nothing was compared",
            Self::NoFiniteElement => {
                "no case expected a finite number. `input_in` keeps an input in a range"
            }
            Self::Weak => {
                "a result of all zeros would have passed every case, so the tolerance is too wide"
            }
            Self::Enough => return Ok(()),
        }))
    }
}

pub(super) fn judge<A: Comparable<B>, B: Element>(
    how: Comparison<'_>,
    (result, expected): (Operand<'_, A>, Operand<'_, B>),
    data: Data,
) -> std::result::Result<Evidence, Box<Cause>> {
    let judge = || -> Result<std::result::Result<Evidence, Report>> {
        // Cases are small, so the host is done long before the device's comparison would be compiled.
        let elements = result.values.on_host()?;
        let result = Operand {
            values: Memory::Host(&elements),
            ..result
        };
        let report = how.accept_matching_non_finite().run(result, expected)?;
        let count_above = |limit: f64| -> Result<usize> {
            let is_above =
                |part: &&B::Component| part.as_f64().is_finite() && part.as_f64().abs() > limit;
            Ok(components(&expected.values.on_host()?)
                .iter()
                .filter(is_above)
                .count())
        };
        let non_finite = report.reference_non_finite();
        Ok(Ok(if !report.passed() {
            if data == Data::Normal
                || report.mismatches() > count_above(A::Component::HIGHEST.as_f64())?
            {
                return Ok(Err(report));
            }
            Evidence::NoFiniteElement
        } else if non_finite.nan + non_finite.infinite >= report.compared() {
            Evidence::NoFiniteElement
        } else if report.is_weak() && count_above(0.0)? > 0 {
            Evidence::Weak
        } else {
            // Outputs are poisoned, so even zeros that are expected show that they were written.
            Evidence::Enough
        }))
    };
    judge()
        .map_err(|error| Cause::new(FailureKind::Error, format!("Cannot compare: {error}")))?
        .map_err(|report| {
            let mut cause = Cause::new(FailureKind::Mismatch, &report);
            cause.report = Some(report);
            Box::new(cause)
        })
}
