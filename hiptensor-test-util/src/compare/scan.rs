//! The comparison of two arrays on the host.

use super::Findings;
use super::mean::MOST_COMPONENTS;
use super::rule::{Measure, Rule};
use super::tally::{Entry, Tally};
use crate::Element;
use crate::element::{components, to_bits};
use crate::number::{Real, Scalar, vectorised};

/// Elements that are cleared together, or else judged exactly.
const GROUP: usize = MOST_COMPONENTS / 2;
/// Elements that are judged together, with a bit for each.
const WORD: usize = u64::BITS as usize;

/// Adds elements to findings that have only seen lower indices. A reference with no bounds of its
/// own stands in for them.
pub(super) fn scan<A: Element, B: Element>(
    Findings {
        tally,
        spread,
        magnitudes,
    }: &mut Findings,
    rule: &Rule,
    result: &[A],
    [reference, bounds]: [&[B]; 2],
    start: usize,
) {
    vectorised(
        #[inline(always)]
        || {
            let least_limit = rule.least_limit();
            let (at_limit, zeros) = (Filter::under(least_limit, rule), [A::zeroed(); GROUP]);
            let mut filter = Filter::under(tally.max_error, rule);
            let groups = result.chunks(GROUP).zip(reference.chunks(GROUP));
            for (group, ((a, b), bounds)) in groups.zip(bounds.chunks(GROUP)).enumerate() {
                #[cfg(target_arch = "x86_64")]
                prefetch_ahead(a, b);
                match rule.summation {
                    Some(how) if B::DATA_TYPE.is_float64() => {
                        magnitudes.add::<f64>(how, components(b))
                    }
                    Some(how) => magnitudes.add::<f32>(how, components(b)),
                    None => {}
                }
                let may_be_weak = tally.significant == 0 && tally.mismatches == 0;
                if may_be_weak && !at_limit.clears(&zeros[..b.len()], b, bounds) {
                    let fails = |(&b, &bound)| rule.error(A::zeroed(), b, bound) > least_limit;
                    tally.significant = b.iter().zip(bounds).any(fails).into();
                }
                if !filter.clears(a, b, bounds) {
                    let words = a.chunks(WORD).zip(b.chunks(WORD)).zip(bounds.chunks(WORD));
                    for (word, ((a, b), bounds)) in words.enumerate() {
                        let first = start + group * GROUP + word * WORD;
                        spread.add(first, judge(tally, rule, a, [b, bounds], first));
                    }
                    filter = Filter::under(tally.max_error, rule);
                }
            }
        },
    );
}

/// Asks for the memory a page after a group. By themselves, Intel's cores keep too few reads in
/// flight. AMD's do not, and are only slowed by this.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_ahead<A, B>(a: &[A], b: &[B]) {
    use std::arch::x86_64::{__cpuid, _MM_HINT_T1, _mm_prefetch};
    use std::sync::LazyLock;

    const DISTANCE: usize = 4096;
    static IS_INTEL: LazyLock<bool> = LazyLock::new(|| __cpuid(0).ebx.to_le_bytes() == *b"Genu");
    let prefetch = |start: *const i8, size: usize| {
        for line in (0..GROUP * size).step_by(64) {
            // SAFETY: a prefetch is a hint, which may name any address, and all of x86-64 has it.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(DISTANCE + line)) };
        }
    };
    if *IS_INTEL {
        prefetch(a.as_ptr().cast(), size_of::<A>());
        prefetch(b.as_ptr().cast(), size_of::<B>());
    }
}

