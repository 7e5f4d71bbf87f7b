//! Reads what a block of the comparison has found: `Record` in `kernels/compare.hip`.
//!
//! Hundreds of these cross the bus, and each line of them misses the host's cache. So an entry is no
//! wider than its types need, and what the host reads of most records comes first.

use bytemuck::{Pod, Zeroable};

use super::Findings;
use super::rule::{Measure, Rule};
use super::spread::Spread;
use super::tally::{Entry, LISTED};

/// The start of a record. The spread follows, and then the entries.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    max_error: f64,
    mismatches: u64,
    non_finite: [[u64; 2]; 2],
    witnesses: u64,
}

const HEAD_WORDS: usize = size_of::<Head>() / 8;
const LINE_WORDS: usize = 8;

/// The form of the records of one kernel.
pub(super) struct Format {
    value_words: usize,
    entry_words: usize,
    first_entry: usize,
    max_rank: usize,
}

impl Format {
    pub fn new(rule: &Rule, max_rank: usize) -> Self {
        let value_words = rule.types[0].size().max(rule.types[1].size()).div_ceil(8);
        let values = 2 + usize::from(rule.measure == Measure::Bounded);
        let [_, spread_words] = Spread::record_words(max_rank);
        Self {
            value_words,
            entry_words: 1 + values * value_words,
            first_entry: HEAD_WORDS + spread_words,
            max_rank,
        }
    }

    /// From one record to the next.
    pub fn words(&self) -> usize {
        (self.first_entry + (1 + LISTED) * self.entry_words).next_multiple_of(LINE_WORDS)
    }

    fn entry(&self, record: &[u64], position: usize) -> Entry {
        let words = &record[self.first_entry + position * self.entry_words..][..self.entry_words];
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

    pub fn merge(&self, records: &[u64], Findings { tally, spread }: &mut Findings) {
        let records = records.chunks_exact(self.words());
        for record in records.clone() {
            let head = head(record);
            if tally.is_beaten_by(head.max_error, record[self.first_entry]) {
                (tally.max_error, tally.worst) = (head.max_error, self.entry(record, 0));
            }
            tally.add_counts(head.mismatches, head.non_finite, head.witnesses);
            let first_mismatch = || record[self.first_entry + self.entry_words];
            if head.mismatches > 0 && first_mismatch() < tally.first[LISTED - 1].index {
                let listed = head.mismatches.min(LISTED as u64) as usize;
                tally.merge_first((1..=listed).map(|position| self.entry(record, position)));
            }
        }
        if tally.mismatches > 0 {
            let spreads = records.map(|record| &record[HEAD_WORDS..self.first_entry]);
            spread.merge_records(spreads, self.max_rank);
        }
    }
}

fn head(record: &[u64]) -> &Head {
    bytemuck::from_bytes(bytemuck::cast_slice(&record[..HEAD_WORDS]))
}
