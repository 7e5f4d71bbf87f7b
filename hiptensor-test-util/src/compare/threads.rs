//! Shares a comparison among the host's threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::operand::Memory;
use super::reader::Reader;
use super::rule::Rule;
use super::scan::scan;
use super::{Findings, scratch};
use crate::layout::Layout;
use crate::{Element, Result};

/// Elements that a thread takes at once where both sides are on the host.
const HOST_BATCH: usize = 1 << 15;
/// Enough to keep up with the bus. Each has two batches of each side on the device in scratch.
const MAX_STAGING_THREADS: usize = 16;

/// A side on the device is read back a batch at a time, while the batch before it is compared.
pub(super) fn compare<A: Element, B: Element>(
    rule: &Rule,
    layout: &Layout,
    nothing: Findings,
    result: Memory<'_, A>,
    reference: Memory<'_, B>,
    bounds: Option<Memory<'_, B>>,
) -> Result<Findings> {
    let (batch_len, most_threads) = match (result, reference) {
        (Memory::Host(_), Memory::Host(_)) => (HOST_BATCH, usize::MAX),
        _ => {
            let size = size_of::<A>().max(size_of::<B>());
            (scratch::BYTES / size, MAX_STAGING_THREADS)
        }
    };
    let (batches, claimed) = (layout.len.div_ceil(batch_len), AtomicUsize::new(0));
    let claim = || {
        let batch = claimed.fetch_add(1, Ordering::Relaxed);
        let start = (batch < batches).then(|| batch * batch_len)?;
        Some(start..start + batch_len.min(layout.len - start))
    };

    let work = || {
        let mut findings = nothing.clone();
        let mut a = Reader::new(result, layout.side(0));
        let mut b = Reader::new(reference, layout.side(1));
        let mut bounds = bounds.map(|bounds| Reader::new(bounds, layout.side(1)));
        let mut current = None;
        loop {
            let next = claim();
            if let Some(next) = &next {
                a.request(next.clone())?;
                (bounds.iter_mut().chain([&mut b]))
                    .try_for_each(|reader| reader.request(next.clone()))?;
            }
            if let Some(batch) = std::mem::replace(&mut current, next) {
                let (a, b) = (a.receive(batch.clone())?, b.receive(batch.clone())?);
                let bounds =
                    (bounds.as_mut()).map_or(Ok(b), |reader| reader.receive(batch.clone()))?;
                scan(&mut findings, rule, a, [b, bounds], batch.start);
            }
            if current.is_none() {
                return Ok(findings);
            }
        }
    };
    if batches <= 2 {
        return work();
    }
    let threads = (rayon::current_num_threads().min(most_threads)).min(batches.div_ceil(2));
    let parts = (0..threads).into_par_iter().map(|_| work());
    parts.try_reduce(
        || nothing.clone(),
        |mut all, part| {
            all.merge(&part);
            Ok(all)
        },
    )
}
