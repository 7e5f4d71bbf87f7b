//! The door through which other crates give a stream work on this crate's buffers.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use hip_sys::hipStream_t;
use smallvec::SmallVec;

use super::{Job, KeepAlive, Queue, Stream};
use crate::current::Inside;
use crate::memory::Use;
use crate::{DeviceSlice, Error};

/// Raw calls that are about to be added to a stream, and the memory that they use. See
/// [`Stream::work`].
#[must_use = "nothing happens until `enqueue`"]
pub struct Work<'a> {
    stream: &'a Stream,
    name: &'a str,
    is_replayable: bool,
    uses: Uses<'a>,
    kept: SmallVec<[KeepAlive; 2]>,
}

/// A `SmallVec` would fix the lifetime, and a function could not add its own locals to a caller's work.
#[derive(Default)]
struct Uses<'a> {
    first: [Option<Use<'a>>; 4],
    rest: Vec<Use<'a>>,
}

impl<'a> Uses<'a> {
    #[inline(always)]
    fn push(&mut self, used: Use<'a>) {
        match self.first.iter_mut().find(|place| place.is_none()) {
            Some(place) => *place = Some(used),
            None => self.rest.push(used),
        }
    }

    #[inline]
    fn iter(&self) -> impl Iterator<Item = &Use<'a>> + Clone {
        self.first.iter().flatten().chain(&self.rest)
    }
}

impl Stream {
    /// Starts describing raw calls on this stream, such as a library's matrix product. Errors
    /// carry `name`.
    ///
    /// The calls then count as this crate's own. They are ordered with all other work on the
    /// declared buffers, whichever stream of the device owns them; a dropped buffer's memory outlasts them;
    /// and a graph that records them keeps the buffers. So a function that declares all it uses can
    /// be safe:
    ///
    /// ```
    /// use hip_safe::{Device, DeviceSlice, hip_sys};
    ///
    /// fn fill(bytes: &mut DeviceSlice<u8>, value: u8) -> Result<(), Box<dyn std::error::Error>> {
    ///     let (stream, start, len) = (bytes.stream().clone(), bytes.as_mut_ptr(), bytes.len());
    ///     stream.work("fill").write(bytes).enqueue(|raw| {
    ///         // SAFETY: the call writes only the declared range, on the given stream.
    ///         unsafe { hip_sys::hipMemsetAsync(start.cast(), value.into(), len, raw) }.result()?;
    ///         Ok(())
    ///     })
    /// }
    ///
    /// let stream = Device::new(0)?.stream()?;
    /// let mut bytes = stream.zeros(4)?;
    /// let graph = stream.capture(|| fill(&mut bytes, 7))?;
    /// graph.launch()?;
    /// assert_eq!(bytes.to_vec()?, [7; 4]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn work<'a>(&'a self, name: &'a str) -> Work<'a> {
        Work {
            stream: self,
            name,
            is_replayable: true,
            uses: Uses::default(),
            kept: SmallVec::new(),
        }
    }
}

impl<'a> Work<'a> {
    /// Declares memory that the calls read.
    #[inline(always)]
    pub fn read<T>(mut self, memory: &'a DeviceSlice<T>) -> Self {
        self.uses.push(memory.reading());
        self
    }

    /// Declares memory that the calls write, and may read.
    #[inline(always)]
    pub fn write<T>(mut self, memory: &'a mut DeviceSlice<T>) -> Self {
        self.uses.push(memory.writing());
        self
    }

    /// Keeps `value`, such as a library's handle or plan, until the calls are known to have finished.
    /// Any wait finds that out, and so does a stream that is given many more values. Unless that wait
    /// is [`synchronize`](Stream::synchronize), the last share is dropped on another thread. A graph
    /// that records the calls keeps the value for as long as it lives.
    ///
    /// A value that holds the stream, as a buffer does, keeps both alive until the next wait. Declare
    /// scratch buffers with [`write`](Self::write).
    #[inline(always)]
    pub fn keep(mut self, value: &Arc<impl Any + Send + Sync>) -> Self {
        self.kept.push(value.clone());
        self
    }

    /// Makes a capture refuse the calls, as it must if they wait, allocate or touch host memory.
    pub fn not_replayable(mut self) -> Self {
        self.is_replayable = false;
        self
    }

    /// Runs `calls` with the stream's handle, while its device is current and nothing else can add
    /// work to it.
    ///
    /// This crate's functions return an error in there, since they could wait for that lock; nor
    /// may `calls` wait for another thread that uses the stream. What was declared stays protected
    /// even if `calls` fails or panics halfway.
    ///
    /// # Errors
    /// Those of `calls`; a buffer of another device; another thread's capture of the stream; and,
    /// during a capture, managed memory, a write to [mapped](Stream::map) memory, or work that is
    /// [`not_replayable`](Self::not_replayable).
    #[inline]
    pub fn enqueue<R, E: From<Error>>(
        self,
        calls: impl FnOnce(hipStream_t) -> Result<R, E>,
    ) -> Result<R, E> {
        // A library's own statuses would not tell of an earlier fault.
        let _current = (self.stream.device().enter()).map_err(|error| error.during(self.name))?;
        // They stay here, so that their captures are never dropped under the lock by a refusal.
        let (mut calls, mut outcome) = (Some(calls), None);
        let mut add = |queue: &mut Queue<'_>| {
            for value in &self.kept {
                queue.keep_at(Arc::as_ptr(value).addr(), &|| value.clone());
            }
            let run = || Inside::Work.run(|| calls.take().map(|calls| calls(queue.raw())));
            outcome = catch_unwind(AssertUnwindSafe(run)).transpose();
        };
        let plain = self.stream.plain_queue(self.uses.iter().copied());
        let enqueued = match plain {
            Some((mut queue, _current)) => {
                add(&mut queue);
                Ok(())
            }
            None => self.enqueue_in_order(&mut add),
        };
        let outcome = outcome.map(|ran| ran.unwrap_or_else(|panic| resume_unwind(panic)));
        enqueued.map_err(|error| error.during(self.name))?;
        outcome.expect("work that was let in has run")
    }

    #[inline(never)]
    fn enqueue_in_order(&self, add: &mut dyn FnMut(&mut Queue<'_>)) -> crate::Result<()> {
        let stream = self.stream;
        (self.uses.iter()).try_for_each(|&used| stream.check_device_of(used))?;
        // HIP 6 would run a fill of it once, as the capture ends, and in no replay.
        let writes_host = (self.uses.iter()).any(|used| used.region.writes && used.is_on_host());
        let job = Job {
            not_replayable: ((!self.is_replayable).then_some("this work"))
                .or(writes_host.then_some("writing pinned memory")),
            ..Job::REPLAYABLE
        };
        stream.enqueue(job, self.uses.iter().copied(), |queue| {
            add(queue);
            Ok(())
        })
    }
}

impl fmt::Debug for Work<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Work")
            .field("name", &self.name)
            .field("stream", self.stream)
            .finish_non_exhaustive()
    }
}
