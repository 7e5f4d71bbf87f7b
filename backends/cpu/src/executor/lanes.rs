//! Reconvergence: picks the active lanes of a wavefront, and runs their cross-lane operation.

use std::cmp::Reverse;
use std::iter;
use std::ptr::NonNull;

use super::interface::{Request, WaitKind};
use super::matrix;
use crate::compiler::mark::Mark;

/// The numbers of a mask's lanes, from the lowest up.
#[inline]
pub(super) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A lane that is in none of the masks has ended.
pub(super) struct Wavefront {
    size: u32,
    pub ready: u64,
    pub at_operation: u64,
    pub at_barrier: u64,
    /// What each ready lane is resumed with.
    pub replies: [u64; 64],
    /// These are on the stacks of the lanes that wait. The rest is copied, to spare the cache.
    requests: [NonNull<Request>; 64],
    paths: [u64; 64],
    pub values: [u64; 64],
    /// The line of a barrier, or the lane that a shuffle reads.
    pub operands: [u32; 64],
}

impl Wavefront {
    pub fn new(size: u32) -> Self {
        Self {
            size,
            ready: 0,
            at_operation: 0,
            at_barrier: 0,
            replies: [0; 64],
            requests: [NonNull::dangling(); 64],
            paths: [0; 64],
            values: [0; 64],
            operands: [0; 64],
        }
    }

    /// Notes that a lane waits at a barrier or a cross-lane operation.
    ///
    /// # Safety
    /// `request` stays as it is until the lane is ready again.
    #[inline(always)]
    pub unsafe fn suspend(&mut self, lane: usize, request: &Request, path: u64) {
        (self.requests[lane], self.paths[lane]) = (request.into(), path);
        self.values[lane] = request.value;
        if request.kind == WaitKind::Barrier {
            self.operands[lane] = request.line;
            self.at_barrier |= 1 << lane;
        } else {
            self.operands[lane] = source_of(lane as u32, request) & (self.size - 1);
            self.at_operation |= 1 << lane;
        }
    }

    /// `None` unless the lane waits.
    pub fn request(&self, lane: usize) -> Option<&Request> {
        let waits = (self.at_operation | self.at_barrier) >> lane & 1 != 0;
        // SAFETY: as the caller of `suspend` promised.
        waits.then(|| unsafe { self.requests[lane].as_ref() })
    }

    fn at_operations(&self) -> impl Iterator<Item = (usize, &Request)> {
        lanes_of(self.at_operation).filter_map(|lane| Some((lane, self.request(lane)?)))
    }

    fn on_path_of(&self, lane: usize) -> u64 {
        let is_on_it = |other: usize| u64::from(self.paths[other] == self.paths[lane]) << other;
        lanes_of(self.at_operation).map(is_on_it).sum()
    }

    /// The lanes that are least far on, as a mask. If some wait at the same call at different depths of
    /// a recursion, the error is a deeper one.
    ///
    /// # Safety
    /// They run traced code.
    pub unsafe fn earliest(&self) -> Result<u64, usize> {
        let (mut groups, mut left) = (Vec::new(), self.at_operation);
        while let Some(lane) = lanes_of(left).next() {
            let together = self.on_path_of(lane);
            if together == self.at_operation {
                return Ok(together);
            }
            left &= !together;
            // SAFETY: the lane waits, and has just walked these frames itself.
            let marks = unsafe { Mark::callers_of(self.requests[lane].as_ref().frame) };
            // One call through a pointer can reach several functions, with the same ranks.
            let mut calls = Vec::from_iter(marks.map(|mark| (mark.rank(), mark.address())));
            calls.reverse();
            groups.push((calls, together, lane));
        }
        let Some((least, active, first)) = groups.iter().min() else {
            return Ok(0);
        };
        match groups
            .iter()
            .find(|(calls, ..)| differ_only_in_depth(calls, least))
        {
            Some((calls, _, lane)) if calls.len() > least.len() => Err(*lane),
            Some(_) => Err(*first),
            None => Ok(*active),
        }
    }