/// Judges up to [`WORD`] pairs, and returns a bit for each mismatch.
#[inline(always)]
fn judge<A: Element, B: Element>(
    tally: &mut Tally,
    rule: &Rule,
    a: &[A],
    [b, bounds]: [&[B]; 2],
    first: usize,
) -> u64 {
    let mut errors = [0.0; WORD];
    // With a usual measure as a constant, the loop vectorises.
    match rule.measure {
        Measure::Relative => {
            let measure = Measure::Relative;
            measure_all(&mut errors, &Rule { measure, ..*rule }, a, [b, bounds]);
        }
        Measure::Excess => {
            let measure = Measure::Excess;
            measure_all(&mut errors, &Rule { measure, ..*rule }, a, [b, bounds]);
        }
        _ => measure_all(&mut errors, rule, a, [b, bounds]),
    }
    let over = |limit: f64| {
        (errors.iter().enumerate()).fold(0, |bits, (at, &error)| {
            bits | u64::from(error > limit) << at
        })
    };
    let entry = |at: usize| Entry {
        index: (first + at) as u64,
        values: [to_bits(a[at]), to_bits(b[at]), to_bits(bounds[at])],
    };
    for at in positions(over(tally.max_error)) {
        if errors[at] > tally.max_error {
            (tally.max_error, tally.worst) = (errors[at], entry(at));
        }
    }
    let wrong = over(rule.limit);
    let free = tally.first.iter_mut().skip(tally.mismatches as usize);
    free.zip(positions(wrong))
        .for_each(|(slot, at)| *slot = entry(at));
    tally.mismatches += u64::from(wrong.count_ones());
    if tally.max_error == f64::INFINITY || rule.accepts_non_finite || rule.measure == Measure::Torch
    {
        count_non_finite(&mut tally.non_finite[0], a);
        count_non_finite(&mut tally.non_finite[1], b);
    }
    wrong
}

#[inline(always)]
fn measure_all<A: Element, B: Element>(
    errors: &mut [f64],
    rule: &Rule,
    a: &[A],
    [b, bounds]: [&[B]; 2],
) {
    for (error, ((&a, &b), &bound)) in errors.iter_mut().zip(a.iter().zip(b).zip(bounds)) {
        *error = rule.error(a, b, bound);
    }
}

/// Those of the set bits, from the lowest.
#[inline(always)]
fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

#[inline(always)]
fn count_non_finite<T: Element>([nan, infinite]: &mut [u64; 2], elements: &[T]) {
    for parts in components(elements).chunks_exact(T::DATA_TYPE.parts()) {
        *nan += u64::from(parts.iter().any(|part| part.as_f64().is_nan()));
        *infinite += u64::from(parts.iter().any(|part| part.as_f64().is_infinite()));
    }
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
            threshold: match rule.measure {
                // Between such types an excess near 0 is exact in f32, so a 0 can be cleared.
                Measure::Excess if rule.types.iter().all(|side| side.component().size() <= 2) => {
                    threshold.max(f32::from_bits(1).into())
                }
                Measure::Excess => threshold,
                _ if threshold < small => 0.0,
                _ => threshold.min(1.0 / small),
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
        // Not computed ahead: for an excess they could be subnormal, which is slow.
        let (slope, intercept) = (|| threshold * factor, || threshold * base);
        match self.measure {
            Measure::Relative => all_clear(a, b, |distance: F, a, b, _| {
                distance < threshold * a.abs() + threshold * b.abs() + threshold
            }),
            Measure::AbsoluteRelative | Measure::Torch => {
                all_clear(a, b, |distance: F, _, b, _| {
                    distance < slope() * b.abs() + intercept()
                })
            }
            Measure::Ulps => all_clear(a, b, |distance: F, _, b, _| {
                distance < slope() * b.binade().max(base)
            }),
            Measure::Bounded => all_clear(a, b, |distance: F, _, b, bound| {
                let spacing = (b.abs() * F::of(0.999)).binade().max(base);
                distance < threshold * (factor * spacing + bound).min(F::max_value())
            }),
            Measure::Excess => all_clear(a, b, |distance: F, _, b, _| {
                (-factor).mul_add(b.abs(), distance) < threshold
            }),
        }
    }
}

/// It has no early exit, so that it vectorises.
#[inline(always)]
fn all_clear<F: Real, B: Scalar>(
    a: &[impl Scalar],
    [b, bounds]: [&[B]; 2],
    is_clear: impl Fn(F, F, F, F) -> bool,
) -> bool {
    let mut all = true;
    for ((&a, &b), &bound) in a.iter().zip(b).zip(bounds) {
        let (a, b) = (F::of(a), F::of(b));
        let distance = (a - b).abs();
        all &= is_clear(distance, a, b, F::of(bound)) | (distance == F::zero());
    }
    all
}
