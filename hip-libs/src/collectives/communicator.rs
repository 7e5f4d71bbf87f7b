//! One rank's side of a communicator.

use std::ffi::c_int;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hip_safe::{DeviceSlice, Event, Stream};
use parking_lot::Mutex;
use rccl_sys::{ncclGroupEnd, ncclGroupStart};

use super::agreement::{Agreement, Intent};
use super::poll::poll;
use super::rank::{Rank, progress};
use super::together::in_parallel;
use super::{Element, Id, Operation, Reduction};
use crate::captures::between_captures;
use crate::error::require_library;
use crate::locking::lock_for;
use crate::{Error, ErrorKind, Result};

const MOST_RANKS: usize = 1 << 20;

/// One rank among several, on one stream. Each rank has a device of its own.
///
/// Its safe calls return when they have finished, which takes the same call from the other ranks. So
/// give each rank a thread or a process, or use [`run_together`](super::run_together). The
/// [module](super) explains why, and what happens when a rank fails.
#[doc(alias = "ncclComm_t")]
pub struct Communicator {
    member: Arc<Rank>,
    stream: Stream,
    rank: usize,
    size: usize,
    deadline: Duration,
    /// Its lock makes calls take turns.
    agreement: Mutex<Agreement>,
}

// No panic leaves what is under its locks half changed.
impl UnwindSafe for Communicator {}
impl RefUnwindSafe for Communicator {}

impl Communicator {
    /// One rank for each stream, in order, all in this process.
    ///
    /// `deadline` limits each wait, this one included. It counts the work that a stream has before a
    /// call too, so be generous: ten minutes are usual.
    #[doc(alias = "ncclCommInitAll")]
    pub fn for_streams(streams: &[Stream], deadline: Duration) -> Result<Vec<Self>> {
        if streams.is_empty() {
            return Err(Error::invalid_input(
                "a communicator needs at least one stream",
            ));
        }
        for (rank, stream) in streams.iter().enumerate() {
            let device = stream.device();
            let mut earlier = streams[..rank].iter();
            if let Some(other) = earlier.position(|other| other.device() == device) {
                return Err(Error::invalid_input(format_args!(
                    "streams {other} and {rank} are both on {device}, and each rank needs a device of its own"
                )));
            }
            if stream.is_capturing() {
                return Err(Error::not_in_capture("joining a communicator"));
            }
        }
        let id = Id::new()?;
        between_captures(streams[0].device(), || {
            in_parallel(streams.iter().enumerate().collect(), |(rank, stream)| {
                Self::join(stream, &id, rank, streams.len(), deadline)
            })
        })
    }

