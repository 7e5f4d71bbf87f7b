//! Where the mismatches lie, and the text that shows it. `kernels/spread.hip` is the device's.

use std::fmt;
use std::ops::RangeInclusive;

use bytemuck::Zeroable;
use smallvec::{SmallVec, smallvec};

use crate::TensorDescriptor;
use crate::kernels::walk::{Divider, ceil_log2};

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

    /// Adds the elements from `first` on that have a bit in `wrong`.
    pub fn add(&mut self, first: usize, mut wrong: u64) {
        while wrong != 0 {
            let begin = wrong.trailing_zeros();
            let (mut rest, mut cell) = (first as u64 + u64::from(begin), 0);
            for (at, (axis, ends)) in self.axes.iter().zip(&mut self.ends).enumerate() {
                let coordinate;
                (rest, coordinate) = match rest < axis.length {
                    true => (0, rest),
                    false => (rest / axis.length, rest % axis.length),
                };
                let mut run = 1;
                if at == 0 {
                    // Those in the same row and the same cell go together.
                    let last = (coordinate | ((1 << self.shifts[0]) - 1)).min(axis.length - 1);
                    run = wrong >> begin & !(!1 << (last - coordinate).min(63));
                    wrong ^= run << begin;
                }
                let highest = coordinate + u64::from(run.ilog2());
                *ends = [ends[0].max(!coordinate), ends[1].max(highest)];
                if at < 2 {
                    cell += (coordinate >> self.shifts[at]) as usize * self.steps[at] as usize;
                    self.residues[at] |= run.rotate_left(coordinate as u32);
                }
            }
            self.cells[cell / LINE] |= 1 << (cell % LINE);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.absorb(&other.cells, &other.residues, other.ends.as_flattened());
    }

    /// The words of `BlockSpread` in a kernel with room for these axes.
    pub fn record_words(max_rank: usize) -> usize {
        let cells = if max_rank == 1 { 1 } else { CELL_WORDS };
        cells + 2 + 2 * max_rank
    }

    /// Merges the `BlockSpread` that each slice starts with.
    #[inline]
    pub fn merge_records<'a>(&mut self, records: impl Iterator<Item = &'a [u64]>, max_rank: usize) {
        if max_rank == 1 {
            // These few words stay in registers.
            let (mut bits, mut ends) = ([0; 2], [0; 2]);
            for words in records {
                ends = [ends[0].max(words[3]), ends[1].max(words[4])];
                bits = [bits[0] | words[0], bits[1] | words[1]];
            }
            return self.absorb(&bits[..1], &bits[1..], &ends);
        }
        for (cells, rest) in records.map(|words| words.split_at(CELL_WORDS)) {
            self.absorb(cells, &rest[..2], &rest[2..]);
        }
    }

    fn absorb(&mut self, cells: &[u64], residues: &[u64], ends: &[u64]) {
        for (ours, theirs) in [(&mut self.cells[..], cells), (&mut self.residues, residues)] {
            (ours.iter_mut().zip(theirs)).for_each(|(ours, theirs)| *ours |= theirs);
        }
        let ours = self.ends.as_flattened_mut().iter_mut();
        (ours.zip(ends)).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    /// `Grid` in `kernels/spread.hip`, and the padding after it.
    #[inline]
    pub fn grid(&self) -> [u32; 6] {
        let (shifts, steps) = (self.shifts, self.steps);
        [
            self.rank() as u32,
            shifts[0],
            shifts[1],
            steps[0],
            steps[1],
            0,
        ]
    }

    /// `Axes` in `kernels/spread.hip`. A kernel with room for only one does not read it.
    pub fn dividers<const RANK: usize>(&self) -> [Divider; RANK] {
        std::array::from_fn(|at| match self.axes.get(at) {
            Some(axis) if RANK > 1 => Divider::new(axis.length),
            _ => Divider::zeroed(),
        })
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
    /// is how a fault at the edge of every tile shows, which is too fine for the map. The run may
    /// wrap round, from the end of one tile to the start of the next.
    fn rhythm(&self, at: usize) -> Option<(u32, [u32; 2])> {
        let (residues, [lowest, highest]) = (*self.residues.get(at)?, self.ends[at]);
        let mut periods = (1..=6).map(|power| 1 << power);
        let period = periods.find(|&period| residues.rotate_left(period) == residues)?;
        let one_period = u64::MAX >> (64 - period);
        let starts = residues & !residues.rotate_left(1) & one_period;
        let (first, length) = (
            starts.checked_ilog2()?,
            (residues & one_period).count_ones(),
        );
        let run = [first, (first + length - 1) % period];
        let is_short_run = starts.is_power_of_two() && length <= period / 2;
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
                f.write_str(", only at ")?;
                match first <= last {
                    true => write!(f, "{}", Run(first, last))?,
                    false => write!(f, "{} and {}", Run(0, last), Run(first, period - 1))?,
                }
                write!(f, " modulo {period}")?;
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
