//! Runs the threads of one block, one at a time.

use std::cell::RefCell;
use std::ffi::CStr;
use std::ptr;

use super::fiber::{Fiber, Link};
use super::interface::{Request, Span, WaitKind};
use super::lanes::{Wavefront, lanes_of};
use super::library::Entry;
use super::problem::{Cause, Problem};
use super::spin::{Launch, Spinner};
use super::stack::Stacks;
use super::watchdog;
use crate::checks::{Checker, Thread};
use crate::compiler::image::{self, Build};
use crate::compiler::mark::Mark;

/// After this many cross-lane operations a wavefront lets the next one run, which it may be waiting for.
const TIME_SLICE: usize = 1024;

/// A cause, and the number of its thread within those that were run.
type Stop = (Cause, Option<usize>);

/// It is not to be used again after a problem.
pub(super) struct Scheduler<'a> {
    entry: &'a Entry,
    launch: &'a dyn Launch,
    checker: Option<&'a RefCell<Checker>>,
    stacks: Stacks,
    fibers: Vec<Fiber>,
    spans: Vec<Span>,
    wavefronts: Vec<Wavefront>,
    /// The last thread that has given way in a spin during this round, and where.
    spinning: Option<(usize, Place)>,
}

/// Where in the source a thread made a request.
#[derive(Clone, Copy)]
struct Place {
    mark: Option<Mark>,
    line: u32,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        entry: &'a Entry,
        launch: &'a dyn Launch,
        checker: Option<&'a RefCell<Checker>>,
        stacks: usize,
    ) -> Self {
        Self {
            entry,
            launch,
            checker,
            stacks: Stacks::borrow(stacks, entry.code.build.is_traced()),
            fibers: Vec::new(),
            spans: Vec::new(),
            wavefronts: Vec::new(),
            spinning: None,
        }
    }

    /// Runs `span`. Unless the kernel is optimised and never waits, that is one block.
    ///
    /// # Safety
    /// The kernel and what `span` points to belong together. Spans differ only in their blocks.
    pub unsafe fn run(&mut self, span: Span) -> Result<(), Problem> {
        let code = &self.entry.code;
        let is_loop = !code.waits && !code.build.is_traced();
        let span = Link::current().complete(span, self.entry.runner, code.build.is_traced());
        if is_loop || self.spans.is_empty() {
            self.spans.clear();
            match is_loop {
                true => self.spans.push(span),
                false => self.spans.extend(threads_of(span)),
            }
        } else {
            for thread in &mut self.spans {
                (thread.first_block, thread.end_block_x) = (span.first_block, span.end_block_x);
                thread.polls = 0;
            }
        }
        watchdog::restart(&self.entry.library);
        let together = if code.waits { self.spans.len() } else { 1 };
        for first in (0..self.spans.len()).step_by(together) {
            let outcome = (self.start(first, together)).and_then(|()| self.finish());
            outcome.map_err(|(cause, number)| Problem {
                cause,
                thread: (number.filter(|_| !is_loop))
                    .map(|number| Thread::new(span.first_block, first + number, span.block_size)),
            })?;
        }
        Ok(())
    }

    /// Makes `count` fibers ready to run the spans from `first` on.
    fn start(&mut self, first: usize, count: usize) -> Result<(), Stop> {
        while self.fibers.len() < count {
            let stack = (self.stacks.take()).map_err(|error| (Cause::NoStack(error), None))?;
            self.fibers.push(Fiber::new(stack));
        }
        self.fibers.iter_mut().for_each(Fiber::restart);
        let size = self.spans[first].wavefront_size;
        let groups = self.spans[first..first + count].chunks_mut(size as usize);
        (self.wavefronts).resize_with(groups.len(), || Wavefront::new(size));
        for (wavefront, spans) in self.wavefronts.iter_mut().zip(groups) {
            wavefront.ready = u64::MAX >> (64 - spans.len());
            for (reply, span) in wavefront.replies.iter_mut().zip(spans) {
                *reply = ptr::from_mut(span).expose_provenance() as u64;
            }
        }
        Ok(())
    }

    fn wavefront_size(&self) -> usize {
        self.spans[0].wavefront_size as usize
    }

    fn finish(&mut self) -> Result<(), Stop> {
        let mut spinner = Spinner::default();
        loop {
            let mut have_all_stopped = true;
            for number in 0..self.wavefronts.len() {
                have_all_stopped &= self.run_wavefront(number)?;
            }
            if let Some((thread, place)) = self.spinning.take() {
                (spinner.give_way(self.launch, || place.to_words()))
                    .map_err(|cause| (cause, Some(thread)))?;
            }
            if have_all_stopped && !self.release_barrier()? {
                return Ok(());
            }
        }
    }

    /// Gives a wavefront a time slice. True if each lane has ended or is at a barrier.
    fn run_wavefront(&mut self, number: usize) -> Result<bool, Stop> {
        let first = number * self.wavefront_size();
        for _ in 0..TIME_SLICE {
            self.advance(number, first)?;
            let lanes = &mut self.wavefronts[number];
            if lanes.ready != 0 || lanes.at_operation == 0 {
                return Ok(lanes.ready == 0);
            }
            let active = match self.entry.code.build {
                _ if !self.entry.code.waits => return Err((Cause::UnexpectedWait, None)),
                Build::Optimised => return Err((Cause::UnexpectedWait, None)),
                Build::Format1 => lanes.deepest(),
                // SAFETY: both are traced.
                Build::Traced | Build::Checked => unsafe { lanes.earliest() }.map_err(|lane| {
                    // SAFETY: the lane still waits.
                    let place = (lanes.request(lane))
                        .map(|request| unsafe { Place::of(request, self.entry) });
                    (
                        Cause::Recursion(place.map(Place::to_words).unwrap_or_default()),
                        Some(first + lane),
                    )
                })?,
            };
            let kind = lanes.execute(active).map_err(|reason| {
                let (reason, place) = (Some(reason), None);
                (Cause::Abort { reason, place }, None)
            })?;
            if let (WaitKind::WavefrontBarrier, Some(checker)) = (kind, self.checker) {
                (checker.borrow_mut().order).pass_wavefront_barrier(first, active);
            }
        }
        Ok(false)
    }

    /// Resumes each lane of a wavefront that is ready. `first` is the number of its first thread.
    ///
    /// As the only place that does, it gets the switch inlined. With no call in between, each thread
    /// returns along the calls that the one before it made, and the processor predicts that.
    #[inline(never)]
    fn advance(&mut self, number: usize, first: usize) -> Result<(), Stop> {
        let (lanes, fibers) = (&mut self.wavefronts[number], &mut self.fibers[first..]);
        let link = Link::current();
        for lane in lanes_of(std::mem::take(&mut lanes.ready)) {
            // SAFETY: a ready lane waits, or has its span from `start`. A trap ends the run.
            let request =
                unsafe { fibers[lane].resume(link, lanes.replies[lane]) }.map_err(|trap| {
                    (
                        Cause::of_trap(trap, &self.entry.library),
                        Some(first + lane),
                    )
                })?;
            let Some(request) = request else {
                continue;
            };
            // SAFETY: the thread has just made the request, and waits until it is resumed.
            unsafe {
                match request.as_ref() {
                    request if request.kind == WaitKind::Abort => {
                        return Err((abort(request, self.entry), Some(first + lane)));
                    }
                    request if request.kind == WaitKind::Spin => {
                        lanes.ready |= 1 << lane;
                        self.spinning = Some((first + lane, Place::of(request, self.entry)));
                    }
                    request if request.kind == WaitKind::Yield => lanes.ready |= 1 << lane,
                    request => lanes.suspend(lane, request, link.path.get()),
                }
            }
        }
        Ok(())
    }

    /// Lets the block through the barrier that its threads wait at. False if they have all ended.
    fn release_barrier(&mut self) -> Result<bool, Stop> {
        let (mut first, mut arrived, mut votes) = (None, 0, 0);
        for (number, lanes) in self.wavefronts.iter().enumerate() {
            for lane in lanes_of(lanes.at_barrier) {
                let line = lanes.operands[lane];
                if first.get_or_insert((number, lane, line)).2 == line {
                    arrived += 1;
                    votes += lanes.values[lane];
                }
            }
        }
        let (Some((number, lane, _)), threads) = (first, self.spans.len()) else {
            return Ok(false);
        };
        if !self.entry.code.waits {
            return Err((Cause::UnexpectedWait, None));
        }
        if let Some(request) = (self.wavefronts[number].request(lane)).filter(|_| arrived < threads)
        {
            // SAFETY: its thread still waits.
            let place = unsafe { Place::of(request, self.entry) }.to_words();
            let cause = Cause::Barrier {
                place,
                arrived,
                threads,
            };
            return Err((cause, Some(number * self.wavefront_size() + lane)));
        }
        for lanes in &mut self.wavefronts {
            lanes.ready = std::mem::take(&mut lanes.at_barrier);
            lanes.replies.fill(votes);
        }
        if let Some(checker) = self.checker {
            checker.borrow_mut().order.pass_barrier();
        }
        Ok(true)
    }
}

