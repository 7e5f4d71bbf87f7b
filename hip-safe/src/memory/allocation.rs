//! Who owns a piece of device memory, and when it is safe to free.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{iter, mem, ptr};

use hip_sys::hipStream_t;

use super::pinned::Pages;
use crate::current::{Handle, lock, release_postponed};
use crate::error::hip;
use crate::module::Variable;
use crate::stream::{Fence, Job, Region, drop_if_finished};
use crate::{Error, Result, Stream};

pub(crate) struct Allocation {
    address: Handle<c_void>,
    stream: Stream,
    owner: Owner,
    /// Other streams that ran kernels on the memory, in an order that only their caller knows.
    guests: Mutex<Vec<Arc<Fence>>>,
    read_by_graph: AtomicBool,
    written_by_graph: AtomicBool,
}

pub(crate) enum Owner {
    Runtime,
    Managed,
    Pool { bytes: usize },
    Module(Variable),
    Host(Arc<Pages>),
    Caller,
}

/// What a piece of work does to a part of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) region: Region,
}

impl<'a> Use<'a> {
    #[inline]
    pub(crate) fn owner(&self) -> &'a Stream {
        &self.allocation.stream
    }

    /// Whether the order of this use and a replay of some graph could matter.
    pub(crate) fn meets_a_graph(&self) -> bool {
        let is_set = |flag: &AtomicBool| flag.load(Ordering::Acquire);
        is_set(&self.allocation.written_by_graph)
            || self.region.writes && is_set(&self.allocation.read_by_graph)
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.allocation.owner, Owner::Host(_))
    }

    /// Notes that a graph makes these uses, at any time from now on.
    pub(crate) fn enter_graph(uses: &[Self]) -> Result<()> {
        // A replay could write while safe code holds a reference into the memory.
        if (uses.iter()).any(|used| matches!(used.allocation.owner, Owner::Managed)) {
            let message = "managed memory cannot be captured in a graph";
            return Err(Error::invalid_state(message));
        }
        for Self { allocation, region } in uses {
            let flag = if region.writes {
                &allocation.written_by_graph
            } else {
                &allocation.read_by_graph
            };
            flag.store(true, Ordering::Release);
        }
        Ok(())
    }
}

impl Allocation {
    pub(crate) fn adopt(stream: &Stream, address: *mut c_void, owner: Owner) -> Arc<Self> {
        Arc::new(Self {
            address: Handle::new(address),
            stream: stream.clone(),
            owner,
            guests: Mutex::default(),
            read_by_graph: AtomicBool::new(false),
            written_by_graph: AtomicBool::new(false),
        })
    }

    /// Uninitialised memory, from the pool if the stream uses one.
    pub(super) fn new(stream: &Stream, bytes: usize) -> Result<Arc<Self>> {
        let owner = if stream.is_pooled() {
            Owner::Pool { bytes }
        } else {
            Owner::Runtime
        };
        // SAFETY: `address` points to a local, and the stream is live.
        Self::with(stream, bytes, owner, |address, raw| unsafe {
            if stream.is_pooled() {
                hip!(hipMallocAsync(address, bytes, raw))
            } else {
                hip!(hipMalloc(address, bytes))
            }
        })
    }

    /// Takes over what `allocate` stores through its pointer.
    pub(super) fn with(
        stream: &Stream,
        bytes: usize,
        owner: Owner,
        allocate: impl FnOnce(*mut *mut c_void, hipStream_t) -> Result<()>,
    ) -> Result<Arc<Self>> {
        let mut address = ptr::null_mut();
        if bytes > 0 {
            release_postponed();
            let (queue, _current) = stream.immediate_queue("allocating")?;
            allocate(&mut address, queue.raw()).map_err(|error| {
                error.during(format_args!(
                    "allocating {bytes} bytes on {}",
                    stream.device()
                ))
            })?;
        }
        Ok(Self::adopt(stream, address, owner))
    }

    pub(super) fn address(&self) -> *mut c_void {
        self.address.get()
    }

    #[inline]
    pub(super) fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Gives up the duty to free, if `hipFree` is the way to free this memory. Waiting for the stream
    /// then covers all work on it.
    pub(super) fn disown(&mut self) -> bool {
        let can_free = matches!(self.owner, Owner::Runtime | Owner::Pool { .. })
            && self.stream.follow_all_visits().is_ok();
        if can_free {
            self.owner = Owner::Caller;
        }
        can_free
    }

    /// Keeps the memory until the work that `guest` has been given by then has run.
    pub(crate) fn outlast(&self, guest: &Stream) {
        let mut guests = lock(&self.guests);
        if !guests.iter().any(|known| Arc::ptr_eq(known, guest.fence())) {
            guests.retain(|known| !known.is_retired());
            guests.push(guest.fence().clone());
        }
    }
}

/// Frees pool memory in turn on its stream, unless that captures.
fn free_in_turn(stream: &Stream, address: *mut c_void, bytes: usize) -> Result<()> {
    let region = Region::new(address.addr(), bytes, true);
    let used = Use {
        allocation: &Allocation::adopt(stream, address, Owner::Caller),
        region,
    };
    // SAFETY: the last owner is gone, and the free comes after all work on the memory.
    stream.enqueue(
        Job::immediate("freeing"),
        iter::once(used),
        |queue| unsafe { hip!(hipFreeAsync(address, queue.raw())) },
    )
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let owner = mem::replace(&mut self.owner, Owner::Caller);
        if matches!(owner, Owner::Caller) || self.address().is_null() {
            return;
        }
        let (address, stream) = (self.address, self.stream.clone());
        let guests = mem::take(&mut *lock(&self.guests));
        self.stream.device().release_alone(move || {
            let visited = guests.iter().map(|it| it.wait()).fold(Ok(()), Result::and);
            if let Owner::Pool { bytes } = owner {
                match free_in_turn(&stream, address.get(), bytes) {
                    Err(error) if error.call() != Some("hipFreeAsync") => {}
                    freed => return freed,
                }
            }
            // Not every `hipFree` waits: CUDA does not promise it, nor does HIP 7 for pool memory.
            let finished = stream.drain().and(visited);
            match owner {
                Owner::Module(variable) => drop(variable),
                Owner::Host(pages) => drop_if_finished(&finished, pages),
                // SAFETY: this was the last owner, and its work has finished or the device is lost.
                _ => unsafe { hip!(hipFree(address.get())) }?,
            }
            finished
        });
    }
}
