//! How a stream's allocations take over the memory of its pending frees.
//!
//! Only the budget is passed on. The new allocation has addresses of its own, so a use of the old one
//! after its free still faults, and it touches no page until the stream has run the frees.

use std::sync::Arc;

use parking_lot::Mutex;

use super::device::Device;
use crate::Result;

/// Two totals of bytes. The first less the second is what pending frees still hold.
#[derive(Default)]
struct Totals {
    freed: u128,
    /// Taken by a later allocation or given back to the device, in the order of the frees.
    settled: u128,
}

#[derive(Clone, Default)]
pub(crate) struct Reuse(Arc<Mutex<Totals>>);

/// One pending free's place among the totals.
#[derive(Clone)]
pub(crate) struct Share {
    reuse: Reuse,
    end: u128,
}

impl Reuse {
    /// Offers `bytes` to later allocations, if `queue` adds their free to the stream.
    pub(super) fn offer(
        &self,
        bytes: usize,
        queue: impl FnOnce(Share) -> Result<()>,
    ) -> Result<()> {
        let mut totals = self.0.lock();
        let (reuse, end) = (self.clone(), totals.freed + bytes as u128);
        queue(Share { reuse, end }).map(|()| totals.freed = end)
    }

    /// Takes `bytes` from the pending frees and then from the device. Returns whether a free gave any.
    pub(super) fn charge(&self, device: &Device, bytes: usize) -> Result<bool> {
        let mut totals = self.0.lock();
        let reused = (totals.freed - totals.settled).min(bytes as u128);
        device.charge(bytes - reused as usize)?;
        totals.settled += reused;
        Ok(reused > 0)
    }
}

impl Share {
    /// Withdraws the offer, and returns the bytes that no allocation took.
    pub(super) fn withdraw(&self) -> usize {
        let mut totals = self.reuse.0.lock();
        let left = self.end.saturating_sub(totals.settled);
        totals.settled += left;
        left as usize
    }
}
