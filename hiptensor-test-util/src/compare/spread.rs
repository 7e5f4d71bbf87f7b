//! Where the mismatches lie, and the text that shows it. `kernels/spread.hip` is the device's.

use std::fmt;
use std::ops::RangeInclusive;

use hip_safe::Call;
use smallvec::{SmallVec, smallvec};

use crate::TensorDescriptor;
use crate::kernels::walk::{Divider, add_array, ceil_log2};

/// The lines of the map. Each is a word with a bit for each cell.
pub(crate) const CELL_WORDS: usize = 16;
const LINE: usize = 64;

/// Every comparison makes these, so the usual ranks allocate nothing.
type Few<T> = SmallVec<[T; 2]>;

/// A mode longer than 1, or the whole of a buffer that has none.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Axis {
    mode: Option<usize>,
    length: u64,
}

/// The mismatches of a part of the tensors. Parts merge in any order to the same result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spread {
    /// The fastest first. The map shows two.
    axes: Few<Axis>,
    /// The modes of the descriptor, if there is one.
    modes: Option<usize>,
    /// A cell covers 2 to these powers of coordinates.
    shifts: [u32; 2],
    /// From one cell to the next, in bits of the map.
    steps: [u32; 2],
    cells: [u64; CELL_WORDS],
    /// For the axes of the map, a bit for each coordinate modulo 64.
    residues: [u64; 2],
    /// The complement of the lowest coordinate, so that all starts at 0, and the highest.
    ends: Few<[u64; 2]>,
}

impl Spread {
    /// No mismatches among `len` elements.
    pub fn empty(tensor: Option<&TensorDescriptor>, len: usize) -> Self {
        let axis = |mode, length| Axis {
            mode,
            length: length as u64,
        };
        let mut axes = Few::new();
        if let Some(tensor) = tensor.filter(|_| len > 0) {
            let modes = tensor.memory_order().into_iter();
            axes.extend(modes.map(|mode| axis(Some(mode), tensor.lengths()[mode])));
        }
        if axes.is_empty() {
            axes.push(axis(None, len));
        }
        // The earlier mode goes down, as in a printed matrix.
        let steps = match axes[..] {
            [first, second, ..] if first.mode < second.mode => [LINE as u32, 1],
            _ => [1, LINE as u32],
        };
        let shifts = [0, 1].map(|at| {
            let cells = if steps[at] == 1 { LINE } else { CELL_WORDS };
            let length = axes.get(at).map_or(1, |axis| axis.length);
            ceil_log2(length.div_ceil(cells as u64))
        });
        Self {
            modes: tensor.map(|tensor| tensor.lengths().len()),
            shifts,
            steps,
            cells: [0; CELL_WORDS],
            residues: [0; 2],
            ends: smallvec![[0; 2]; axes.len()],
            axes,
        }
    }

    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    #[inline]
    pub fn add(&mut self, index: usize) {
        let (mut rest, mut cell) = (index as u64, 0);
        for (at, (axis, ends)) in self.axes.iter().zip(&mut self.ends).enumerate() {
            let coordinate;
            (rest, coordinate) = match rest < axis.length {
                true => (0, rest),
                false => (rest / axis.length, rest % axis.length),
            };
            *ends = [ends[0].max(!coordinate), ends[1].max(coordinate)];
            if at < 2 {
                cell += (coordinate >> self.shifts[at]) as usize * self.steps[at] as usize;
                self.residues[at] |= 1 << (coordinate % 64);
            }
        }
        self.cells[cell / LINE] |= 1 << (cell % LINE);
    }

    pub fn merge(&mut self, other: &Self) {
        self.absorb(&other.cells, &other.residues, other.ends.as_flattened());
    }

    /// The words of the cells in `BlockSpread`, and of all of it, in a kernel with room for these axes.
    pub fn record_words(max_rank: usize) -> [usize; 2] {
        let cells = if max_rank == 1 { 1 } else { CELL_WORDS };
        [cells, cells + 2 + 2 * max_rank]
    }

