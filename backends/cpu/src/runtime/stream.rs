//! A stream, whose work goes either to its queue or to a capture.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;

use hip_sys::hipError_t;
use parking_lot::Mutex;

use super::capture::Slot;
use super::capture_rules;
use super::device::Device;
use super::memory::{self, Kind, Region};
use super::operation::Operation;
use super::queue::{self, Marker, Queue, Role};
use super::reuse::Reuse;
use crate::Result;

/// Each holds a mapping, of which a process has few. A GPU too makes a host wait that is far ahead.
const MOST_PENDING_ALLOCATIONS: usize = 2048;

pub(crate) struct Stream {
    pub queue: Arc<Queue>,
    pub capture: Arc<Slot>,
    /// It is only remembered.
    pub priority: c_int,
    reuse: Reuse,
    /// The ends of the latest replacements that were queued.
    replacements: Mutex<VecDeque<Marker>>,
}

impl Stream {
    pub fn new(device: &'static Device, role: Role, priority: c_int) -> Arc<Self> {
        Arc::new(Self {
            queue: Queue::new(device, role),
            capture: Slot::new(role),
            priority,
            reuse: Reuse::default(),
            replacements: Mutex::default(),
        })
    }

    /// Queues an operation, or adds it to the stream's capture.
    pub fn submit(&self, operation: Operation) -> Result<()> {
        match self.capture.get() {
            Some(capture) => capture.add(&self.capture, operation),
            None => self.push(operation),
        }
    }

    /// Returns the address of memory that this stream's later work may use, or 0 for no bytes.
    pub fn allocate(&self, bytes: usize) -> Result<usize> {
        if bytes == 0 {
            return Ok(0);
        }
        let device = self.queue.device;
        let charge = |cost| self.reuse.charge(device, cost);
        let (region, is_reused) = memory::reserve(device, Kind::Device, bytes, 0, charge)?;
        if !is_reused {
            region.prepare();
        } else if let Err(code) = self.push(Operation::Prepare(Arc::clone(&region))) {
            return region.release().and(Err(code));
        }
        Ok(region.start)
    }

    /// Frees an allocation after the work so far.
    pub fn free(&self, region: Arc<Region>) -> Result<()> {
        if !ptr::eq(region.device, self.queue.device) {
            return self.push(Operation::Free(region, None));
        }
        let cost = region.cost();
        (self.reuse).offer(cost, |share| {
            self.push(Operation::Free(region, Some(share)))
        })
    }

    /// Replaces an allocation with its successor after the work so far.
    pub fn replace(&self, old: Arc<Region>, new: Arc<Region>) -> Result<()> {
        // On an idle stream it takes effect at once, for other streams too. An overrun needs the queue,
        // whose fault it becomes.
        if self.queue.end().is_reached() && !old.has_overrun() {
            return old.replace_with(&new);
        }
        let is_allocation = new.bytes > 0;
        let end = self.queue.push(Operation::Replace(old, new), None)?;
        if is_allocation {
            let mut ends = self.replacements.lock();
            ends.push_back(end);
            if ends.len() > MOST_PENDING_ALLOCATIONS {
                ends.pop_front().inspect(Marker::block);
            }
        }
        Ok(())
    }

    fn push(&self, operation: Operation) -> Result<()> {
        self.queue.push(operation, None).map(drop)
    }

    /// Queues an operation and waits for it. It is not left pending after an error.
    pub fn run_now(&self, operation: Operation) -> Result<()> {
        queue::refuse_in_callback()?;
        self.queue.push(operation, None)?.block();
        self.queue.report_fault()
    }

    /// Fails, and spoils the capture, if one forbids this thread to wait for the stream.
    pub(super) fn refuse_wait(&self) -> Result<()> {
        self.capture.refuse()?;
        match self.queue.role {
            Role::Null => Ok(()),
            _ => capture_rules::refuse_if_strict(),
        }
    }

    /// The points that must be reached for the stream to count as idle.
    fn outstanding(&self) -> Result<Vec<Marker>> {
        self.refuse_wait()?;
        let mut markers = match self.queue.role {
            Role::Null => self.queue.implicit_waits(),
            _ => Vec::new(),
        };
        markers.push(self.queue.end());
        Ok(markers)
    }

    pub fn synchronize(&self) -> Result<()> {
        self.outstanding()?.iter().try_for_each(Marker::wait)?;
        self.queue.report_fault()
    }

    pub fn query(&self) -> Result<()> {
        if !self.outstanding()?.iter().all(Marker::is_reached) {
            return Err(hipError_t::hipErrorNotReady);
        }
        self.queue.report_fault()
    }

    pub fn close(&self) {
        self.capture.abandon();
        self.queue.close();
    }
}
