//! Who owns a piece of device memory, and when it is safe to free.

use std::ffi::c_void;
use std::mem;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::allocator;
use super::cache::Size;
use super::pinned::Pages;
use crate::current::{Handle, Inside};
use crate::error::hip;
use crate::stream::{Region, drop_if_finished};
use crate::{Error, Result, Stream, cleanup};

pub(crate) struct Allocation {
    address: Handle<c_void>,
    stream: Stream,
    owner: Owner,
    /// A marker of the stream, by number, that comes after all its writes to the memory. It changes
    /// under the stream's lock.
    written_before: AtomicU64,
    written_by_graph: AtomicBool,
}

const NO_MARKER: u64 = u64::MAX;

pub(crate) enum Owner {
    Runtime,
    Managed,
    Cache(Size),
    /// The right to a module's variable, which is given up by dropping it.
    Module(Box<dyn Send + Sync + RefUnwindSafe>),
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

    /// Notes this use by work on the owner, which is locked.
    #[inline]
    pub(crate) fn note_on_owner(&self) {
        if self.region.writes {
            (self.allocation.written_before).store(NO_MARKER, Ordering::Relaxed);
        }
    }

    /// Notes that the owner, which is locked, has just recorded the marker with this number.
    pub(crate) fn note_marker(&self, number: u64) {
        (self.allocation.written_before).fetch_min(number, Ordering::Relaxed);
    }

    /// Whether this use is in order with all the owner's work once it follows that marker.
    pub(crate) fn needs_no_more_than(&self, number: u64) -> bool {
        !self.region.writes
            && !self.allocation.written_by_graph.load(Ordering::Acquire)
            && self.allocation.written_before.load(Ordering::Relaxed) <= number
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
        for used in uses.iter().filter(|used| used.region.writes) {
            (used.allocation.written_by_graph).store(true, Ordering::Release);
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
            written_before: AtomicU64::new(NO_MARKER),
            written_by_graph: AtomicBool::new(false),
        })
    }

    pub(crate) fn address(&self) -> *mut c_void {
        self.address.get()
    }

    #[inline]
    pub(super) fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Gives up the duty to free, if `hipFree` is the way to free this memory. Waiting for the stream
    /// then covers all work on it.
    pub(super) fn disown(&mut self) -> bool {
        let can_free = matches!(self.owner, Owner::Runtime | Owner::Cache(_))
            && self.stream.follow_all_foreign().is_ok();
        if can_free && let Owner::Cache(size) = mem::replace(&mut self.owner, Owner::Caller) {
            self.stream.device().allocator().forget(size);
        }
        can_free
    }

    /// Drops a share for a caller who has not asked to wait. The owner of a borrowed stream may end
    /// it at any time after, so its memory is freed here all the same.
    pub(crate) fn drop_without_waiting(self: Arc<Self>) {
        if !self.stream.is_borrowed() {
            Inside::Postponing.run(|| drop(self));
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let owner = mem::replace(&mut self.owner, Owner::Caller);
        if matches!(owner, Owner::Caller) || self.address().is_null() {
            return;
        }
        if let Owner::Cache(size) = owner {
            return allocator::give_back(&self.stream, self.address, size);
        }
        let (address, stream) = (self.address, self.stream.clone());
        self.stream.device().release(move || {
            // CUDA does not promise that `hipFree` waits.
            let finished = stream.drain();
            match owner {
                Owner::Module(variable) => drop(variable),
                Owner::Host(pages) => drop_if_finished(&finished, pages),
                _ => {
                    cleanup::before_free(|device| device == stream.device());
                    // SAFETY: this was the last owner, and its work has finished or the device is lost.
                    unsafe { hip!(hipFree(address.get())) }?;
                }
            }
            finished
        });
    }
}
