//! References on the host's threads.

mod lanes;
mod scatter;
mod tiles;

use num_complex::Complex;

use super::modes::{ADDEND, LEFT, OUTPUT, Offsets, RIGHT};
use super::plan::{Method, Operation};
use super::request::Job;
use super::terms::Partial;
use crate::convert::{from_complex, to_complex, to_f64};
use crate::number::vectorised;
use crate::shape::zeros;
use crate::{Contractible, Element, Result};
use scatter::Scatter;

/// The values and their bounds. A reduction has its input on both sides.
pub(super) fn compute<A: Contractible, B: Contractible<Sum = A::Sum>, C: Element>(
    job: &Job,
    inputs: (&[A], &[B], &[C]),
) -> Result<[Vec<A::Sum>; 2]> {
    let mut norms = [Vec::new(), Vec::new()];
    if let Some([rows, columns]) = job.norms.as_deref() {
        let (left, right, _) = inputs;
        let [rows, _] = compute(rows, (left, left, left))?;
        let [columns, _] = compute(columns, (right, right, right))?;
        norms = [rows, columns].map(|norms| norms.into_iter().map(to_f64).collect());
    }
    // The bounds of an exact operation are never written, so they take no pages of memory.
    let [mut values, mut bounds] = [zeros(job.plan.kept.count)?, zeros(job.plan.kept.count)?];
    let outputs = [Scatter::new(&mut values), Scatter::new(&mut bounds)];
    if const { A::DATA_TYPE.is_complex() } {
        Tensors::<true, _, _, _>::new(job, inputs, outputs).fill(&norms)?;
    } else {
        Tensors::<false, _, _, _>::new(job, inputs, outputs).fill(&norms)?;
    }
    Ok([values, bounds])
}

struct Tensors<'a, const COMPLEX: bool, A: Contractible, B, C> {
    job: &'a Job,
    left: &'a [A],
    right: &'a [B],
    addend: &'a [C],
    values: Scatter<'a, A::Sum>,
    /// An exact operation has none.
    bounds: Option<Scatter<'a, A::Sum>>,
}

impl<'a, const COMPLEX: bool, A: Contractible, B: Element, C: Element>
    Tensors<'a, COMPLEX, A, B, C>
{
    fn new(
        job: &'a Job,
        (left, right, addend): (&'a [A], &'a [B], &'a [C]),
        [values, bounds]: [Scatter<'a, A::Sum>; 2],
    ) -> Self {
        let bounds = (!job.finish.is_exact()).then_some(bounds);
        Self {
            job,
            left,
            right,
            addend,
            values,
            bounds,
        }
    }

    fn fill(&self, norms: &[Vec<f64>; 2]) -> Result<()> {
        let plan = &self.job.plan;
        let mut partials = zeros::<Partial<COMPLEX>>(plan.partials())?;
        let chunks = Scatter::new(&mut partials);
        let store = |chunk: usize, at: &[Offsets], sums: &[Partial<COMPLEX>]| {
            if plan.merging.is_none() {
                // SAFETY: a pass stores each chunk of each element once, and there is one chunk.
                return unsafe { self.finish(at, sums) };
            }
            for (at, &sum) in at.iter().zip(sums) {
                // SAFETY: a pass stores each chunk of each element once.
                unsafe { chunks.write(chunk * plan.kept.count + at[OUTPUT], sum) };
            }
        };
        match &plan.method {
            Method::Tiles(matrices) => {
                tiles::run(self.job, matrices, [&self.left, &self.right], norms, &store);
            }
            Method::Lanes | Method::Transpose(_) => lanes::run(
                plan,
                &plan.first,
                #[inline(always)]
                |sum, at| self.add_term(sum, at),
                &store,
            ),
        }
        if let Some(merging) = &plan.merging {
            lanes::run(
                plan,
                merging,
                #[inline(always)]
                |sum, at| sum.merge(plan.operation, partials[at[OUTPUT]]),
                // SAFETY: this pass has one chunk, and stores each element once.
                &|_, at, sums| unsafe { self.finish(at, sums) },
            );
        }
        Ok(())
    }

    #[inline(always)]
    fn add_term(&self, sum: &mut Partial<COMPLEX>, at: Offsets) {
        let number = to_complex(self.left[at[LEFT]]);
        match self.job.plan.operation {
            Operation::Contract => sum.add_product(number, to_complex(self.right[at[RIGHT]])),
            Operation::Norm => sum.add_square(number),
            operation => sum.merge(operation, Partial::of(number)),
        }
    }

    /// Stores elements from all their terms.
    ///
    /// # Safety
    ///
    /// No other thread stores the same elements.
    unsafe fn finish(&self, at: &[Offsets], sums: &[Partial<COMPLEX>]) {
        let (operation, how) = (self.job.plan.operation, &self.job.finish);
        vectorised(
            #[inline(always)]
            || {
                for (&at, sum) in at.iter().zip(sums) {
                    let added =
                        (how.beta != Complex::ZERO).then(|| to_complex(self.addend[at[ADDEND]]));
                    let value = match operation {
                        Operation::Norm => sum.even_norm(how),
                        _ if A::DATA_TYPE.is_integer() => sum.whole_value(how, added),
                        _ => sum.value(operation, how, added),
                    };
                    // SAFETY: the caller's promise.
                    unsafe { self.values.write(at[OUTPUT], from_complex(value)) };
                    let Some(bounds) = &self.bounds else { continue };
                    let mut first = Partial::empty(operation);
                    if how.drift != 0.0 {
                        self.add_term(&mut first, at);
                    }
                    let bound = sum.bound(operation, how, first.value, added);
                    // SAFETY: the caller's promise.
                    unsafe { bounds.write(at[OUTPUT], from_complex(Complex::new(bound, bound))) };
                }
            },
        );
    }
}

/// Takes the sums of one chunk of some elements. A pass gives it each chunk of each element once.
type Store<'a, const COMPLEX: bool> = dyn Fn(usize, &[Offsets], &[Partial<COMPLEX>]) + Sync + 'a;
