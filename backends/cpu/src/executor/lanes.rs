//! Reconvergence: picks the active lanes of a wavefront, and runs their cross-lane operation.

use std::cmp::Reverse;

use super::fiber::Suspension;
use super::interface::{Request, WaitKind};

#[derive(Clone, Copy)]
pub(super) enum State {
    /// It can go on, with this reply.
    Ready(u64),
    Waiting(Suspension),
    Ended,
}

/// The lanes that wait at a cross-lane operation.
fn waiting(lanes: &[State]) -> impl Iterator<Item = (usize, &Suspension)> {
    (lanes.iter().enumerate()).filter_map(|(lane, state)| match state {
        State::Waiting(wait) if wait.request.kind != WaitKind::Barrier => Some((lane, wait)),
        _ => None,
    })
}

pub(super) fn any_at_cross_lane(lanes: &[State]) -> bool {
    waiting(lanes).next().is_some()
}

/// The lanes of traced code that are least far on, as a mask.
///
/// # Safety
/// No lane has been resumed since it gave its state.
pub(super) unsafe fn earliest(lanes: &[State]) -> u64 {
    let (mut least, mut mask): (&[u64], _) = (&[], 0);
    for (lane, suspension) in waiting(lanes) {
        // SAFETY: as the caller promises.
        let calls = unsafe { suspension.calls() };
        if calls == least {
            mask |= 1 << lane;
        } else if mask == 0 || calls.iter().rev().lt(least.iter().rev()) {
            (least, mask) = (calls, 1 << lane);
        }
    }
    mask
}

/// The same for code of format 1, where the lanes in the most regions go first.
pub(super) fn deepest(lanes: &[State]) -> u64 {
    let order = |&(_, request): &(usize, &Request)| {
        let is_join = request.kind == WaitKind::Join;
        (Reverse(request.frame as u32), is_join, request.line)
    };
    let place = |request: &Request| (request.kind, request.line, request.frame >> 32);
    let requests = || waiting(lanes).map(|(lane, suspension)| (lane, &suspension.request));
    let first = requests().min_by_key(order);
    let first = first.map(|(_, request)| place(request));
    let together = requests().filter(|(_, request)| Some(place(request)) == first);
    together.map(|(lane, _)| 1 << lane).sum()
}

/// Makes the `active` lanes ready, and returns what they waited for.
///
/// # Safety
/// No lane has been resumed since it gave its state.
pub(super) unsafe fn execute(lanes: &mut [State], active: u64) -> Result<WaitKind, String> {
    // An inactive lane reads as zero, as on AMD's GPUs.
    let mut values = [0; 64];
    let (mut kind, mut votes) = (WaitKind::Join, 0_u64);
    let is_active = |lane: usize| active >> lane & 1 != 0;
    for (lane, Suspension { request, .. }) in waiting(lanes).filter(|&(lane, _)| is_active(lane)) {
        (kind, values[lane]) = (request.kind, request.value);
        votes |= (request.value & 1) << lane;
    }
    if kind == WaitKind::Matrix {
        // SAFETY: each active lane waits with the address of its operands.
        unsafe { super::matrix::execute(&values, active) }?;
    }
    for (_, state) in (lanes.iter_mut().enumerate()).filter(|&(lane, _)| is_active(lane)) {
        if let State::Waiting(Suspension { request, .. }) = *state {
            let is_equal = |lane: usize| u64::from(values[lane] == request.value) << lane;
            *state = State::Ready(match kind {
                WaitKind::Shuffle => values[request.source as usize % 64],
                WaitKind::Match => active & (0..64).map(is_equal).sum::<u64>(),
                _ => votes,
            });
        }
    }
    Ok(kind)
}
