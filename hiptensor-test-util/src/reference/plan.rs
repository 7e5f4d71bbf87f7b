//! The order in which a reference takes its terms. It follows from the tensors alone, so the host and
//! every device round alike.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::labels::Label;
use super::modes::{Group, LEFT, Mode, OUTPUT, RIGHT};
use crate::kernels::BLOCK;
use crate::{Result, TensorDescriptor};

/// Few elements with many terms are cut into lanes and chunks, until there are this many sums.
const LANE_SUMS: usize = 1 << 19;
const TILE_SUMS: usize = 1 << 20;
/// A chunk that is any shorter does not pay for its memory and for the pass that merges it.
const SHORTEST_LANE: usize = 128;
const SHORTEST_TILE_CHUNK: usize = 512;
/// A tile may sum its sizes in f32, which loses at most 2⁻⁸ of them over this many terms.
pub(super) const LONGEST_TILE_CHUNK: usize = 1 << 16;
/// Elements that lie side by side in the input go to this many neighbouring threads.
const NEIGHBOURS: usize = 32;

/// `Operation` in `kernels/terms.hip`. A permutation is a sum of one term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Contract,
    Sum,
    Product,
    Minimum,
    Maximum,
    /// The norm of a line of a product, or -1 if the line is uneven.
    Norm,
}

/// How an element's terms are shared out. They are cut into chunks, and a chunk's terms are dealt to
/// its lanes in rotation. Each lane takes its terms in order, and the lanes are merged in order.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Split {
    chunks: u64,
    /// The terms of a chunk, a multiple of the lanes.
    terms: u64,
    lane_bits: u32,
    /// Whether terms lie closer together in memory than elements do.
    along_terms: u32,
}

impl Split {
    fn new(terms: usize, chunk: usize, lanes: usize, along_terms: bool) -> Self {
        Self {
            chunks: terms.div_ceil(chunk).max(1) as u64,
            terms: chunk as u64,
            lane_bits: lanes.ilog2(),
            along_terms: along_terms.into(),
        }
    }

    fn for_tiles(elements: usize, terms: usize) -> Self {
        let chunk = terms.div_ceil((TILE_SUMS / elements).max(1));
        let chunk = chunk.clamp(SHORTEST_TILE_CHUNK, LONGEST_TILE_CHUNK);
        Self::new(terms, chunk.next_multiple_of(16), 1, true)
    }

    fn for_lanes(elements: usize, terms: usize, along_terms: bool, most_chunks: usize) -> Self {
        let (block, wanted) = (BLOCK as usize, LANE_SUMS / elements.max(1));
        let most_lanes = match along_terms {
            true => block,
            false => wanted.min(block / elements.clamp(1, NEIGHBOURS)),
        };
        // The square root balances a lane's own terms against the merging of all lanes.
        let lanes = 1 << terms.isqrt().min(most_lanes).max(1).ilog2();
        let chunk = terms.div_ceil((wanted / lanes).clamp(1, most_chunks));
        let chunk = chunk.div_ceil(lanes).max(SHORTEST_LANE) * lanes;
        Self::new(terms, chunk, lanes, along_terms)
    }

    pub fn chunks(&self) -> usize {
        self.chunks as usize
    }

    pub fn lanes(&self) -> usize {
        1 << self.lane_bits
    }

    pub fn is_along_terms(&self) -> bool {
        self.along_terms != 0
    }

    /// One chunk of so many terms.
    pub fn chunk(&self, chunk: usize, terms: usize) -> Range<usize> {
        let start = chunk * self.terms as usize;
        start..start + (terms - start).min(self.terms as usize)
    }
}

/// One pass over the terms of all elements.
pub(super) struct Pass {
    pub summed: Group,
    pub split: Split,
}

/// The result's modes as the rows, the columns and the batches of matrices.
pub(super) type Matrices = [Group; 3];

pub(super) enum Method {
    Lanes,
    /// A matrix product, whose inputs are each used many times.
    Tiles(Matrices),
    /// As `Lanes`, for elements of one term that a device should move in tiles.
    Transpose(Matrices),
}

pub(super) struct Plan {
    pub operation: Operation,
    pub method: Method,
    pub kept: Group,
    pub first: Pass,
    /// The pass over the chunks of the first, if it has several. They lie as outputs, one after another.
    pub merging: Option<Pass>,
}