impl Drop for Scheduler<'_> {
    fn drop(&mut self) {
        while let Some(fiber) = self.fibers.pop() {
            self.stacks.put_back(fiber.stack);
        }
    }
}

impl Place {
    /// # Safety
    /// A thread of `entry` waits with this request, and the place is used while `entry` is loaded.
    #[cold]
    unsafe fn of(request: &Request, entry: &Entry) -> Self {
        // SAFETY: the frame is of traced code, and stays while its thread waits.
        let marks =
            (entry.code.build.is_traced()).then(|| unsafe { Mark::callers_of(request.frame) });
        Self {
            mark: marks.and_then(|mut marks| marks.find(|mark| !mark.is_in_prelude())),
            line: request.line,
        }
    }

    fn to_words(self) -> String {
        match (self.mark, self.line) {
            (Some(mark), _) => format!("at {mark}"),
            (None, 0) => "at an unknown line".to_owned(),
            (None, line) => format!("on line {line}"),
        }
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
            is_one_thread: true,
            ..span
        })
    })
}

/// # Safety
/// A thread of `entry` waits with this request to abort.
#[cold]
unsafe fn abort(request: &Request, entry: &Entry) -> Cause {
    let reason = ptr::with_exposed_provenance::<std::ffi::c_char>(request.value as usize);
    let call = entry.library.address(image::Place {
        offset: request.source.cast_signed() as isize,
        bytes: 0,
    });
    let line = || {
        entry
            .library
            .line_of(Some(call).filter(|_| request.source != 0)?)
    };
    // SAFETY: the prelude passes null or a C string, and the caller vouches for the rest.
    unsafe {
        Cause::Abort {
            reason: (!reason.is_null())
                .then(|| CStr::from_ptr(reason).to_string_lossy().into_owned()),
            place: (Place::of(request, entry).mark.map(|mark| mark.to_string())).or_else(line),
        }
    }
}
