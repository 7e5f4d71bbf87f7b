//! Decides which lanes of a wavefront meet next, and answers them.

use std::cmp::Reverse;

use super::fiber::Pause;
use super::interface::{Meeting, Request};

#[derive(Clone, Copy)]
pub(super) enum State {
    /// It can go on, with this reply.
    Ready(u64),
    Waiting(Pause),
    Ended,
}

fn at_meeting(state: &State) -> Option<&Pause> {
    match state {
        State::Waiting(pause) if pause.request.kind != Meeting::Barrier => Some(pause),
        _ => None,
    }
}

fn waiting(lanes: &[State]) -> impl Iterator<Item = (usize, &Pause)> {
    (lanes.iter().enumerate()).filter_map(|(lane, state)| Some((lane, at_meeting(state)?)))
}

pub(super) fn any_meet(lanes: &[State]) -> bool {
    waiting(lanes).next().is_some()
}

/// The lanes of traced code that are least far on, as a mask.
///
/// # Safety
/// No lane has been resumed since it gave its state.
pub(super) unsafe fn earliest(lanes: &[State]) -> u64 {
    let (mut least, mut mask): (&[u64], _) = (&[], 0);
    for (lane, pause) in waiting(lanes) {
        // SAFETY: as the caller promises.
        let calls = unsafe { pause.calls() };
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
    let order = |request: &Request| {
        (
            Reverse(request.frame as u32),
            request.kind == Meeting::Join,
            request.line,
        )
    };
    let place = |request: &Request| (request.kind, request.line, request.frame >> 32);
    let requests = || waiting(lanes).map(|(lane, pause)| (lane, &pause.request));
    let first = requests()
        .map(|(_, request)| request)
        .min_by_key(|request| order(request))
        .map(place);
    let together = requests().filter(|(_, request)| Some(place(request)) == first);
    together.map(|(lane, _)| 1 << lane).sum()
}

/// Makes the `active` lanes ready, and returns what they met for.
pub(super) fn answer(lanes: &mut [State], active: u64) -> Meeting {
    // An inactive lane reads as zero, as on AMD's GPUs.
    let mut values = [0; 64];
    let (mut kind, mut votes) = (Meeting::Join, 0_u64);
    let is_active = |lane: usize| active >> lane & 1 != 0;
    for (lane, Pause { request, .. }) in waiting(lanes).filter(|&(lane, _)| is_active(lane)) {
        (kind, values[lane]) = (request.kind, request.value);
        votes |= (request.value & 1) << lane;
    }
    for (_, state) in (lanes.iter_mut().enumerate()).filter(|&(lane, _)| is_active(lane)) {
        if let State::Waiting(Pause { request, .. }) = *state {
            let is_equal = |lane: usize| u64::from(values[lane] == request.value) << lane;
            *state = State::Ready(match kind {
                Meeting::Shuffle => values[request.source as usize % 64],
                Meeting::Match => active & (0..64).map(is_equal).sum::<u64>(),
                _ => votes,
            });
        }
    }
    kind
}
