//! One access, and whether it keeps within bounds.

use std::fmt;
use std::ops::Range;

use super::areas::{Area, Space};
use super::finding::{self, Finding, count, place_in};
use super::shadow::Kind;
use crate::compiler::mark::Mark;

/// An access that is about to happen.
#[derive(Clone)]
pub(super) struct PendingAccess {
    pub thread: usize,
    pub kind: Kind,
    pub addresses: Range<usize>,
    pub mark: Mark,
}

impl fmt::Display for PendingAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} at {}",
            finding::verb(self.kind),
            count(self.addresses.len()),
            self.mark
        )
    }
}

#[cold]
pub(super) fn out_of_bounds(area: &Area, pending: &PendingAccess) -> Finding {
    Finding::illegal(format!(
        "{pending} out of bounds, at {}",
        place_in(area, pending.addresses.start)
    ))
}

#[inline]
pub(super) fn check_bounds(area: &Area, pending: &PendingAccess) -> Result<(), Finding> {
    let (Range { start, end }, writes) = (pending.addresses.clone(), pending.kind.writes());
    if end > area.addresses.end {
        return Err(out_of_bounds(area, pending));
    }
    if writes && area.space == Space::Constant {
        return Err(Finding::illegal(format!("{pending} to a constant")));
    }
    let mut around = (area.views.iter())
        .filter(|view| view.addresses.start <= start && end <= view.addresses.end);
    if around.clone().any(|view| view.is_writable || !writes) {
        return Ok(());
    }
    let views = area.views.iter();
    let nearest = views.min_by_key(|view| super::distance(&view.addresses, start));
    let (view, what) = match (around.next(), nearest) {
        (_, None) => return Ok(()),
        (Some(view), _) => (view, "through an `In`"),
        (None, Some(view)) => (view, "out of bounds"),
    };
    let offset = start.wrapping_sub(view.addresses.start).cast_signed();
    let size = count(view.addresses.len());
    Err(Finding::illegal(format!(
        "{pending} {what}, at offset {offset} of an argument of {size}"
    )))
}
