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

/// What the cache knows of a block, in use or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Size {
    /// Whether a larger block has been given room to grow because of this one.
    is_outgrown: bool,
    pub(super) bytes: usize,
}

/// Ordered so that the first block in a range of sizes fits best, and was dropped last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    stream: usize,
    size: Size,
    serial: Reverse<u64>,
}

/// `B` is what the allocator keeps of a block. A stream is named by an address.
pub(super) struct Cache<B> {
    blocks: BTreeMap<Key, B>,
    serial: u64,
    /// Blocks that wait to be freed, with their bytes.
    evicted: Vec<(B, usize)>,
    /// The bytes of those, and of the ones that are being freed. They still count as cached.
    leaving: usize,
    statistics: MemoryStatistics,
}

fn keys(stream: usize, sizes: [(bool, usize); 2]) -> RangeInclusive<Key> {
    let key = |(is_outgrown, bytes), serial| Key {
        stream,
        size: Size { is_outgrown, bytes },
        serial: Reverse(serial),
    };
    key(sizes[0], u64::MAX)..=key(sizes[1], 0)
}

fn all_keys(stream: usize) -> RangeInclusive<Key> {
    keys(stream, [(false, 0), (true, usize::MAX)])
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
            evicted: Vec::new(),
            leaving: 0,
            statistics: MemoryStatistics::default(),
        }
    }
}

impl<B> Cache<B> {
    pub(super) fn statistics(&self) -> MemoryStatistics {
        self.statistics
    }

    /// The smallest block of `least` to `most` bytes that `stream` may have.
    fn first(&self, stream: usize, is_outgrown: bool, [least, most]: [usize; 2]) -> Option<Key> {
        let sizes = [(is_outgrown, least), (is_outgrown, most)];
        let among = |stream| self.blocks.range(keys(stream, sizes)).next();
        among(stream).or_else(|| among(IDLE)).map(|(key, _)| *key)
    }

    /// Takes the block that serves `bytes` best, unless `is_usable` refuses it.
    pub(super) fn take(
        &mut self,
        stream: usize,
        bytes: usize,
        is_usable: impl FnOnce(&B, Size) -> bool,
    ) -> Option<(B, Size)> {
        let first = |is_outgrown| self.first(stream, is_outgrown, [bytes, largest_for(bytes)]);
        let fitting = [false, true].into_iter().filter_map(first);
        let key = fitting.min_by_key(|key| key.size.bytes)?;
        is_usable(self.blocks.get(&key)?, key.size).then_some(())?;
        self.statistics.cached -= key.size.bytes;
        self.note_in_use(key.size.bytes);
        self.blocks.remove(&key).map(|block| (block, key.size))
    }

    /// The size for a new block. A cached block that is a little too small is the sign of a tensor
    /// that grows, which gets room to grow. Each is such a sign only once, so that a temporary does
    /// not inflate all of a model's weights.
    pub(super) fn size_of_new(&mut self, stream: usize, asked: usize) -> Size {
        let mut bytes = asked;
        let smaller = self.first(stream, false, [asked - asked / 4, asked]);
        if let Some((mut key, block)) = smaller.and_then(|key| self.blocks.remove_entry(&key)) {
            key.size.is_outgrown = true;
            self.blocks.insert(key, block);
            bytes += asked / 4;
        }
        if bytes < SMALL {
            bytes = (bytes.next_multiple_of(super::ALIGNMENT)).min(largest_for(asked));
        }
        let is_outgrown = false;
        Size { is_outgrown, bytes }
    }

    /// Counts a block that the runtime has just allocated.
    pub(super) fn note_new(&mut self, size: Size) {
        self.statistics.runtime_allocations += 1;
        self.note_in_use(size.bytes);
    }

    /// Counts an allocation that adds `bytes` to the memory in use.
    pub(super) fn note_in_use(&mut self, bytes: usize) {
        let statistics = &mut self.statistics;
        statistics.allocations += 1;
        statistics.in_use += bytes;
        statistics.peak_in_use = statistics.peak_in_use.max(statistics.in_use);
    }

    /// Stops counting a block that was in use.
    pub(super) fn forget(&mut self, size: Size) {
        self.statistics.in_use -= size.bytes;
    }

    /// Keeps a block that was in use for the later work of `stream`.
    pub(super) fn put(&mut self, stream: usize, size: Size, block: B) {
        self.forget(size);
        self.statistics.cached += size.bytes;
        self.serial += 1;
        let serial = Reverse(self.serial);
        self.blocks.insert(
            Key {
                stream,
                size,
                serial,
            },
            block,
        );
    }

    pub(super) fn has_blocks_of(&self, stream: usize) -> bool {
        self.blocks.range(all_keys(stream)).next().is_some()
    }

    /// Offers the blocks of a stream whose work has ended to all streams.
    pub(super) fn make_idle(&mut self, stream: usize) {
        let own = self.blocks.extract_if(all_keys(stream), |_, _| true);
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

    /// Whether the cache was over its limit. It then evicts many blocks, as a free waits for the device.
    pub(super) fn evict_excess(&mut self) -> bool {
        let is_over = self.statistics.cached - self.leaving > self.limit();
        if is_over {
            self.evict(self.limit() / 2);
        }
        is_over
    }

    /// Evicts the oldest blocks until at most `kept` bytes are left.
    pub(super) fn evict(&mut self, kept: usize) {
        let mut by_age: Vec<_> = self.blocks.keys().copied().collect();
        by_age.sort_unstable_by_key(|key| key.serial.0);
        for key in by_age {
            if self.statistics.cached - self.leaving <= kept {
                break;
            }
            self.leaving += key.size.bytes;
            (self.evicted).extend(
                self.blocks
                    .remove(&key)
                    .map(|block| (block, key.size.bytes)),
            );
        }
    }

    /// The caller frees each, and [says so](Self::note_freed).
    pub(super) fn take_evicted(&mut self) -> Vec<(B, usize)> {
        std::mem::take(&mut self.evicted)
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
    fn allocate(cache: &mut Cache<()>, stream: usize, bytes: usize) -> Size {
        let size = cache.take(stream, bytes, |(), _| true).map_or_else(
            || {
                cache.evict_excess();
                (cache.take_evicted().iter()).for_each(|((), size)| cache.note_freed(*size));
                let size = cache.size_of_new(stream, bytes);
                cache.note_new(size);
                size
            },
            |((), size)| size,
        );
        assert!((bytes..=largest_for(bytes)).contains(&size.bytes));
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
        assert_eq!(cache.take(2, MIB - 9, |(), _| true), Some(((), size)));
    }

    #[test]
    fn growing_tensors_seldom_need_the_runtime_and_weights_waste_nothing() {
        let mut cache = Cache::default();
        assert_eq!(allocate(&mut cache, 1, 100 * MIB + 2).bytes, 100 * MIB + 2);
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
    fn a_temporary_inflates_only_one_weight() {
        let mut cache = Cache::default();
        for _ in 0..30 {
            let temporary = allocate(&mut cache, 1, 7 * MIB);
            cache.put(1, temporary, ());
            allocate(&mut cache, 1, 8 * MIB);
        }
        assert_eq!(cache.statistics().in_use, (30 * 8 + 2) * MIB);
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
            assert_eq!(now.in_use, alive.iter().map(|(_, size)| size.bytes).sum());
            assert_eq!(
                now.cached,
                cache.blocks.keys().map(|key| key.size.bytes).sum()
            );
            assert!(now.in_use + now.cached <= now.peak_in_use + cache.limit());
        }
    }
}