    /// Becomes number `rank` of the `size` ranks that join with `id`, and waits for them all. They may
    /// be threads, processes, or processes on other machines.
    ///
    /// `deadline` is as in [`for_streams`](Self::for_streams). Unlike that, this does not hold off
    /// captures, since a rank that it waits for may capture first. On AMD a capture meanwhile may fail.
    #[doc(alias("ncclCommInitRank", "ncclCommInitRankConfig"))]
    pub fn join(
        stream: &Stream,
        id: &Id,
        rank: usize,
        size: usize,
        deadline: Duration,
    ) -> Result<Self> {
        require_library("RCCL", stream.device(), rccl_sys::provider)?;
        if rank >= size {
            return Err(Error::invalid_input(format_args!(
                "there is no rank {rank} among {size}"
            )));
        }
        if size > MOST_RANKS {
            return Err(Error::invalid_input(format_args!(
                "{size} ranks are more than the {MOST_RANKS} that can join"
            )));
        }
        if stream.is_capturing() {
            return Err(Error::not_in_capture("joining a communicator"));
        }
        let agreement = Mutex::new(Agreement::new(stream, size)?);
        let member = Rank::join(stream.device(), *id, rank as c_int, size as c_int, deadline)
            .map_err(|error| error.during(format_args!("joining as rank {rank} of {size}")))?;
        Ok(Self {
            member,
            stream: stream.clone(),
            rank,
            size,
            deadline,
            agreement,
        })
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The stream that gets the work.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Changes how long each later call may wait.
    pub fn set_deadline(&mut self, deadline: Duration) {
        self.deadline = deadline;
    }

    /// Combines all ranks' `input`, element by element, into each one's `output` of the same length.
    #[doc(alias = "ncclAllReduce")]
    pub fn all_reduce<T: Element>(
        &self,
        input: &DeviceSlice<T>,
        output: &mut DeviceSlice<T>,
        how: Reduction,
    ) -> Result<()> {
        self.run([Operation::all_reduce(input, output, how)])
    }

    /// Replaces each rank's `values` with the combination of all.
    #[doc(alias = "ncclAllReduce")]
    pub fn all_reduce_in_place<T: Element>(
        &self,
        values: &mut DeviceSlice<T>,
        how: Reduction,
    ) -> Result<()> {
        self.run([Operation::all_reduce_in_place(values, how)])
    }

    /// Combines all ranks' `whole`, splits the result evenly, and gives each rank its `part`.
    #[doc(alias = "ncclReduceScatter")]
    pub fn reduce_scatter<T: Element>(
        &self,
        whole: &DeviceSlice<T>,
        part: &mut DeviceSlice<T>,
        how: Reduction,
    ) -> Result<()> {
        self.run([Operation::reduce_scatter(whole, part, how)])
    }

    /// Fills each rank's `whole` with all ranks' `part`, in the order of the ranks.
    #[doc(alias = "ncclAllGather")]
    pub fn all_gather<T: Element>(
        &self,
        part: &DeviceSlice<T>,
        whole: &mut DeviceSlice<T>,
    ) -> Result<()> {
        self.run([Operation::all_gather(part, whole)])
    }

    /// Replaces each rank's `values` with those of the rank `root`.
    #[doc(alias = "ncclBroadcast")]
    pub fn broadcast<T: Element>(&self, values: &mut DeviceSlice<T>, root: usize) -> Result<()> {
        self.run([Operation::broadcast(values, root)])
    }

    /// Gives `values` to `peer`, which must [`receive`](Self::receive) as many. For a swap, use [`run`](Self::run).
    #[doc(alias = "ncclSend")]
    pub fn send<T: Element>(&self, values: &DeviceSlice<T>, peer: usize) -> Result<()> {
        self.run([Operation::send(values, peer)])
    }

    /// Takes `values` from `peer`, which must [`send`](Self::send) as many.
    #[doc(alias = "ncclRecv")]
    pub fn receive<T: Element>(&self, values: &mut DeviceSlice<T>, peer: usize) -> Result<()> {
        self.run([Operation::receive(values, peer)])
    }

    /// Runs several operations at once, as a ring of sends and receives needs, and pays for the
    /// ranks' agreement only once.
    ///
    /// All ranks must list the same collectives in the same order, and two ranks must list the same
    /// transfers between them. The list starts only when all its ranks have come, so a peer must not
    /// need one part of it to finish before it comes for another. An empty list is no call at all.
    ///
    /// # Errors
    /// Invalid input leaves all as it was, and the other ranks waiting. A disagreement writes nothing,
    /// and leaves the communicator usable if the list has only collectives or only one peer. Any other
    /// failure aborts it.
    pub fn run<'a>(&self, operations: impl IntoIterator<Item = Operation<'a>>) -> Result<()> {
        let mut operations: Vec<_> = operations.into_iter().collect();
        self.check_safe_call(&operations)?;
        if operations.is_empty() {
            return Ok(());
        }
        let (mut agreement, intent) = (
            lock_for(&self.agreement, &self.stream)?,
            Intent::of(&operations),
        );
        let start = Instant::now();
        // The round's copies wait for the stream, and would do so without a limit.
        self.wait_for_stream(start)?;
        let exchange = |operations: &mut [Operation<'_>]| {
            // SAFETY: first they are the round's, which every rank makes, and then those agreed on.
            unsafe { self.submit(operations, start, false) }?;
            self.wait_for_stream(start)
        };
        let meet_and_exchange = |operations: &mut [Operation<'_>]| {
            self.member
                .meet(self.rank, |rank| intent.needs(rank), start, self.deadline)?;
            exchange(operations).map(drop)
        };
        // A callback's panic is no failure of the collective, which the other ranks go on with.
        let outcome = Stream::deferring_panics(|| agreement.reach(&intent, meet_and_exchange))
            .and_then(|()| exchange(&mut operations));
        if let Err(cause) = &outcome
            && !(cause.kind() == ErrorKind::Disagreement && intent.has_one_party())
        {
            self.member.abort(cause);
        }
        let end = outcome.map_err(|error| error.during(format_args!("rank {}", self.rank)))?;
        Ok(end.synchronize()?)
    }

