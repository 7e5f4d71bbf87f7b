//! The comparison on the host.

use std::ops::Range;

use rayon::prelude::*;

use super::Operand;
use super::rule::{Measure, Rule};
use super::tally::{Entry, Tally};
use crate::element::{components, to_bits};
use crate::layout::Layout;
use crate::number::{Real, Scalar};
use crate::{Element, Result};

/// Elements that are cleared together, or else judged one by one.
const GROUP: usize = 256;
/// Elements that a thread takes at once. Staging that many of both sides needs under 1 MiB.
const BATCH: usize = 1 << 14;

/// Compares two slices on all cores.
pub(super) fn in_parallel<A: Element, B: Element>(
    rule: &Rule,
    layout: &Layout,
    result: &[A],
    reference: &[B],
) -> Tally {
    let add_batch = |mut tally: Tally, batch: usize| {
        let range = batch_range(layout, batch);
        if layout.is_dense() {
            let (a, b) = (&result[range.clone()], &reference[range.clone()]);
            scan(&mut tally, rule, a, b, range.start);
        } else {
            let a = gather(result, layout, 0, range.clone());
            let b = gather(reference, layout, 1, range.clone());
            scan(&mut tally, rule, &a, &b, range.start);
        }
        tally
    };
    let batches = 0..layout.len.div_ceil(BATCH);
    if batches.len() <= 4 {
        return batches.fold(Tally::EMPTY, add_batch);
    }
    let merge = |mut tally: Tally, other: Tally| {
        tally.merge(&other);
        tally
    };
    let parts = batches.into_par_iter().fold(|| Tally::EMPTY, add_batch);
    parts.reduce(|| Tally::EMPTY, merge)
}

/// Compares a batch at a time, so that a side on the device needs no copy of its full size.
pub(super) fn staged<A: Element, B: Element>(
    rule: &Rule,
    layout: &Layout,
    result: Operand<'_, A>,
    reference: Operand<'_, B>,
) -> Result<Tally> {
    let mut tally = Tally::EMPTY;
    for batch in 0..layout.len.div_ceil(BATCH) {
        let range = batch_range(layout, batch);
        let a = fetch(result, layout, 0, range.clone())?;
        let b = fetch(reference, layout, 1, range.clone())?;
        scan(&mut tally, rule, &a, &b, range.start);
    }
    Ok(tally)
}

fn batch_range(layout: &Layout, batch: usize) -> Range<usize> {
    let start = batch * BATCH;
    start..start + BATCH.min(layout.len - start)
}

fn gather<T: Copy>(tensor: &[T], layout: &Layout, side: usize, range: Range<usize>) -> Vec<T> {
    let mut elements = Vec::with_capacity(range.len());
    let offsets = layout.offsets(side, range);
    offsets.for_each(|offset| elements.push(tensor[offset]));
    elements
}

fn fetch<T: Element>(
    tensor: Operand<'_, T>,
    layout: &Layout,
    side: usize,
    range: Range<usize>,
) -> Result<Vec<T>> {
    let tensor = match tensor {
        Operand::Host(tensor) => return Ok(gather(tensor, layout, side, range)),
        Operand::Device(tensor) if layout.is_dense() => {
            return Ok(tensor.slice(range)?.to_vec()?);
        }
        Operand::Device(tensor) => tensor,
    };
    // In the order of their offsets, the elements need each window of the buffer only once.
    let mut wanted: Vec<_> = layout.offsets(side, range).zip(0u32..).collect();
    wanted.sort_unstable();
    let mut elements = vec![T::zeroed(); wanted.len()];
    let mut rest = &wanted[..];
    while let Some(&(start, _)) = rest.first() {
        let (near, far) = rest.split_at(rest.partition_point(|e| e.0 - start < BATCH / 2));
        let window = tensor.slice(start..near[near.len() - 1].0 + 1)?.to_vec()?;
        for &(offset, position) in near {
            elements[position as usize] = window[offset - start];
        }
        rest = far;
    }
    Ok(elements)
}

/// Adds elements to a tally that has only seen lower indices.
fn scan<A: Element, B: Element>(tally: &mut Tally, rule: &Rule, a: &[A], b: &[B], start: usize) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<A: Element, B: Element>(t: &mut Tally, r: &Rule, a: &[A], b: &[B], at: usize) {
            scan_groups(t, r, a, b, at);
        }
        // SAFETY: the processor has the features that the function is compiled for.
        return unsafe { with_avx2(tally, rule, a, b, start) };
    }
    scan_groups(tally, rule, a, b, start);
}

#[inline(always)]
fn scan_groups<A: Element, B: Element>(
    tally: &mut Tally,
    rule: &Rule,
    result: &[A],
    reference: &[B],
    start: usize,
) {
    let mut filter = Filter::new(rule, tally);
    let groups = result.chunks(GROUP).zip(reference.chunks(GROUP));
    for (group, (a, b)) in groups.enumerate() {
        let quiet = if const { A::DATA_TYPE.is_integer() } {
            bytemuck::cast_slice::<A, u8>(a) == bytemuck::cast_slice::<B, u8>(b)
        } else if const { A::DATA_TYPE.is_float64() || B::DATA_TYPE.is_float64() } {
            filter.clears::<f64>(components(a), components(b))
        } else {
            filter.clears::<f32>(components(a), components(b))
        };
        if !quiet {
            for (position, (&a, &b)) in a.iter().zip(b).enumerate() {
                judge(tally, rule, a, b, start + group * GROUP + position);
            }
            filter = Filter::new(rule, tally);
        }
    }
}

#[inline(always)]
fn judge<A: Element, B: Element>(tally: &mut Tally, rule: &Rule, a: A, b: B, index: usize) {
    let error = rule.error(a, b);
    let entry = || Entry {
        index: index as u64,
        values: [to_bits(a), to_bits(b)],
    };
    if error > tally.max_error {
        (tally.max_error, tally.worst) = (error, entry());
    }
    if error > rule.limit {
        if let Some(slot) = tally.first.get_mut(tally.mismatches as usize) {
            *slot = entry();
        }
        tally.mismatches += 1;
    }
    if error == f64::INFINITY || rule.accepts_non_finite {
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
    fn new(rule: &Rule, tally: &Tally) -> Self {
        // The margin exceeds the roundings of `clears`, in f32 too.
        let threshold = tally.max_error.min(rule.limit) * (1.0 - 1.0 / f64::from(1 << 20));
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
    fn clears<F: Real>(&self, result: &[impl Scalar], reference: &[impl Scalar]) -> bool {
        let threshold = F::of(self.threshold);
        let [factor, base] = self.weights.map(F::of);
        let (slope, intercept) = (threshold * factor, threshold * base);
        match self.measure {
            Measure::Relative => all_under(result, reference, |a: F, b: F| {
                threshold * a.abs() + threshold * b.abs() + threshold
            }),
            Measure::AbsoluteRelative => {
                all_under(result, reference, |_, b: F| slope * b.abs() + intercept)
            }
            Measure::Ulps => all_under(result, reference, |_, b: F| slope * b.binade().max(base)),
        }
    }
}

/// It has no early exit, so that it vectorises.
#[inline(always)]
fn all_under<F: Real>(a: &[impl Scalar], b: &[impl Scalar], bound: impl Fn(F, F) -> F) -> bool {
    let mut all = true;
    for (&a, &b) in a.iter().zip(b) {
        let (a, b) = (F::of(a), F::of(b));
        let distance = (a - b).abs();
        all &= (distance < bound(a, b)) | (distance == F::zero());
    }
    all
}
