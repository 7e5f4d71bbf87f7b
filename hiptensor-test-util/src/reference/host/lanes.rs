//! A pass that deals terms to lanes, as `kernels/accumulate.hip` does.

use rayon::prelude::*;

use super::Store;
use crate::number::vectorised;
use crate::reference::modes::{Offsets, advanced};
use crate::reference::plan::{Pass, Plan};
use crate::reference::terms::Partial;

/// The lanes of the elements that take their terms together, and so share the lines of the cache.
const SUMS: usize = 512;

/// `add` adds the term at these offsets to a sum.
pub(super) fn run<const COMPLEX: bool>(
    plan: &Plan,
    Pass { summed, split }: &Pass,
    add: impl Fn(&mut Partial<COMPLEX>, Offsets) + Sync,
    store: &Store<'_, COMPLEX>,
) {
    let (lanes, strides) = (split.lanes(), summed.fastest().strides);
    let width = (SUMS / lanes).min(128);
    let groups = plan.kept.count.div_ceil(width);
    let tasks = (0..groups * split.chunks()).into_par_iter();
    tasks.for_each_init(<(Vec<_>, Vec<_>)>::default, |(elements, sums), task| {
        let (chunk, first) = (task / groups, task % groups * width);
        (plan.kept).list(first..plan.kept.count.min(first + width), elements);
        let width = elements.len();
        sums.clear();
        sums.resize(lanes * width, Partial::empty(plan.operation));
        vectorised(
            #[inline(always)]
            || {
                for (run, start) in summed.runs(split.chunk(chunk, summed.count)) {
                    let lane_start = |step: usize| ((run.start + step) & (lanes - 1)) * width;
                    if split.is_along_terms() {
                        for (place, &element) in elements.iter().enumerate() {
                            let start = advanced(start, element, 1);
                            for step in 0..run.len() {
                                let sum = &mut sums[lane_start(step) + place];
                                add(sum, advanced(start, strides, step));
                            }
                        }
                    } else {
                        for step in 0..run.len() {
                            let term = advanced(start, strides, step);
                            let lane = sums[lane_start(step)..].iter_mut();
                            for (sum, &element) in lane.zip(&*elements) {
                                add(sum, advanced(term, element, 1));
                            }
                        }
                    }
                }
                let (merged, others) = sums.split_at_mut(width);
                for lane in others.chunks(width) {
                    for (sum, &other) in merged.iter_mut().zip(lane) {
                        sum.merge(plan.operation, other);
                    }
                }
            },
        );
        store(chunk, elements, &sums[..width]);
    });
}