    /// Merges each `BlockSpread`.
    pub fn merge_records<'a>(&mut self, records: impl Iterator<Item = &'a [u64]>, max_rank: usize) {
        let [cells, _] = Self::record_words(max_rank);
        for words in records {
            match *words {
                // With these lengths known, the loops go away.
                [map, first, second, lowest, highest] => {
                    self.absorb(&[map], &[first, second], &[lowest, highest])
                }
                _ => self.absorb(&words[..cells], &words[cells..][..2], &words[cells + 2..]),
            }
        }
    }

    #[inline(always)]
    fn absorb(&mut self, cells: &[u64], residues: &[u64], ends: &[u64]) {
        for (ours, theirs) in [(&mut self.cells[..], cells), (&mut self.residues, residues)] {
            (ours.iter_mut().zip(theirs)).for_each(|(ours, theirs)| *ours |= theirs);
        }
        let ours = self.ends.as_flattened_mut().iter_mut();
        (ours.zip(ends)).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    /// Adds the arguments `Grid` and `Axes`.
    pub fn add_to(&self, call: &mut Call<'_>, max_rank: usize) {
        let (shifts, steps) = (self.shifts, self.steps);
        call.arg([self.rank() as u32, shifts[0], shifts[1], steps[0], steps[1]]);
        let dividers = self.axes.iter().map(|axis| Divider::new(axis.length));
        add_array(call, &dividers.collect::<Few<_>>(), max_rank);
    }

    /// The coordinates that each mode's mismatches cover. There must be some.
    pub fn ranges(&self) -> Vec<RangeInclusive<usize>> {
        let mut ranges = vec![0..=0; self.modes.unwrap_or(1)];
        for (axis, &[lowest, highest]) in self.axes.iter().zip(&self.ends) {
            if let Some(range) = ranges.get_mut(axis.mode.unwrap_or(0)) {
                *range = !lowest as usize..=highest as usize;
            }
        }
        ranges
    }

    /// A period and the run within it that holds all mismatches of an axis, where that repeats. It
    /// is how a fault at the edge of every tile shows, which is too fine for the map.
    fn rhythm(&self, at: usize) -> Option<(u32, [u32; 2])> {
        let (residues, [lowest, highest]) = (*self.residues.get(at)?, self.ends[at]);
        let mut periods = (1..=6).map(|power| 1 << power);
        let period = periods.find(|&period| residues.rotate_left(period) == residues)?;
        let one = residues & (u64::MAX >> (64 - period));
        let run = [one.trailing_zeros(), one.checked_ilog2()?];
        let is_short_run =
            one.count_ones() == run[1] - run[0] + 1 && one.count_ones() <= period / 2;
        (is_short_run && highest - !lowest >= period.into()).then_some((period, run))
    }

    fn write_ranges(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut order: Vec<_> = (0..self.rank()).collect();
        order.sort_by_key(|&at| self.axes[at].mode);
        for at in order {
            let (axis, [lowest, highest]) = (self.axes[at], self.ends[at]);
            write!(
                f,
                "\n    {axis}: {} of {}",
                Run(!lowest, highest),
                axis.length
            )?;
            if let Some((period, [first, last])) = self.rhythm(at) {
                write!(f, ", only at {} modulo {period}", Run(first, last))?;
            }
        }
        Ok(())
    }

    fn write_map(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let across = usize::from(self.steps[0] != 1);
        let cells = |at: usize| {
            let length = self.axes.get(at).map_or(1, |axis| axis.length);
            length.div_ceil(1 << self.shifts[at]) as usize
        };
        let [width, height] = [across, 1 - across].map(|at| 1u64 << self.shifts[at]);
        let (down, sideways) = (self.axes.get(1 - across), self.axes[across]);
        match down {
            Some(down) => write!(f, "\n  map, {down} down and {sideways} across, {height} by")?,
            None => write!(f, "\n  map,")?,
        }
        write!(f, " {width} to a cell:")?;
        let lines = &self.cells[..cells(1 - across)];
        let digits = ((lines.len() as u64 - 1) * height).to_string().len();
        for (line, bits) in (0..).zip(lines) {
            f.write_str("\n    ")?;
            if down.is_some() {
                write!(f, "{:digits$} ", line * height)?;
            }
            for cell in 0..cells(across) {
                f.write_str(if bits >> cell & 1 == 1 { "X" } else { "." })?;
            }
        }
        Ok(())
    }
}

/// Lines for the end of a report that has mismatches.
impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\n  the mismatches cover:")?;
        self.write_ranges(f)?;
        self.write_map(f)
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mode {
            Some(mode) => write!(f, "mode {mode}"),
            None => f.write_str("index"),
        }
    }
}

struct Run<T>(T, T);

impl<T: fmt::Display + PartialEq> fmt::Display for Run<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(first, last) if first == last => write!(f, "{first}"),
            Self(first, last) => write!(f, "{first} to {last}"),
        }
    }
}
