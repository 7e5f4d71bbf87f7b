//! The books of one device's allocator: which blocks wait for reuse, and which of them serves a request.
//!
//! A block is one whole allocation of the runtime, and is never split. So every cached byte can be
//! given back, and any buffer can be handed to code that will call `hipFree`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::MemoryStatistics;

/// Stands for no stream: the work on such a block has finished, so any stream may have it.
pub(super) const IDLE: usize = 0;
/// The cache may always grow to this, however little is in use.
const LEAST_LIMIT: usize = 256 << 20;
/// Smaller blocks are rounded up to the alignment, as the runtime does anyway.
const SMALL: usize = 1 << 20;

/// Ordered so that a stream's first block that is large enough fits best, and was dropped last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    stream: usize,
    bytes: usize,
    serial: Reverse<u64>,
}

/// `B` is what the allocator keeps of a block. A stream is named by an address.
pub(super) struct Cache<B> {
    blocks: BTreeMap<Key, B>,
    serial: u64,
    /// Bytes that have left `blocks`, and whose free has not run yet.
    leaving: usize,
    statistics: MemoryStatistics,
}

fn keys(stream: usize, bytes: RangeInclusive<usize>) -> RangeInclusive<Key> {
    let key = |bytes, serial| Key {
        stream,
        bytes,
        serial: Reverse(serial),
    };
    key(*bytes.start(), u64::MAX)..=key(*bytes.end(), 0)
}

/// The largest block that may serve a request.
fn largest_for(bytes: usize) -> usize {
    bytes.saturating_add((bytes / 4).max(2 * super::ALIGNMENT))
}

impl<B> Default for Cache<B> {
    fn default() -> Self {
        Self {
            blocks: BTreeMap::new(),
            serial: 0,
            leaving: 0,
            statistics: MemoryStatistics::default(),
        }
    }
}

impl<B> Cache<B> {
    pub(super) fn statistics(&self) -> MemoryStatistics {
        self.statistics
    }

    fn first(&self, stream: usize, bytes: RangeInclusive<usize>) -> Option<(&Key, &B)> {
        let among = |stream| self.blocks.range(keys(stream, bytes.clone())).next();
        among(stream).or_else(|| among(IDLE))
    }

    /// Takes the block that serves `bytes` best, unless `is_usable` refuses it. Gives its size too.
    pub(super) fn take(
        &mut self,
        stream: usize,
        bytes: usize,
        is_usable: impl FnOnce(&B, usize) -> bool,
    ) -> Option<(B, usize)> {
        let (&key, block) = self.first(stream, bytes..=largest_for(bytes))?;
        is_usable(block, key.bytes).then_some(())?;
        self.statistics.cached -= key.bytes;
        self.note_in_use(key.bytes);
        self.blocks.remove(&key).map(|block| (block, key.bytes))
    }

    /// The size for a new block. A cached block that is a little too small is the sign of a tensor
    /// that grows, which gets room to grow. Others, such as a model's weights, waste nothing.
    pub(super) fn size_of_new(&self, stream: usize, bytes: usize) -> usize {
        let grows = self.first(stream, bytes - bytes / 4..=bytes).is_some();
        let size = if grows { bytes + bytes / 4 } else { bytes };
        match size < SMALL {
            true => size
                .next_multiple_of(super::ALIGNMENT)
                .min(largest_for(bytes)),
            false => size,
        }
    }

    /// Counts a block that the runtime has just allocated.
    pub(super) fn note_new(&mut self, bytes: usize) {
        self.statistics.runtime_allocations += 1;
        self.note_in_use(bytes);
    }

    fn note_in_use(&mut self, bytes: usize) {
        let statistics = &mut self.statistics;
        statistics.allocations += 1;
        statistics.in_use += bytes;
        statistics.peak_in_use = statistics.peak_in_use.max(statistics.in_use);
    }

    /// Stops counting a block that was in use.
    pub(super) fn forget(&mut self, bytes: usize) {
        self.statistics.in_use -= bytes;
    }

    /// Keeps a block that was in use for the later work of `stream`.
    pub(super) fn put(&mut self, stream: usize, bytes: usize, block: B) {
        self.forget(bytes);
        self.statistics.cached += bytes;
        self.serial += 1;
        let serial = Reverse(self.serial);
        let key = Key {
            stream,
            bytes,
            serial,
        };
        self.blocks.insert(key, block);
    }

    pub(super) fn has_blocks_of(&self, stream: usize) -> bool {
        (self.blocks.range(keys(stream, 0..=usize::MAX)).next()).is_some()
    }

