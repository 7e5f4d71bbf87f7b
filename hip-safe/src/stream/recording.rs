//! What a capture has recorded so far: its streams, their order, and the memory that they use.
//!
//! The streams of a capture run side by side in a replay. So work that uses memory after another
//! stream's conflicting work is made to wait for that stream, as it would outside a capture.

use std::collections::HashMap;
use std::ffi::c_void;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, ThreadId};

use hip_sys::{hipFunction_t, ihipModuleSymbol_t};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{KeepAlive, Marker, Region};
use crate::current::Handle;
use crate::error::hip;
use crate::memory::{Allocation, Use};
use crate::{Error, Result, Stream};

/// The stream on which the capture began.
const ORIGIN: usize = 0;
/// How many allocations of a size are searched for a dropped one, among the latest and among the rest,
/// so that a capture stays linear.
const MOST_SEARCHED: usize = 64;

/// One stream's part in a capture.
#[derive(Clone)]
pub(crate) struct CaptureHandle {
    recording: Arc<Mutex<Recording>>,
    index: usize,
    thread: ThreadId,
}

struct Recording {
    members: Vec<Member>,
    /// The runtime may use these events until the capture has ended.
    links: Vec<Marker>,
    /// A stream that is no member, for work that must run now.
    outside: Option<Stream>,
    contents: Contents,
}

struct Member {
    stream: Stream,
    /// For each member, how many of its steps come before this one's next.
    after: Vec<u64>,
    last_launch: Option<Handle<ihipModuleSymbol_t>>,
    /// What it has allocated in the capture, by size.
    allocated: HashMap<usize, Allocated>,
}

#[derive(Default)]
struct Allocated {
    /// Of [`Contents::memory`], with the latest last.
    keys: Vec<usize>,
    /// Where the search of the older ones goes on.
    hand: usize,
}

/// What recorded work refers to, by address.
#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) id: u64,
    memory: HashMap<usize, Memory>,
    kept: HashMap<usize, KeepAlive>,
}

struct Memory {
    allocation: Arc<Allocation>,
    accesses: SmallVec<[Access; 2]>,
}

/// The range that covers all of one member's reads, or all its writes, and the latest of those steps.
struct Access {
    member: usize,
    region: Region,
    step: u64,
}

impl Contents {
    pub(crate) fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        self.memory.values().flat_map(|memory| {
            memory.accesses.iter().map(|access| Use {
                allocation: &memory.allocation,
                region: access.region,
            })
        })
    }

    fn hold(&mut self, allocation: &Arc<Allocation>) -> &mut Memory {
        (self.memory.entry(Arc::as_ptr(allocation).addr())).or_insert_with(|| Memory {
            allocation: allocation.clone(),
            accesses: SmallVec::new(),
        })
    }

    fn note(&mut self, used: Use<'_>, member: usize, step: u64) {
        let memory = self.hold(used.allocation);
        let region = used.region;
        let same =
            |access: &&mut Access| (access.member, access.region.writes) == (member, region.writes);
        match memory.accesses.iter_mut().find(same) {
            Some(access) => {
                access.region.start = access.region.start.min(region.start);
                access.region.end = access.region.end.max(region.end);
                access.step = step;
            }
            None => memory.accesses.push(Access {
                member,
                region,
                step,
            }),
        }
    }

    fn conflicts(&self, used: Use<'_>) -> impl Iterator<Item = &Access> {
        let memory = self.memory.get(&Arc::as_ptr(used.allocation).addr());
        (memory.into_iter().flat_map(|memory| &memory.accesses))
            .filter(move |access| access.region.conflicts_with(used.region))
    }
}

impl Member {
    fn new(stream: &Stream) -> Self {
        Self {
            stream: stream.clone(),
            after: Vec::new(),
            last_launch: None,
            allocated: HashMap::new(),
        }
    }

    fn steps_of(&mut self, member: usize) -> &mut u64 {
        self.after.resize(self.after.len().max(member + 1), 0);
        &mut self.after[member]
    }
}

impl Recording {
    /// Makes the member `waiter` wait for all of `other` so far.
    fn link(&mut self, other: usize, waiter: usize) -> Result<()> {
        // AMD's runtime takes each wait as a parent and a child, and follows a cycle for ever.
        if other != ORIGIN && waiter != ORIGIN {
            return (self.link(other, ORIGIN)).and_then(|()| self.link(ORIGIN, waiter));
        }
        // A fresh event, since HIP 6 keeps the nodes of an earlier recording.
        let event = Marker::untimed(self.members[ORIGIN].stream.device())?;
        let (from, to) = (&self.members[other].stream, &self.members[waiter].stream);
        // SAFETY: the handles are live, and only this thread gives the streams work.
        let linked = unsafe {
            hip!(hipEventRecord(event.raw(), from.as_raw()))
                .and_then(|()| hip!(hipStreamWaitEvent(to.as_raw(), event.raw(), 0)))
        };
        self.links.push(event);
        linked?;
        let before = self.members[other].after.clone();
        let waiter = &mut self.members[waiter];
        for (member, steps) in before.into_iter().enumerate() {
            let known = waiter.steps_of(member);
            *known = steps.max(*known);
        }
        waiter.last_launch = None;
        Ok(())
    }
}