impl Plan {
    /// `output` has no padding.
    pub fn new(
        operation: Operation,
        labels: &[Label],
        inputs: &[TensorDescriptor],
        [addend, output]: [&TensorDescriptor; 2],
    ) -> Result<Self> {
        let (mut kept, mut summed) = (Vec::new(), Vec::new());
        for label in labels {
            let [left, right, _] = label.strides;
            let in_result = |tensor: &TensorDescriptor| Some(tensor.strides()[label.result_mode?]);
            let strides = [left, right, in_result(addend), in_result(output)];
            let mode = Mode {
                length: label.length,
                strides: strides.map(|stride| stride.unwrap_or(0)),
            };
            match label.result_mode {
                Some(_) => kept.push(mode),
                None => summed.push(mode),
            }
        }
        let larger = match inputs {
            [left, right] if right.span() > left.span() => RIGHT,
            _ => LEFT,
        };
        Self::of_modes(operation, [kept, summed], larger)
    }

    /// `larger` is the input whose order in memory counts.
    fn of_modes(
        operation: Operation,
        [kept, summed]: [Vec<Mode>; 2],
        larger: usize,
    ) -> Result<Self> {
        let summed = Group::new(summed, larger)?;
        // With few terms, the order of the stores matters more than that of the loads.
        let kept = Group::new(kept, if summed.count < 8 { OUTPUT } else { larger })?;

        let method = match operation {
            Operation::Contract => product(&kept)?,
            _ if summed.count == 1 => transpose(&kept)?,
            _ => Method::Lanes,
        };
        let along_terms = summed.fastest().slowness(larger) < kept.fastest().slowness(larger);
        let split = match method {
            Method::Tiles(_) => Split::for_tiles(kept.count, summed.count),
            _ => Split::for_lanes(kept.count, summed.count, along_terms, usize::MAX),
        };
        let chunks = Mode {
            length: split.chunks(),
            strides: [0, 0, 0, kept.count],
        };
        let merging = Pass {
            summed: Group::new([chunks], OUTPUT)?,
            split: Split::for_lanes(kept.count, chunks.length, false, 1),
        };
        Ok(Self {
            operation,
            method,
            kept,
            first: Pass { summed, split },
            merging: (chunks.length > 1).then_some(merging),
        })
    }

    /// The norms of the rows and of the columns, batch after batch, if this is a product that gains from
    /// them. Each plan has one input, on the left.
    pub fn for_norms(&self) -> Result<Option<[Self; 2]>> {
        let (Method::Tiles([rows, columns, batches]), summed) = (&self.method, &self.first.summed)
        else {
            return Ok(None);
        };
        let products = self.kept.count.saturating_mul(summed.count);
        if rows.count.min(columns.count) < 256 || summed.count < 64 || products < 1 << 24 {
            return Ok(None);
        }
        let plan = |lines: &Group, side: usize| {
            let moved = |mode: &Mode, output| Mode {
                length: mode.length,
                strides: [mode.strides[side], 0, 0, output],
            };
            let kept = (lines.modes.iter().chain(&batches.modes)).scan(1, |stride, mode| {
                Some(moved(
                    mode,
                    std::mem::replace(stride, *stride * mode.length),
                ))
            });
            let summed = summed.modes.iter().map(|mode| moved(mode, 0));
            Self::of_modes(Operation::Norm, [kept.collect(), summed.collect()], LEFT)
        };
        Ok(Some([plan(rows, LEFT)?, plan(columns, RIGHT)?]))
    }

    /// The partial sums that the first pass leaves to the second.
    pub fn partials(&self) -> usize {
        let chunks = self.merging.as_ref().map_or(0, |pass| pass.summed.count);
        self.kept.count.saturating_mul(chunks)
    }
}

fn product(kept: &Group) -> Result<Method> {
    let group = |belongs: fn([bool; 2]) -> bool| {
        let moves = |mode: &Mode| [LEFT, RIGHT].map(|side| mode.strides[side] != 0);
        let modes = kept.modes.iter().copied();
        Group::new(modes.filter(|mode| belongs(moves(mode))), OUTPUT)
    };
    let rows = group(|[left, right]| left && !right)?;
    let columns = group(|[left, right]| right && !left)?;
    let batches = group(|[left, right]| left == right)?;
    // Otherwise most of the smallest tile would be idle.
    let is_matrix = rows.count.min(columns.count) > 1 && rows.count * columns.count >= 64;
    Ok(match is_matrix {
        true => Method::Tiles([rows, columns, batches]),
        false => Method::Lanes,
    })
}

/// `kept` is in the output's order.
fn transpose(kept: &Group) -> Result<Method> {
    let mut others = kept.modes.clone();
    let columns = others.remove(0);
    others.sort_by_key(|mode| mode.slowness(LEFT));
    Ok(match others.split_first() {
        // Threads that take short modes in the output's order still share what they load.
        Some((rows, batches))
            if rows.slowness(LEFT) < columns.slowness(LEFT)
                && rows.length.min(columns.length) >= 12 =>
        {
            let group = |modes: &[Mode]| Group::new(modes.iter().copied(), OUTPUT);
            Method::Transpose([group(&[*rows])?, group(&[columns])?, group(batches)?])
        }
        _ => Method::Lanes,
    })
}
