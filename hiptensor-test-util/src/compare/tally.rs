//! What is known about a part of the tensors. Parts merge in any order to the same result.

use crate::element::Bits;

/// How many mismatches a report lists.
pub(crate) const LISTED: usize = 8;

/// An element of both tensors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub index: u64,
    /// The result, the reference, and the reference's bound if it has one.
    pub values: [Bits; 3],
}

impl Entry {
    const NONE: Self = Self {
        index: u64::MAX,
        values: [[0; 2]; 3],
    };

    pub fn is_some(&self) -> bool {
        self.index != Self::NONE.index
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub max_error: f64,
    pub mismatches: u64,
    /// For the result and then the reference, the elements with a NaN and with an infinity.
    pub non_finite: [[u64; 2]; 2],
    /// Above 0 if there is an element for which a result of zero would fail. It means nothing once
    /// there are mismatches.
    pub significant: u64,
    pub worst: Entry,
    /// The first mismatches, in order.
    pub first: [Entry; LISTED],
}

impl Tally {
    pub const EMPTY: Self = Self {
        max_error: 0.0,
        mismatches: 0,
        non_finite: [[0; 2]; 2],
        significant: 0,
        worst: Entry::NONE,
        first: [Entry::NONE; LISTED],
    };

    pub fn merge(&mut self, other: &Self) {
        if self.is_beaten_by(other.max_error, other.worst.index) {
            (self.max_error, self.worst) = (other.max_error, other.worst);
        }
        self.add_counts(other.mismatches, other.non_finite, other.significant);
        self.merge_first(other.first.into_iter().take(other.mismatches as usize));
    }

    #[inline]
    pub fn is_beaten_by(&self, error: f64, index: u64) -> bool {
        error > self.max_error || error == self.max_error && index < self.worst.index
    }

    #[inline]
    pub fn add_counts(&mut self, mismatches: u64, non_finite: [[u64; 2]; 2], significant: u64) {
        let counts = self.non_finite.as_flattened_mut().iter_mut();
        for (count, more) in counts.zip(non_finite.as_flattened()) {
            *count += more;
        }
        self.mismatches += mismatches;
        self.significant += significant;
    }

    /// Merges another part's first mismatches, which come in order.
    pub fn merge_first(&mut self, entries: impl Iterator<Item = Entry>) {
        for entry in entries {
            if entry.index >= self.first[LISTED - 1].index {
                break;
            }
            let position = self.first.partition_point(|e| e.index < entry.index);
            self.first.copy_within(position..LISTED - 1, position + 1);
            self.first[position] = entry;
        }
    }
}