    /// The same for code of format 1, where the lanes in the most regions go first.
    pub fn deepest(&self) -> u64 {
        let order = |&(_, request): &(usize, &Request)| {
            let is_join = request.kind == WaitKind::Join;
            (Reverse(request.frame as u32), is_join, request.line)
        };
        let place = |request: &Request| (request.kind, request.line, request.frame >> 32);
        let first = self.at_operations().min_by_key(order);
        let first = first.map(|(_, request)| place(request));
        let together = (self.at_operations()).filter(|(_, request)| Some(place(request)) == first);
        together.map(|(lane, _)| 1 << lane).sum()
    }

    /// Makes the `active` lanes ready, and returns what they waited for.
    pub fn execute(&mut self, active: u64) -> Result<WaitKind, String> {
        let active = active & self.at_operation;
        let first = lanes_of(active).find_map(|lane| self.request(lane));
        let kind = first.map_or(WaitKind::Join, |request| request.kind);
        let values = &self.values;
        let those = |test: &dyn Fn(u64) -> bool| -> u64 {
            let vote = |lane: usize| u64::from(test(values[lane])) << lane;
            lanes_of(active).map(vote).sum()
        };
        match kind {
            WaitKind::Barrier | WaitKind::Abort | WaitKind::Spin | WaitKind::Yield => {}
            WaitKind::Join | WaitKind::WavefrontBarrier => {}
            WaitKind::Ballot => {
                let votes = those(&|value| value & 1 != 0);
                lanes_of(active).for_each(|lane| self.replies[lane] = votes);
            }
            WaitKind::Elsewhere => {
                let asks =
                    |&lane: &usize| self.request(lane).is_some_and(|other| other.kind == kind);
                let others = lanes_of(self.at_operation & !active).filter(asks);
                let others = others.map(|lane| 1 << lane).sum();
                lanes_of(active).for_each(|lane| self.replies[lane] = others);
            }
            WaitKind::Match => {
                for lane in lanes_of(active) {
                    self.replies[lane] = those(&|value| value == values[lane]);
                }
            }
            // SAFETY: each active lane waits with the address of its operands.
            WaitKind::Matrix => unsafe { matrix::execute(values, active) }?,
            WaitKind::Shuffle
            | WaitKind::ShuffleIndex
            | WaitKind::ShuffleUp
            | WaitKind::ShuffleDown
            | WaitKind::ShuffleXor => {
                for lane in lanes_of(active) {
                    // An inactive lane reads as zero, as on AMD's GPUs.
                    let source = self.operands[lane] as usize % 64;
                    self.replies[lane] = values[source] * (active >> source & 1);
                }
            }
        }
        self.at_operation &= !active;
        self.ready |= active;
        Ok(kind)
    }
}

/// Whether one list of calls is the other with more in the middle, as a recursion makes it.
fn differ_only_in_depth(one: &[(u32, usize)], other: &[(u32, usize)]) -> bool {
    let (short, long) = if one.len() < other.len() {
        (one, other)
    } else {
        (other, one)
    };
    let shared = iter::zip(short, long).take_while(|(a, b)| a == b).count();
    shared < short.len() && long.ends_with(&short[shared..])
}

/// The lane that a shuffle reads. It is worked out here because traced code is slow.
#[inline(always)]
fn source_of(lane: u32, request: &Request) -> u32 {
    let (operand, last) = (request.source, request.line.wrapping_sub(1));
    let (start, place) = (lane & !last, lane & last);
    match request.kind {
        WaitKind::ShuffleIndex => start + (operand & last),
        // AMD compares as signed numbers, so a negative distance goes the other way.
        WaitKind::ShuffleUp if place.wrapping_sub(operand).cast_signed() >= 0 => {
            lane.wrapping_sub(operand)
        }
        WaitKind::ShuffleDown
            if place.wrapping_add(operand).cast_signed() <= last.cast_signed() =>
        {
            lane.wrapping_add(operand)
        }
        WaitKind::ShuffleXor if lane ^ operand <= start | last => lane ^ operand,
        WaitKind::Shuffle => operand,
        _ => lane,
    }
}
