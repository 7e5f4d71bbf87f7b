//! The order in which a reference takes its terms. It follows from the tensors alone, so the host and
//! every device round alike.

use bytemuck::{Pod, Zeroable};

use super::labels::Label;
use crate::kernels::walk::padded;
use crate::{Result, TensorDescriptor, element_count};

/// The most modes that a tensor may have.
pub(crate) const MAX_MODES: usize = 12;
/// Few elements with many terms are cut into chunks, until there are this many partial sums.
const PARTIALS: usize = 1 << 20;
const MAX_CHUNKS: usize = 4096;
const SHORTEST_CHUNK: usize = 256;

/// `Operation` in `kernels/terms.hip`. A permutation is a sum of one term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Contract,
    Sum,
    Product,
    Minimum,
    Maximum,
}

/// `Mode` in `kernels/terms.hip`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Mode {
    length: u64,
    /// In the two inputs, and in the addend or the output.
    strides: [u64; 3],
}

macro_rules! groups {
    ($($name:ident: $room:expr;)*) => {$(
        /// A `Group` in `kernels/terms.hip`: modes that count as one, the first the fastest.
        #[derive(Clone, Copy, Debug, Pod, Zeroable)]
        #[repr(C)]
        pub(super) struct $name {
            count: u64,
            rank: u64,
            modes: [Mode; $room],
        }

        impl $name {
            fn new(mut modes: Vec<Mode>) -> Result<Self> {
                modes.retain(|mode| mode.length != 1);
                let lengths: Vec<_> = modes.iter().map(|mode| mode.length as usize).collect();
                Ok(Self {
                    count: element_count(&lengths)? as u64,
                    rank: modes.len() as u64,
                    modes: padded(&modes),
                })
            }

            pub fn count(&self) -> usize {
                self.count as usize
            }

            pub fn offsets(&self, position: usize) -> [usize; 3] {
                offsets(&self.modes[..self.rank as usize], position as u64)
            }
        }
    )*};
}

groups! {
    Kept: MAX_MODES;
    Summed: 2 * MAX_MODES;
}

fn offsets(modes: &[Mode], mut position: u64) -> [usize; 3] {
    let mut offsets = [0usize; 3];
    for mode in modes {
        let coordinate;
        (position, coordinate) = match position < mode.length {
            true => (0, position),
            false => (position / mode.length, position % mode.length),
        };
        for (offset, stride) in offsets.iter_mut().zip(mode.strides) {
            // Only an empty tensor's can wrap, and nothing is read there.
            *offset = offset.wrapping_add(coordinate.wrapping_mul(stride) as usize);
        }
    }
    offsets
}

/// `Chunks` in `kernels/terms.hip`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Chunks {
    pub count: u64,
    pub terms: u64,
}

pub(super) struct Plan {
    pub operation: Operation,
    /// The result's modes in its memory order, with the strides of the addend.
    pub kept: Kept,
    /// The same as the rows, columns and batches of a matrix product, with the strides of the output.
    pub matrix: [Kept; 3],
    pub summed: Summed,
    pub chunks: Chunks,
}

impl Plan {
    /// `output` has no padding.
    pub fn new(
        operation: Operation,
        labels: &[Label],
        output: &TensorDescriptor,
        addend: &TensorDescriptor,
    ) -> Result<Self> {
        let mode = |label: &Label, third: &TensorDescriptor| {
            let [left, right, _] = label.strides;
            let strides = [
                left,
                right,
                label.result_mode.map(|mode| third.strides()[mode]),
            ];
            Mode {
                length: label.length as u64,
                strides: strides.map(|stride| stride.unwrap_or(0) as u64),
            }
        };
        let (mut kept, mut summed): (Vec<&Label>, Vec<_>) =
            labels.iter().partition(|label| label.result_mode.is_some());
        kept.sort_by_key(|label| mode(label, output).strides[2]);
        summed.sort_by_key(|label| label.strides[0].or(label.strides[1]));
        let only_in = |inputs: [bool; 2]| {
            let sides = |label: &Label| [0, 1].map(|side| label.strides[side].is_some());
            let chosen = kept.iter().filter(|label| sides(label) == inputs);
            Kept::new(chosen.map(|label| mode(label, output)).collect())
        };
        let matrix = [
            only_in([true, false])?,
            only_in([false, true])?,
            only_in([true, true])?,
        ];
        let kept = Kept::new(kept.iter().map(|label| mode(label, addend)).collect())?;
        let summed = Summed::new(summed.iter().map(|label| mode(label, output)).collect())?;

        let wanted = (PARTIALS / kept.count().max(1)).clamp(1, MAX_CHUNKS);
        let terms = summed.count().div_ceil(wanted).max(SHORTEST_CHUNK);
        let chunks = Chunks {
            count: summed.count().div_ceil(terms).max(1) as u64,
            terms: terms as u64,
        };
        Ok(Self {
            operation,
            kept,
            matrix,
            summed,
            chunks,
        })
    }

    /// The partial sums of all chunks, those of the first chunk first.
    pub fn partials(&self) -> usize {
        self.kept.count() * self.chunks.count as usize
    }
}
