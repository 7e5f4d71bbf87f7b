//! Which device memory a piece of work reads and writes.

use std::ops::Range;

/// One range of device addresses, and what is done to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Region {
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) writes: bool,
}

impl Region {
    #[inline]
    pub(crate) fn new(start: usize, bytes: usize, writes: bool) -> Self {
        Self {
            start,
            end: start.wrapping_add(bytes),
            writes,
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Whether the two give other results in another order.
    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        (self.writes || other.writes) && self.start.max(other.start) < self.end.min(other.end)
    }
}

/// A union of more ranges than this stands for all memory, so that making one stays cheap.
const MOST_UNITED: usize = 4096;

/// Any number of regions, as sorted ranges that do not meet.
#[derive(PartialEq)]
pub(crate) struct Footprint {
    touched: Vec<Range<usize>>,
    written: Vec<Range<usize>>,
}

impl Footprint {
    pub(crate) fn of(regions: &[Region]) -> Self {
        Self {
            touched: merged(regions.iter()),
            written: merged(regions.iter().filter(|region| region.writes)),
        }
    }

    pub(super) fn union<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let mut regions = Vec::new();
        for footprint in all {
            for (ranges, writes) in [(&footprint.touched, false), (&footprint.written, true)] {
                regions.extend(
                    ranges
                        .iter()
                        .map(|range| Region::new(range.start, range.len(), writes)),
                );
            }
        }
        if regions.len() > MOST_UNITED {
            let writes = regions.iter().any(|region| region.writes);
            regions = vec![Region::new(0, usize::MAX, writes)];
        }
        Self::of(&regions)
    }

    pub(super) fn writes(&self) -> bool {
        !self.written.is_empty()
    }

    pub(super) fn conflicts_with_region(&self, region: Region) -> bool {
        let ranges = if region.writes {
            &self.touched
        } else {
            &self.written
        };
        !region.is_empty() && overlaps(ranges, &(region.start..region.end))
    }

    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        let (small, large) = if self.touched.len() < other.touched.len() {
            (self, other)
        } else {
            (other, self)
        };
        let meet = |few: &[_], many| few.iter().any(|range| overlaps(many, range));
        meet(&small.written, &large.touched) || meet(&small.touched, &large.written)
    }
}

fn merged<'a>(regions: impl Iterator<Item = &'a Region>) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = regions
        .filter(|region| !region.is_empty())
        .map(|region| region.start..region.end)
        .collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let meets = next.start <= kept.end;
        if meets {
            kept.end = kept.end.max(next.end);
        }
        meets
    });
    ranges
}

fn overlaps(sorted: &[Range<usize>], range: &Range<usize>) -> bool {
    let first = sorted.partition_point(|known| known.end <= range.start);
    sorted
        .get(first)
        .is_some_and(|known| known.start < range.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn footprints_conflict_exactly_when_two_of_their_regions_do() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut regions = || -> Vec<Region> {
            let region = |random: &mut fastrand::Rng| {
                Region::new(random.usize(..40), random.usize(..6), random.bool())
            };
            (0..random.usize(..5))
                .map(|_| region(&mut random))
                .collect()
        };
        for _ in 0..5000 {
            let (left, right) = (regions(), regions());
            let footprint = Footprint::of(&left);
            let conflicts = |region| left.iter().any(|other| other.conflicts_with(region));
            for &region in &right {
                assert_eq!(footprint.conflicts_with_region(region), conflicts(region));
            }
            assert_eq!(
                footprint.conflicts_with(&Footprint::of(&right)),
                right.iter().copied().any(conflicts)
            );
        }
    }
}
