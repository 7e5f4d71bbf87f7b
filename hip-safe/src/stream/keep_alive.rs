//! What a stream keeps alive for work that may still be running.

use std::any::Any;
use std::sync::Arc;

pub(crate) type KeepAlive = Arc<dyn Any + Send + Sync>;

/// After this many more values, a stream that no one waits for looks for finished ones.
const SWEEP_INTERVAL: usize = 64;

pub(super) struct KeepAliveSet {
    /// Sorted by address.
    entries: Vec<Entry>,
    /// Where the last use was found, which is most often where the next one is.
    recent: usize,
    uses: u64,
    sweep_at: usize,
}

struct Entry {
    address: usize,
    latest_use: u64,
    value: KeepAlive,
}

impl Default for KeepAliveSet {
    fn default() -> Self {
        Self {
            // Room up front keeps launches free of allocation.
            entries: Vec::with_capacity(16),
            recent: 0,
            uses: 0,
            sweep_at: SWEEP_INTERVAL,
        }
    }
}

impl KeepAliveSet {
    /// Notes a use of the value at `address`, which `share` gives if it is not held yet.
    #[inline]
    pub(super) fn keep(&mut self, address: usize, share: &dyn Fn() -> KeepAlive) {
        self.uses += 1;
        match self.entries.get_mut(self.recent) {
            Some(entry) if entry.address == address => entry.latest_use = self.uses,
            _ => self.keep_another(address, share),
        }
    }

    fn keep_another(&mut self, address: usize, share: &dyn Fn() -> KeepAlive) {
        let latest_use = self.uses;
        let found = (self.entries).binary_search_by_key(&address, |entry| entry.address);
        self.recent = found.unwrap_or_else(|index| {
            let value = share();
            self.entries.insert(
                index,
                Entry {
                    address,
                    latest_use,
                    value,
                },
            );
            index
        });
        self.entries[self.recent].latest_use = latest_use;
    }

    #[inline]
    pub(super) fn needs_sweep(&self) -> bool {
        self.entries.len() >= self.sweep_at
    }

    pub(super) fn put_off_sweep(&mut self) {
        self.sweep_at = self.entries.len() + SWEEP_INTERVAL;
    }

    pub(super) fn uses(&self) -> u64 {
        self.uses
    }

    /// Hands over the values that no work has used since there were `uses`.
    pub(super) fn take_until(&mut self, uses: u64) -> Vec<KeepAlive> {
        let finished = (self.entries).extract_if(.., |entry| entry.latest_use <= uses);
        let values = finished.map(|entry| entry.value).collect();
        self.sweep_at = self.sweep_at.min(self.entries.len() + SWEEP_INTERVAL);
        values
    }
}
