//! Runs the threads of one block, one at a time.

use std::cell::RefCell;
use std::ffi::CStr;
use std::{ptr, slice};

use super::fiber::{Fiber, Stacks};
use super::interface::{Request, Span, WaitKind};
use super::lanes::{self, State};
use super::library::Entry;
use super::problem::{Cause, Problem};
use crate::checks::{Checker, Thread};
use crate::compiler::image::Build;
use crate::compiler::mark::Mark;

/// After this many cross-lane operations a wavefront lets the next one run, which it may be waiting for.
const TIME_SLICE: usize = 1024;

pub(super) struct Scheduler<'a> {
    entry: &'a Entry,
    checker: Option<&'a RefCell<Checker>>,
    stacks: Stacks,
    fibers: Vec<Fiber>,
    states: Vec<State>,
}

/// A cause, and the number of its thread within those that were run.
type Stop = (Cause, Option<usize>);

impl<'a> Scheduler<'a> {
    pub fn new(entry: &'a Entry, checker: Option<&'a RefCell<Checker>>, stacks: usize) -> Self {
        Self {
            entry,
            checker,
            stacks: Stacks::borrow(stacks, entry.code.build.is_traced()),
            fibers: Vec::new(),
            states: Vec::new(),
        }
    }

    /// Runs `span`. Unless the kernel is optimised and never waits, that is one block.
    ///
    /// # Safety
    /// The kernel and what `span` points to belong together.
    pub unsafe fn run(&mut self, span: Span) -> Result<(), Problem> {
        let code = &self.entry.code;
        // SAFETY: as the caller promises.
        let outcome = unsafe {
            if code.waits {
                self.run_together(span)
            } else if code.build.is_traced() {
                (threads_of(span).enumerate()).try_for_each(|(number, thread)| {
                    self.run_alone(thread)
                        .map_err(|cause| (cause, Some(number)))
                })
            } else {
                self.run_alone(span).map_err(|cause| (cause, None))
            }
        };
        outcome.map_err(|(cause, number)| Problem {
            cause,
            thread: number.map(|number| Thread::new(span.first_block, number, span.block_size)),
        })
    }

    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn start(&mut self, span: Span) -> Result<Fiber, Cause> {
        // SAFETY: the caller vouches for both, and the fiber ends within `run`.
        unsafe { self.stacks.start(self.entry.runner, span) }.map_err(Cause::NoStack)
    }

    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn run_alone(&mut self, span: Span) -> Result<(), Cause> {
        // SAFETY: as the caller promises.
        let mut fiber = unsafe { self.start(span) }?;
        let mut state = [State::Ready(0)];
        let mut outcome = Ok(());
        while outcome.is_ok() && matches!(state, [State::Ready(_)]) {
            outcome = advance(slice::from_mut(&mut fiber), &mut state, self.entry);
        }
        self.stacks.reclaim(fiber);
        outcome.map_err(|(cause, _)| cause)?;
        matches!(state, [State::Ended])
            .then_some(())
            .ok_or(Cause::UnexpectedWait)
    }

    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn run_together(&mut self, span: Span) -> Result<(), Stop> {
        let started = threads_of(span).try_for_each(|thread| {
            // SAFETY: as the caller promises.
            let fiber = unsafe { self.start(thread) }.map_err(|cause| (cause, None))?;
            self.fibers.push(fiber);
            self.states.push(State::Ready(0));
            Ok(())
        });
        let outcome = started.and_then(|()| self.finish(span.wavefront_size as usize));
        self.states.clear();
        while let Some(fiber) = self.fibers.pop() {
            self.stacks.reclaim(fiber);
        }
        outcome
    }

    fn finish(&mut self, wavefront: usize) -> Result<(), Stop> {
        loop {
            let mut have_all_stopped = true;
            for first in (0..self.states.len()).step_by(wavefront) {
                have_all_stopped &= self.run_wavefront(first, wavefront)?;
            }
            if have_all_stopped && !self.release_barrier()? {
                return Ok(());
            }
        }
    }