impl CaptureHandle {
    /// The first stream's part in a new capture.
    pub(crate) fn origin(stream: &Stream) -> Self {
        static CAPTURES: AtomicU64 = AtomicU64::new(0);
        let recording = Recording {
            members: vec![Member::new(stream)],
            links: Vec::new(),
            outside: None,
            contents: Contents {
                id: CAPTURES.fetch_add(1, Ordering::Relaxed),
                ..Contents::default()
            },
        };
        Self {
            recording: Arc::new(Mutex::new(recording)),
            index: ORIGIN,
            thread: thread::current().id(),
        }
    }

    /// Makes the first stream wait for all others. Gives the outcome of that, the streams, and what
    /// their work refers to.
    pub(crate) fn finish(&self) -> (Result<()>, Vec<Stream>, Contents) {
        let mut recording = self.recording.lock();
        let mut others = 1..recording.members.len();
        let joined = others.try_for_each(|member| recording.link(member, ORIGIN));
        let streams = recording.members.drain(..).map(|member| member.stream);
        (
            joined,
            streams.collect(),
            mem::take(&mut recording.contents),
        )
    }

    pub(crate) fn is_on_this_thread(&self) -> bool {
        self.thread == thread::current().id()
    }

    pub(crate) fn keep(&self, address: usize, share: &dyn Fn() -> KeepAlive) {
        let kept = &mut self.recording.lock().contents.kept;
        kept.entry(address).or_insert_with(share);
    }

    /// Makes the graph keep memory that this handle's stream has just allocated.
    pub(crate) fn note_allocation(&self, allocation: &Arc<Allocation>, bytes: usize) {
        let recording = &mut *self.recording.lock();
        recording.contents.hold(allocation);
        let of_size = recording.members[self.index].allocated.entry(bytes);
        of_size
            .or_default()
            .keys
            .push(Arc::as_ptr(allocation).addr());
    }

    /// Such memory of this size whose buffer has been dropped. As the same allocation, it keeps its
    /// accesses, which order the new buffer's work after the old one's.
    pub(crate) fn take_dropped(
        &self,
        bytes: usize,
        is_usable: impl Fn(*mut c_void) -> bool,
    ) -> Option<Arc<Allocation>> {
        let recording = &mut *self.recording.lock();
        let Allocated { keys, hand } = recording.members[self.index].allocated.get_mut(&bytes)?;
        let latest = keys.iter().rev().take(MOST_SEARCHED);
        let others = (0..MOST_SEARCHED.min(keys.len())).map(|_| {
            *hand = (*hand + 1) % keys.len();
            &keys[*hand]
        });
        (latest.chain(others))
            .map(|key| &recording.contents.memory[key].allocation)
            .find(|found| Arc::strong_count(found) == 1 && is_usable(found.address()))
            .cloned()
    }

    /// A stream of the same device whose work runs, while this handle's is recorded.
    pub(crate) fn stream_outside(&self) -> Result<Stream> {
        let mut recording = self.recording.lock();
        if let Some(stream) = &recording.outside {
            return Ok(stream.clone());
        }
        let stream = recording.members[ORIGIN].stream.device().stream()?;
        Ok(recording.outside.insert(stream).clone())
    }

    /// Prepares for one step on this handle's stream.
    pub(crate) fn record(&self, uses: &[Use<'_>]) -> Result<()> {
        Use::enter_graph(uses)?;
        let recording = &mut *self.recording.lock();
        for &used in uses {
            let conflicts = recording.contents.conflicts(used);
            let earlier = conflicts.map(|access| (access.member, access.step));
            for (member, step) in earlier.collect::<SmallVec<[_; 4]>>() {
                if step > *recording.members[self.index].steps_of(member) {
                    recording.link(member, self.index)?;
                }
            }
        }
        let member = &mut recording.members[self.index];
        member.last_launch = None;
        let step = member.steps_of(self.index);
        *step += 1;
        for &used in uses {
            recording.contents.note(used, self.index, *step);
        }
        Ok(())
    }

    pub(crate) fn note_launch(&self, function: hipFunction_t) {
        self.recording.lock().members[self.index].last_launch = Some(Handle::new(function));
    }

    /// The capture's id and the kernel, if this thread has just recorded a launch on the stream.
    pub(crate) fn last_launch(&self) -> Option<(u64, Handle<ihipModuleSymbol_t>)> {
        let recording = self.recording.lock();
        let function = recording.members[self.index].last_launch?;
        (self.is_on_this_thread()).then_some((recording.contents.id, function))
    }

    /// Makes `waiter` wait for this stream so far, as a part of the capture from now on.
    pub(super) fn fork_to(&self, waiter: &Stream) -> Result<()> {
        let mut queue = waiter.locked();
        let recording = &mut *self.recording.lock();
        match queue.capture() {
            Some(own) if Arc::ptr_eq(&own.recording, &self.recording) => {
                return recording.link(self.index, own.index);
            }
            Some(_) => {
                let message = "a stream cannot wait for a stream of another capture";
                return Err(Error::invalid_state(message));
            }
            None => {}
        }
        if waiter.device() != recording.members[ORIGIN].stream.device() || waiter.as_raw().is_null()
        {
            let message = "a capture cannot take in the null stream or one of another device";
            return Err(Error::invalid_state(message));
        }
        let index = recording.members.len();
        let capture = Self {
            index,
            ..self.clone()
        };
        queue.begin_capture(capture, || {
            recording.members.push(Member::new(waiter));
            (recording.link(self.index, index)).inspect_err(|_| recording.members.truncate(index))
        })
    }
}
