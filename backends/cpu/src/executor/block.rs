//! Runs the threads of one block in turn, for kernels with barriers or wavefront functions.

use std::cmp::Reverse;
use std::slice;

use super::Problem;
use super::fiber::{Fiber, Stacks};
use super::interface::{Meeting, Request, Runner, Span};

#[derive(Clone, Copy)]
enum State {
    /// It can go on, with this reply.
    Ready(u64),
    Waiting(Request),
    Ended,
}

pub(super) struct Scheduler {
    stacks: Stacks,
    fibers: Vec<Fiber>,
    states: Vec<State>,
}

impl Scheduler {
    pub fn new(stacks: usize) -> Self {
        Self {
            stacks: Stacks::borrow(stacks),
            fibers: Vec::new(),
            states: Vec::new(),
        }
    }

    /// Runs all of `span` as one loop.
    ///
    /// # Safety
    /// `runner` and what `span` points to belong together.
    pub unsafe fn run_plain(&mut self, runner: Runner, span: Span) -> Result<(), Problem> {
        // SAFETY: the caller vouches for both, and the fiber ends here.
        let mut fiber = unsafe { self.stacks.start(runner, span) }.map_err(Problem::NoStack)?;
        let mut state = [State::Ready(0)];
        let outcome = advance(slice::from_mut(&mut fiber), &mut state);
        self.stacks.reclaim(fiber);
        outcome?;
        matches!(state, [State::Ended])
            .then_some(())
            .ok_or(Problem::UnexpectedWait)
    }

    /// Runs the one block of `span`, with a fiber for each thread.
    ///
    /// # Safety
    /// `runner` and what `span` points to belong together.
    pub unsafe fn run_block(&mut self, runner: Runner, span: Span) -> Result<(), Problem> {
        // SAFETY: the caller vouches for both, and the fibers end here.
        let outcome = unsafe { self.start_threads(runner, span) }
            .and_then(|()| self.finish(span.wavefront_size as usize));
        self.states.clear();
        while let Some(fiber) = self.fibers.pop() {
            self.stacks.reclaim(fiber);
        }
        outcome
    }

    /// # Safety
    /// As for [`Stacks::start`].
    unsafe fn start_threads(&mut self, runner: Runner, mut span: Span) -> Result<(), Problem> {
        for z in 0..span.block_size[2] {
            for y in 0..span.block_size[1] {
                for x in 0..span.block_size[0] {
                    (span.first_thread, span.end_thread) = ([x, y, z], [x + 1, y + 1, z + 1]);
                    // SAFETY: the caller vouches for both.
                    let fiber =
                        unsafe { self.stacks.start(runner, span) }.map_err(Problem::NoStack)?;
                    self.fibers.push(fiber);
                    self.states.push(State::Ready(0));
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, wavefront: usize) -> Result<(), Problem> {
        loop {
            for (fibers, lanes) in self
                .fibers
                .chunks_mut(wavefront)
                .zip(self.states.chunks_mut(wavefront))
            {
                loop {
                    advance(fibers, lanes)?;
                    if !release_lanes(lanes) {
                        break;
                    }
                }
            }
            if !release_barrier(&mut self.states)? {
                return Ok(());
            }
        }
    }
}

/// Resumes each thread that is ready.
///
/// As the only place that does, it gets the switch inlined. With no call in between, each thread
/// returns along the calls that the one before it made, and the processor predicts that.
#[inline(never)]
fn advance(fibers: &mut [Fiber], states: &mut [State]) -> Result<(), Problem> {
    for (fiber, state) in fibers.iter_mut().zip(states) {
        if let State::Ready(reply) = *state {
            *state = fiber
                .resume(reply)
                .map_err(Problem::Trap)?
                .map_or(State::Ended, State::Waiting);
        }
    }
    Ok(())
}

/// Answers one wavefront function or join. False if every lane has ended or is at a barrier.
fn release_lanes(lanes: &mut [State]) -> bool {
    fn request(state: &State) -> Option<&Request> {
        match state {
            State::Waiting(request) if request.kind != Meeting::Barrier => Some(request),
            _ => None,
        }
    }
    // The lanes deepest in branches go first, since the others may be waiting for them.
    let order = |request: &&Request| {
        (
            Reverse(request.depth),
            request.kind == Meeting::Join,
            request.site,
        )
    };
    let Some(&first) = lanes.iter().filter_map(request).min_by_key(order) else {
        return false;
    };
    let with_first = |request: &&Request| {
        (request.kind, request.site, request.path) == (first.kind, first.site, first.path)
    };

    // An inactive lane reads as zero, as on AMD's GPUs.
    let mut values = [0; 64];
    let (mut active, mut votes) = (0_u64, 0_u64);
    for (lane, state) in lanes.iter().enumerate() {
        if let Some(request) = request(state).filter(with_first) {
            values[lane] = request.value;
            active |= 1 << lane;
            votes |= (request.value & 1) << lane;
        }
    }
    for state in lanes {
        if let Some(request) = request(state).filter(with_first) {
            *state = State::Ready(match request.kind {
                Meeting::Shuffle => values[request.source as usize % 64],
                Meeting::Match => {
                    active
                        & (0..64)
                            .map(|lane| u64::from(values[lane] == request.value) << lane)
                            .sum::<u64>()
                }
                Meeting::Ballot | Meeting::Join | Meeting::Barrier => votes,
            });
        }
    }
    true
}

/// Lets the block through the barrier that its threads wait at. False if they have all ended.
fn release_barrier(threads: &mut [State]) -> Result<bool, Problem> {
    let (mut line, mut arrived, mut votes) = (None, 0, 0);
    for state in &*threads {
        if let State::Waiting(request) = state
            && *line.get_or_insert(request.site) == request.site
        {
            arrived += 1;
            votes += request.value;
        }
    }
    match line {
        None => Ok(false),
        Some(line) if arrived < threads.len() => Err(Problem::Barrier {
            line,
            arrived,
            threads: threads.len(),
        }),
        Some(_) => {
            threads.fill(State::Ready(votes));
            Ok(true)
        }
    }
}
