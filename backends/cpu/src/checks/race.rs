//! Finds an earlier access that a new one races with.

use std::collections::BTreeSet;

use super::order::Order;
use super::shadow::{Access, Cell, Kind};

/// Where one is a plain read and the other an atomic write, the site of the read. That is no race
/// if the site only fetches first guesses for a compare-and-swap of its own.
fn guess_between(first: Access, second: Access) -> Option<u32> {
    match (first.kind, second.kind) {
        (Kind::Read, Kind::Exchange | Kind::AtomicWrite) => Some(first.site),
        (Kind::Exchange | Kind::AtomicWrite, Kind::Read) => Some(second.site),
        _ => None,
    }
}

/// The same, where the verdict must wait for the reader's own compare-and-swap.
pub(super) fn possible_guess(first: Access, second: Access) -> Option<u32> {
    guess_between(first, second).filter(|_| second.kind != Kind::AtomicWrite)
}

/// Enters an access in a cell, and returns an earlier one that it races with. Those before `oldest`
/// were to other memory at the same address. `guesses` are the sites that are known to guess.
#[inline]
pub(super) fn record(
    cell: &mut Cell,
    mut access: Access,
    address: usize,
    oldest: u32,
    order: &mut Order,
    guesses: &mut BTreeSet<u32>,
) -> Option<Access> {
    let thread = usize::from(access.thread);
    if access.kind == Kind::Exchange {
        let is_own = |other: &&Access| other.thread == access.thread && other.time >= order.barrier;
        guesses.extend(
            (cell.others.iter().filter(is_own)).filter_map(|&other| possible_guess(other, access)),
        );
    }
    let mut conflict = None;
    for other in [cell.write, cell.others[0], cell.others[1]] {
        if other.time >= oldest
            && access.kind.conflicts_with(other.kind)
            && !order.is_behind_barrier(other, thread)
            && !guess_between(other, access).is_some_and(|site| guesses.contains(&site))
            && !order.has_read_release(other, address, thread)
            && !order.is_published(other, thread)
        {
            conflict = conflict
                .filter(|&found| possible_guess(found, access).is_none())
                .or(Some(other));
        }
    }
    if access.kind == Kind::Write {
        cell.write = access;
        // One that races may turn out to change nothing, and must not hide the others from the next.
        if conflict.is_none() {
            cell.others = Default::default();
        }
        return conflict;
    }
    // A guess must not push out a read that matters.
    if access.kind == Kind::Read && guesses.contains(&access.site) {
        access.kind = Kind::AtomicRead;
    }
    let is_superseded =
        |other: &Access| other.kind == access.kind && order.is_behind_barrier(*other, thread);
    let is_settled = |other: &Access| {
        other.time < oldest || (order.block_start..order.barrier).contains(&other.time)
    };
    // It races only with a plain write, as all others do too.
    let is_mild = |other: &Access| other.kind == Kind::AtomicRead;
    let others = &mut cell.others;
    // Beside a read there is room for one atomic write, and the first is what later readers race with.
    let kinds = others.map(|other| other.kind);
    let is_crowded = access.kind == Kind::AtomicWrite
        && kinds.contains(&Kind::Read)
        && kinds.contains(&Kind::AtomicWrite);
    let slot = (others.iter().position(is_superseded))
        .or_else(|| others.iter().position(is_settled))
        .or_else(|| others.iter().rposition(is_mild))
        .or_else(|| {
            let alike = others.iter().rposition(|other| other.kind == access.kind);
            (!is_mild(&access) && !is_crowded).then(|| alike.unwrap_or(1))
        });
    if let Some(slot) = slot {
        others[slot] = access;
    }
    conflict
}