    /// Queues operations as RCCL itself does: with no agreement and no wait for the result. It can be
    /// captured. Call [`wait`](Self::wait) before anything else that waits for the stream, such as
    /// dropping a buffer, or a rank that has died would hold that up for good. Until all ranks
    /// of this process have queued their part, or launched their replay of it, none of them may free
    /// memory. Dropping a communicator frees some.
    ///
    /// # Safety
    /// The other ranks `enqueue` matching operations in the same order, counting each replay of a
    /// graph. No graph with these operations is launched once the communicator has failed.
    pub unsafe fn enqueue<'a>(
        &self,
        operations: impl IntoIterator<Item = Operation<'a>>,
    ) -> Result<()> {
        let mut operations: Vec<_> = operations.into_iter().collect();
        self.check(&operations)?;
        let _exclusive = lock_for(&self.agreement, &self.stream)?;
        // SAFETY: the caller's promise.
        unsafe { self.submit(&mut operations, Instant::now(), true) }
    }

    /// Waits for the stream's work so far, until the deadline. An error means that the results of
    /// [`enqueue`](Self::enqueue) cannot be trusted.
    pub fn wait(&self) -> Result<()> {
        Ok(self.wait_for_stream(Instant::now())?.synchronize()?)
    }

    pub(super) fn check_safe_call(&self, operations: &[Operation<'_>]) -> Result<()> {
        if self.stream.is_capturing() {
            return Err(
                Error::not_in_capture("a collective that waits for the other ranks")
                    .followed_by("; Communicator::enqueue can be captured"),
            );
        }
        self.check(operations)
    }

    fn check(&self, operations: &[Operation<'_>]) -> Result<()> {
        self.member.with_raw(|_| Ok(()))?;
        operations
            .iter()
            .try_for_each(|operation| operation.check(&self.stream, self.size))
    }

    /// The deadline counts from `start`.
    /// Synchronizing the event that it gives takes no time, and reports a callback's panic.
    fn wait_for_stream(&self, start: Instant) -> Result<Event> {
        let end = self.stream.record()?;
        // An abort ends the kernels too, so the communicator is asked after the event.
        let is_done = || Ok(end.is_done()? & self.member.is_ready()?);
        self.member
            .abort_on_error(poll(start, self.deadline, is_done))?;
        Ok(end)
    }

    /// # Safety
    /// The operations are checked, and the other ranks' match them.
    unsafe fn submit(
        &self,
        operations: &mut [Operation<'_>],
        start: Instant,
        outlives_call: bool,
    ) -> Result<()> {
        let (mut work, mut calls) = (self.stream.work("collective"), Vec::new());
        for operation in operations {
            let call;
            // SAFETY: the caller's promise, and the call is made only below.
            (work, call) = unsafe { operation.declare(work) };
            calls.push(call);
        }
        if outlives_call {
            work = work.keep(&self.member);
        }
        work.enqueue(|stream| {
            // SAFETY: the group is ended on the thread that starts it.
            let started = self.member.with_raw(|raw| unsafe {
                let make =
                    |call: &dyn Fn(_, _) -> _| progress("a collective", call(raw.comm(), stream));
                // RCCL takes its direct and hierarchical paths only outside a group.
                if let [only] = &calls[..] {
                    return make(only);
                }
                progress("ncclGroupStart", ncclGroupStart())?;
                let added = calls.iter().try_for_each(|call| make(call).map(drop));
                added.and(progress("ncclGroupEnd", ncclGroupEnd()))
            });
            // RCCL launches from a thread of its own, which must be done before the stream is let go.
            self.member.abort_on_error(
                started.and_then(|_| poll(start, self.deadline, || self.member.is_ready_in_work())),
            )
        })
    }
}

/// What [`enqueue`](Communicator::enqueue) has left running gets until the deadline.
impl Drop for Communicator {
    fn drop(&mut self) {
        if Arc::strong_count(&self.member) > 1 {
            // After `synchronize`, the stream has let go of the rank.
            let _ = Stream::deferring_panics(|| self.wait().map(|()| self.stream.synchronize()));
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Communicator")
            .field("rank", &self.rank)
            .field("size", &self.size)
            .field("stream", &self.stream)
            .finish_non_exhaustive()
    }
}
