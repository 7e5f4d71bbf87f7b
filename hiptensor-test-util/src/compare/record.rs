//! Reads what a block of the comparison has found: `Record` in `kernels/compare.hip`.
//!
//! Hundreds of these cross the bus, and each line of them misses the host's cache. So their three parts
//! lie in three arrays, which the host can stream through, or leave unread.

use bytemuck::{Pod, Zeroable};

use super::Findings;
use super::rule::{Measure, Rule};
use super::spread::Spread;
use super::tally::{Entry, LISTED};

/// All that the host reads of most records.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    max_error: f64,
    worst: u64,
    mismatches: u64,
    non_finite: [[u64; 2]; 2],
    /// The bits of the sum of magnitudes, but for the last: whether the block shows that a pass is not weak.
    sum_and_significant: u64,
}

const HEAD_WORDS: usize = size_of::<Head>() / 8;
const LINE_WORDS: usize = 8;

/// The form of the records of one kernel.
pub(super) struct Format {
    value_words: usize,
    entry_words: usize,
    /// Of the first mismatch's index and the spread, and of all entries.
    part_words: [usize; 2],
    max_rank: usize,
}

impl Format {
    #[inline]
    pub fn new(rule: &Rule, max_rank: usize) -> Self {
        let value_words = rule.types[0].size().max(rule.types[1].size()).div_ceil(8);
        let entry_words = 1 + (2 + usize::from(rule.measure == Measure::Bounded)) * value_words;
        let part_words = [
            1 + Spread::record_words(max_rank),
            (1 + LISTED) * entry_words,
        ];
        Self {
            value_words,
            entry_words,
            part_words: part_words.map(|words| words.next_multiple_of(LINE_WORDS)),
            max_rank,
        }
    }

    /// Of all parts of a record.
    pub fn words(&self) -> usize {
        HEAD_WORDS + self.part_words[0] + self.part_words[1]
    }

    fn entry(&self, entries: &[u64], block: usize, position: usize) -> Entry {
        let start = block * self.part_words[1] + position * self.entry_words;
        let words = &entries[start..][..self.entry_words];
        let mut values = [[0; 2]; 3];
        for (at, &word) in words[1..].iter().enumerate() {
            match self.value_words {
                1 => values[at][0] = word,
                _ => values[at / 2][at % 2] = word,
            }
        }
        let index = words[0];
        Entry { index, values }
    }

    pub fn merge(&self, records: &[u64], blocks: usize, findings: &mut Findings) {
        let (tally, spread) = (&mut findings.tally, &mut findings.spread);
        let (heads, rest) = records.split_at(blocks * HEAD_WORDS);
        let (troubles, entries) = rest.split_at(blocks * self.part_words[0]);
        let heads: &[Head] = bytemuck::cast_slice(heads);
        let mut worst_block = None;
        for (block, head) in heads.iter().enumerate() {
            if tally.is_beaten_by(head.max_error, head.worst) {
                (tally.max_error, tally.worst.index) = (head.max_error, head.worst);
                worst_block = Some(block);
            }
            tally.add_counts(
                head.mismatches,
                head.non_finite,
                head.sum_and_significant & 1,
            );
            findings.magnitudes.quick += f64::from_bits(head.sum_and_significant & !1);
        }
        if let Some(block) = worst_block {
            tally.worst = self.entry(entries, block, 0);
        }
        if tally.mismatches == 0 {
            return;
        }
        let troubles = troubles.chunks_exact(self.part_words[0]);
        let failed =
            (heads.iter().zip(troubles).enumerate()).filter(|(_, (head, _))| head.mismatches > 0);
        let records = failed.clone().map(|(_, (_, trouble))| &trouble[1..]);
        spread.merge_records(records, self.max_rank);
        for (block, (head, trouble)) in failed {
            if trouble[0] < tally.first[LISTED - 1].index {
                let listed = 1..=head.mismatches.min(LISTED as u64) as usize;
                tally.merge_first(listed.map(|position| self.entry(entries, block, position)));
            }
        }
    }
}
