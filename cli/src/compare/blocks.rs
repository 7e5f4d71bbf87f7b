//! Cuts a tensor into blocks that lie in long runs, whichever of its ends varies fastest.

use std::ops::Range;

/// A block's part of one mode.
#[derive(Clone)]
struct Span {
    length: usize,
    part: Range<usize>,
}

/// A box of coordinates. Its modes are in the order of memory, the fastest first.
pub(super) struct Block(Vec<Span>);

pub(super) struct Blocks {
    lengths: Vec<usize>,
    extents: Vec<usize>,
    left: Range<usize>,
}

impl Blocks {
    /// The blocks have up to `most` elements.
    pub fn new(lengths: Vec<usize>, most: usize) -> Self {
        let runs = (0..=most.ilog2())
            .rev()
            .map(|power| extents(&lengths, 1 << power));
        let fits = |extents: &Vec<usize>| extents.iter().product::<usize>() <= most;
        let extents = runs.into_iter().find(fits).unwrap_or_default();
        let counts =
            (lengths.iter().zip(&extents)).map(|(length, extent)| length.div_ceil(*extent));
        Self {
            left: 0..counts.product(),
            lengths,
            extents,
        }
    }

    pub fn count_left(&self) -> usize {
        self.left.len()
    }

    pub fn stop(&mut self) {
        self.left = 0..0;
    }
}

/// The least extents that give runs of `run` elements from the first mode on, and from the last back.
fn extents(lengths: &[usize], run: usize) -> Vec<usize> {
    let grow = |missing: &mut usize, &length: &usize| {
        let extent = length.clamp(1, *missing);
        *missing = missing.div_ceil(extent);
        Some(extent)
    };
    let backward: Vec<_> = lengths.iter().rev().scan(run, grow).collect();
    let both = lengths
        .iter()
        .scan(run, grow)
        .zip(backward.into_iter().rev());
    both.map(|(forward, backward)| forward.max(backward))
        .collect()
}

impl Iterator for Blocks {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let mut rest = self.left.next()?;
        let spans = self
            .lengths
            .iter()
            .zip(&self.extents)
            .map(|(&length, &extent)| {
                let count = length.div_ceil(extent);
                let start = rest % count * extent;
                rest /= count;
                Span {
                    length,
                    part: start..length.min(start + extent),
                }
            });
        Some(Block(spans.collect()))
    }
}

impl Block {
    pub fn element_count(&self) -> usize {
        self.0.iter().map(|span| span.part.len()).product()
    }

    /// The same block of a tensor whose modes lie in the opposite order.
    pub fn reversed(&self) -> Self {
        Self(self.0.iter().rev().cloned().collect())
    }

    /// The length of the block's runs of neighbouring elements, and the index at which each starts.
    pub fn runs(&self) -> (usize, impl Iterator<Item = usize>) {
        let whole = self
            .0
            .iter()
            .take_while(|span| span.part.len() == span.length)
            .count();
        let in_run = self.0.iter().take(whole + 1);
        let run: usize = in_run.map(|span| span.part.len()).product();
        let start = move |mut rest: usize| {
            let (mut index, mut stride) = (0, 1);
            for Span { length, part } in &self.0 {
                index += (part.start + rest % part.len()) * stride;
                (rest, stride) = (rest / part.len(), stride * length);
            }
            index
        };
        (run, (0..self.element_count()).step_by(run).map(start))
    }

    /// Puts the packed elements of the [reversed](Self::reversed) block into this one's order.
    pub fn transpose<T: Copy>(&self, reversed: &[T], ordered: &mut [T]) {
        /// Elements written side by side. More sources than this would evict each other from the cache.
        const STRIP: usize = 8;
        let mut extents = self.0.iter().map(|span| span.part.len());
        let width = extents.next().unwrap_or(1);
        // Where each row goes, in the order in which `reversed` has them.
        let (mut rows, mut stride) = (vec![0], width);
        for extent in extents {
            let spread = |&row: &usize| (0..extent).map(move |at| row + at * stride);
            rows = rows.iter().flat_map(spread).collect();
            stride *= extent;
        }
        for (strip, columns) in reversed.chunks(STRIP * rows.len()).enumerate() {
            let count = columns.len() / rows.len();
            for (at, &row) in rows.iter().enumerate() {
                for (column, place) in ordered[row + strip * STRIP..][..count]
                    .iter_mut()
                    .enumerate()
                {
                    *place = columns[column * rows.len() + at];
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn indices(block: &Block) -> Vec<usize> {
        let (run, starts) = block.runs();
        starts.flat_map(|start| start..start + run).collect()
    }

    #[test]
    fn blocks_cover_each_element_once_and_transpose_it_to_its_place() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let lengths: Vec<_> = (0..random.usize(..5)).map(|_| random.usize(..12)).collect();
            let most = random.usize(1..300);
            let reverse = |index: usize| {
                let step =
                    |(rest, reversed), length| (rest / length, reversed * length + rest % length);
                lengths.iter().copied().fold((index, 0), step).1
            };
            let mut seen = Vec::new();
            for block in Blocks::new(lengths.clone(), most) {
                let own = indices(&block);
                assert!(own.len() <= most && own.is_sorted(), "{lengths:?}");
                let mut moved = vec![0; own.len()];
                block.transpose(&indices(&block.reversed()), &mut moved);
                assert!(own.iter().copied().map(reverse).eq(moved), "{lengths:?}");
                seen.extend(own);
            }
            seen.sort_unstable();
            assert!(
                seen.into_iter().eq(0..lengths.iter().product()),
                "{lengths:?}"
            );
        }
    }
}
