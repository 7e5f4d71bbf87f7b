//! The comparison of two arrays on the host.

use super::Findings;
use super::rule::{Measure, Rule};
use super::tally::Entry;
use crate::Element;
use crate::element::{components, to_bits};
use crate::number::{Real, Scalar, vectorised};

/// Elements that are cleared together, or else judged one by one.
const GROUP: usize = 256;

/// Adds elements to findings that have only seen lower indices. A reference with no bounds of its
/// own stands in for them.
pub(super) fn scan<A: Element, B: Element>(
    findings: &mut Findings,
    rule: &Rule,
    result: &[A],
    [reference, bounds]: [&[B]; 2],
    start: usize,
) {
    vectorised(
        #[inline(always)]
        || {
            let (at_limit, zeros) = (Filter::under(rule.limit, rule), [A::zeroed(); GROUP]);
            let mut filter = Filter::under(findings.tally.max_error, rule);
            let groups = result.chunks(GROUP).zip(reference.chunks(GROUP));
            for (group, ((a, b), bounds)) in groups.zip(bounds.chunks(GROUP)).enumerate() {
                if findings.tally.witnesses == 0 && !at_limit.clears(&zeros[..b.len()], b, bounds) {
                    let fails = |(&b, &bound)| rule.error(A::zeroed(), b, bound) > rule.limit;
                    findings.tally.witnesses = b.iter().zip(bounds).any(fails).into();
                }
                if !filter.clears(a, b, bounds) {
                    for (position, ((&a, &b), &bound)) in a.iter().zip(b).zip(bounds).enumerate() {
                        let index = start + group * GROUP + position;
                        judge(findings, rule, a, [b, bound], index);
                    }
                    filter = Filter::under(findings.tally.max_error, rule);
                }
            }
        },
    );
}

#[inline(always)]
fn judge<A: Element, B: Element>(
    Findings { tally, spread }: &mut Findings,
    rule: &Rule,
    a: A,
    [b, bound]: [B; 2],
    index: usize,
) {
    let error = rule.error(a, b, bound);
    let entry = || Entry {
        index: index as u64,
        values: [to_bits(a), to_bits(b), to_bits(bound)],
    };
    if error > tally.max_error {
        (tally.max_error, tally.worst) = (error, entry());
    }
    if error > rule.limit {
        if let Some(slot) = tally.first.get_mut(tally.mismatches as usize) {
            *slot = entry();
        }
        tally.mismatches += 1;
        spread.add(index);
    }
    if error == f64::INFINITY || rule.accepts_non_finite || rule.measure == Measure::Torch {
        count_non_finite(&mut tally.non_finite[0], a);
        count_non_finite(&mut tally.non_finite[1], b);
    }
}

#[inline(always)]
fn count_non_finite<T: Element>([nan, infinite]: &mut [u64; 2], element: T) {
    let element = [element];
    let parts = components(&element);
    *nan += u64::from(parts.iter().any(|part| part.as_f64().is_nan()));
    *infinite += u64::from(parts.iter().any(|part| part.as_f64().is_infinite()));
}

/// Shows without a division that pairs pass and are not the worst, as on the device.
struct Filter {
    measure: Measure,
    threshold: f64,
    weights: [f64; 2],
}

impl Filter {
    fn under(error: f64, rule: &Rule) -> Self {
        let threshold = error.min(rule.limit) * rule.caution();
        let small = rule.smallest_factor();
        Self {
            measure: rule.measure,
            threshold: if threshold < small {
                0.0
            } else {
                threshold.min(1.0 / small)
            },
            weights: rule.fast_weights(),
        }
    }

    #[inline(always)]
    fn clears<A: Element, B: Element>(&self, a: &[A], b: &[B], bounds: &[B]) -> bool {
        if const { A::DATA_TYPE.is_integer() && A::DATA_TYPE as u32 == B::DATA_TYPE as u32 } {
            bytemuck::cast_slice::<A, u8>(a) == bytemuck::cast_slice::<B, u8>(b)
        } else if const { A::DATA_TYPE.is_integer() } {
            (components(a).iter().zip(components(b))).all(|(a, b)| a.as_integer() == b.as_integer())
        } else if const { A::DATA_TYPE.is_float64() || B::DATA_TYPE.is_float64() } {
            self.clears_in::<f64, _>(components(a), [b, bounds].map(components))
        } else {
            self.clears_in::<f32, _>(components(a), [b, bounds].map(components))
        }
    }

    #[inline(always)]
    fn clears_in<F: Real, B: Scalar>(&self, a: &[impl Scalar], b: [&[B]; 2]) -> bool {
        let threshold = F::of(self.threshold);
        let [factor, base] = self.weights.map(F::of);
        let (slope, intercept) = (threshold * factor, threshold * base);
        match self.measure {
            Measure::Relative => all_under(a, b, |a: F, b: F, _| {
                threshold * a.abs() + threshold * b.abs() + threshold
            }),
            Measure::AbsoluteRelative | Measure::Torch => {
                all_under(a, b, |_, b: F, _| slope * b.abs() + intercept)
            }
            Measure::Ulps => all_under(a, b, |_, b: F, _| slope * b.binade().max(base)),
            Measure::Bounded => all_under(a, b, |_, b: F, bound| {
                let spacing = (b.abs() * F::of(0.999)).binade().max(base);
                threshold * (factor * spacing + bound).min(F::max_value())
            }),
        }
    }
}

/// It has no early exit, so that it vectorises.
#[inline(always)]
fn all_under<F: Real, B: Scalar>(
    a: &[impl Scalar],
    [b, bounds]: [&[B]; 2],
    allowed: impl Fn(F, F, F) -> F,
) -> bool {
    let mut all = true;
    for ((&a, &b), &bound) in a.iter().zip(b).zip(bounds) {
        let (a, b) = (F::of(a), F::of(b));
        let distance = (a - b).abs();
        all &= (distance < allowed(a, b, F::of(bound))) | (distance == F::zero());
    }
    all
}