    /// Gives a wavefront a time slice. True if each lane has ended or is at a barrier.
    fn run_wavefront(&mut self, first: usize, size: usize) -> Result<bool, Stop> {
        let threads = first..self.states.len().min(first + size);
        let (fibers, lanes) = (&mut self.fibers[threads.clone()], &mut self.states[threads]);
        for _ in 0..TIME_SLICE {
            advance(fibers, lanes, self.entry)
                .map_err(|(cause, lane)| (cause, Some(first + lane)))?;
            if lanes.iter().any(|lane| matches!(lane, State::Ready(_))) {
                break;
            }
            let active = match self.entry.code.build {
                Build::Optimised if lanes::any_at_cross_lane(lanes) => {
                    return Err((Cause::UnexpectedWait, None));
                }
                Build::Optimised => 0,
                Build::Format1 => lanes::deepest(lanes),
                // SAFETY: a lane that is resumed gets a new state.
                Build::Traced | Build::Checked => unsafe { lanes::earliest(lanes) },
            };
            if active == 0 {
                return Ok(true);
            }
            // SAFETY: no lane has been resumed since it gave its state.
            let kind = unsafe { lanes::execute(lanes, active) }.map_err(|reason| {
                let (reason, place) = (Some(reason), None);
                (Cause::Abort { reason, place }, None)
            })?;
            if let (WaitKind::WavefrontBarrier, Some(checker)) = (kind, self.checker) {
                checker
                    .borrow_mut()
                    .order
                    .pass_wavefront_barrier(first, active);
            }
        }
        Ok(false)
    }

    /// Lets the block through the barrier that its threads wait at. False if they have all ended.
    fn release_barrier(&mut self) -> Result<bool, Stop> {
        let (mut first, mut arrived, mut votes) = (None, 0, 0);
        for (number, state) in self.states.iter().enumerate() {
            if let State::Waiting(wait) = state
                && first.get_or_insert((number, wait.request)).1.line == wait.request.line
            {
                arrived += 1;
                votes += wait.request.value;
            }
        }
        let (Some((number, request)), threads) = (first, self.states.len()) else {
            return Ok(false);
        };
        if arrived < threads {
            // SAFETY: its thread still waits.
            let place = unsafe { place_of(&request, self.entry) };
            let place = place.map_or_else(
                || format!("on line {}", request.line),
                |place| format!("at {place}"),
            );
            return Err((
                Cause::Barrier {
                    place,
                    arrived,
                    threads,
                },
                Some(number),
            ));
        }
        self.states.fill(State::Ready(votes));
        if let Some(checker) = self.checker {
            checker.borrow_mut().order.pass_barrier();
        }
        Ok(true)
    }
}

/// A span for each thread of a block.
fn threads_of(span: Span) -> impl Iterator<Item = Span> {
    let [width, height, depth] = span.block_size;
    let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| {
        (0..width).map(move |x| Span {
            first_thread: [x, y, z],
            end_thread: [x + 1, y + 1, z + 1],
            ..span
        })
    })
}

/// Resumes each thread that is ready. An error has the index of the thread.
///
/// As the only place that does, it gets the switch inlined. With no call in between, each thread
/// returns along the calls that the one before it made, and the processor predicts that.
#[inline(never)]
fn advance(
    fibers: &mut [Fiber],
    states: &mut [State],
    entry: &Entry,
) -> Result<(), (Cause, usize)> {
    for (index, (fiber, state)) in fibers.iter_mut().zip(states).enumerate() {
        if let State::Ready(reply) = *state {
            *state = match fiber.resume(reply).map_err(|trap| (trap.into(), index))? {
                None => State::Ended,
                Some(wait) if wait.request.kind == WaitKind::Abort => {
                    // SAFETY: the thread has just made the request.
                    return Err((unsafe { abort(&wait.request, entry) }, index));
                }
                Some(wait) if wait.request.kind == WaitKind::Spin => State::Ready(0),
                Some(wait) => State::Waiting(wait),
            };
        }
    }
    Ok(())
}

/// # Safety
/// A thread of `entry` waits with this request to abort.
#[cold]
unsafe fn abort(request: &Request, entry: &Entry) -> Cause {
    let reason = ptr::with_exposed_provenance::<std::ffi::c_char>(request.value as usize);
    // SAFETY: the prelude passes null or a literal, and the caller vouches for the rest.
    unsafe {
        Cause::Abort {
            reason: (!reason.is_null())
                .then(|| CStr::from_ptr(reason).to_string_lossy().into_owned()),
            place: place_of(request, entry),
        }
    }
}

/// `file:line` of a request, which only checked code tells.
///
/// # Safety
/// A thread of `entry` waits with this request.
unsafe fn place_of(request: &Request, entry: &Entry) -> Option<String> {
    // SAFETY: the frame is of traced code, and stays while its thread waits.
    let marks =
        (entry.code.build == Build::Checked).then(|| unsafe { Mark::callers_of(request.frame) });
    marks?
        .find(|mark| !mark.is_in_prelude())
        .map(|mark| mark.to_string())
}