    /// Offers the blocks of a stream whose work has ended to all streams.
    pub(super) fn make_idle(&mut self, stream: usize) {
        let own = (self.blocks).extract_if(keys(stream, 0..=usize::MAX), |_, _| true);
        let stream = IDLE;
        let idle: Vec<_> = own
            .map(|(key, block)| (Key { stream, ..key }, block))
            .collect();
        self.blocks.extend(idle);
    }

    fn limit(&self) -> usize {
        (self.statistics.peak_in_use.saturating_mul(2)).max(LEAST_LIMIT)
    }

    /// Whether frees have fallen so far behind that an allocation should wait for them.
    pub(super) fn is_behind(&self) -> bool {
        self.leaving > self.limit()
    }

    /// The blocks to free, if the cache is over its limit. They are many, as a free waits for the device.
    pub(super) fn take_excess(&mut self) -> Vec<(B, usize)> {
        match self.statistics.cached - self.leaving > self.limit() {
            true => self.take_oldest(self.limit() / 2),
            false => Vec::new(),
        }
    }

    /// Takes blocks until at most `kept` bytes are left. They count as cached until they are freed.
    pub(super) fn take_oldest(&mut self, kept: usize) -> Vec<(B, usize)> {
        let mut by_age: Vec<_> = self.blocks.keys().copied().collect();
        by_age.sort_unstable_by_key(|key| key.serial.0);
        let mut taken = Vec::new();
        for key in by_age {
            if self.statistics.cached - self.leaving <= kept {
                break;
            }
            self.leaving += key.bytes;
            taken.extend(self.blocks.remove(&key).map(|block| (block, key.bytes)));
        }
        taken
    }

    pub(super) fn note_freed(&mut self, bytes: usize) {
        self.leaving -= bytes;
        self.statistics.cached -= bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// Allocates as the allocator does, and gives the block's size.
    fn allocate(cache: &mut Cache<()>, stream: usize, bytes: usize) -> usize {
        let size = cache.take(stream, bytes, |(), _| true).map_or_else(
            || {
                (cache.take_excess().iter()).for_each(|((), size)| cache.note_freed(*size));
                let size = cache.size_of_new(stream, bytes);
                cache.note_new(size);
                size
            },
            |((), size)| size,
        );
        assert!((bytes..=largest_for(bytes)).contains(&size));
        size
    }

    #[test]
    fn a_block_serves_its_own_stream_until_that_has_ended() {
        let mut cache = Cache::default();
        let size = allocate(&mut cache, 1, MIB);
        cache.put(1, size, ());
        assert!(cache.take(2, MIB, |(), _| true).is_none());
        assert!(cache.take(1, MIB, |(), _| false).is_none());
        assert!(cache.take(1, MIB / 2, |(), _| true).is_none());
        cache.make_idle(1);
        assert!(!cache.has_blocks_of(1));
        assert_eq!(cache.take(2, MIB - 9, |(), _| true), Some(((), MIB)));
    }

    #[test]
    fn growing_tensors_seldom_need_the_runtime_and_weights_waste_nothing() {
        let mut cache = Cache::default();
        assert_eq!(allocate(&mut cache, 1, 100 * MIB + 2), 100 * MIB + 2);
        let mut layers = [(); 8].map(|()| allocate(&mut cache, 1, 1024));
        for tokens in 2..10_000 {
            for layer in &mut layers {
                let longer = allocate(&mut cache, 1, tokens * 1024);
                cache.put(1, std::mem::replace(layer, longer), ());
            }
        }
        assert!(cache.statistics().runtime_allocations < 400);
    }

    #[test]
    fn random_sizes_on_many_streams_stay_within_the_limit() {
        let (mut random, mut cache) = (fastrand::Rng::with_seed(1), Cache::default());
        let mut alive = Vec::new();
        for _ in 0..20_000 {
            let (stream, most) = (random.usize(1..20), 1 << random.u32(..30));
            alive.push((stream, allocate(&mut cache, stream, random.usize(1..=most))));
            if alive.len() > 6 {
                let (stream, size) = alive.swap_remove(random.usize(..alive.len()));
                cache.put(stream, size, ());
            }
            let now = cache.statistics();
            assert_eq!(now.in_use, alive.iter().map(|(_, size)| size).sum());
            assert_eq!(now.cached, cache.blocks.keys().map(|key| key.bytes).sum());
            assert!(now.in_use + now.cached <= now.peak_in_use + cache.limit());
        }
    }
}
