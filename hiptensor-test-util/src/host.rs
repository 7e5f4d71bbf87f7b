//! [`fill`](crate::fill()) and [`compare`](crate::compare()) for slices. They need no device, and
//! give the same bits as one.

use crate::{Comparable, Comparison, Element, Fill, Report, Result, Tolerance};

/// Fills a slice with the values that [`fill`](crate::fill()) gives for this seed.
pub fn fill<T: Element>(slice: &mut [T], seed: u32) {
    (Fill::usual(seed).on_host(slice)).expect("only a bad range or a descriptor makes a fill fail");
}

/// Compares two slices, on all cores.
///
/// It is an error if the lengths differ or the tolerance is invalid.
pub fn compare<A: Comparable<B>, B: Element>(
    result: &[A],
    reference: &[B],
    tolerance: Tolerance,
) -> Result<Report> {
    Comparison::new(tolerance).on_host(result, reference)
}
