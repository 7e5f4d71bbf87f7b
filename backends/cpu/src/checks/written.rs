//! Which bytes of some memory have been written.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// A bit for each byte. Streams on other threads may share it.
pub(crate) struct Written(Box<[AtomicU64]>);

impl Written {
    pub fn new(bytes: usize) -> Self {
        Self((0..bytes.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn add(&self, offsets: Range<usize>) {
        for (word, bits) in self.words(offsets) {
            if word.load(Ordering::Relaxed) & bits != bits {
                word.fetch_or(bits, Ordering::Relaxed);
            }
        }
    }

    pub(super) fn has_any(&self, offsets: Range<usize>) -> bool {
        (self.words(offsets)).any(|(word, bits)| word.load(Ordering::Relaxed) & bits != 0)
    }

    pub(super) fn clear(&self) {
        self.0
            .iter()
            .for_each(|word| word.store(0, Ordering::Relaxed));
    }

    fn words(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let below = |offset: usize| u64::MAX.unbounded_shr(64 - offset.min(64) as u32);
        (start / 64..end.div_ceil(64)).map(move |index| {
            let first = index * 64;
            (
                &self.0[index],
                below(end - first) & !below(start.saturating_sub(first)),
            )
        })
    }
}
