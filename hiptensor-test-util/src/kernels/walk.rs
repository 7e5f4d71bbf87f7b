//! Plans how a kernel goes through its tensors. `walk.hip` follows the plan.

use bytemuck::{Pod, Zeroable};
use hip_safe::Call;

use crate::DataType;
use crate::layout::Layout;

/// The widest access that a thread can make.
const PACK_BYTES: usize = 16;
/// Kernels have room for one of these numbers of modes, which keeps their variants few. No tensor
/// has more than the last: each mode is at least 2 long, and their product fits in 64 bits.
const RANKS: [usize; 5] = [1, 4, 8, 16, 64];
/// A tile has up to 2¹⁰ packs, and up to 2⁶ rows where rows are long.
const TILE_BITS: u32 = 10;
const TILE_ROW_BITS: u32 = 6;

/// Evaluates an expression with one of [`RANKS`] as a constant.
macro_rules! with_rank {
    ($max_rank:expr, $rank:ident => $body:expr) => {
        match $max_rank {
            1 => {
                const $rank: usize = 1;
                $body
            }
            4 => {
                const $rank: usize = 4;
                $body
            }
            8 => {
                const $rank: usize = 8;
                $body
            }
            16 => {
                const $rank: usize = 16;
                $body
            }
            _ => {
                const $rank: usize = 64;
                $body
            }
        }
    };
}
pub(crate) use with_rank;

/// `Order` in `walk.hip`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Dense,
    Rows,
    Tiles,
}

/// What a kernel's walk is specialised on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cut {
    pub order: Order,
    /// The elements that a thread moves at once.
    pub pack: usize,
    pub max_rank: usize,
    /// Whether an index or an offset needs more than 31 bits.
    pub big: bool,
}

impl Cut {
    #[inline]
    pub fn new(order: Order, types: [DataType; 2], rank: usize) -> Self {
        Self {
            order,
            pack: PACK_BYTES / types[0].size().max(types[1].size()),
            max_rank: RANKS.into_iter().find(|&room| room >= rank).unwrap_or(rank),
            big: false,
        }
    }
}

/// `Divider` in `walk.hip`: divides numbers under 2³¹ with a multiplication.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Divider {
    divisor: u64,
    multiplier: u32,
    shift: u32,
}

impl Divider {
    pub fn new(divisor: u64) -> Self {
        let shift = ceil_log2(divisor);
        let excess = (1u128 << shift) - u128::from(divisor);
        let multiplier = ((excess << 32) / u128::from(divisor) + 1) as u32;
        Self {
            divisor,
            multiplier,
            shift,
        }
    }
}

pub(crate) fn ceil_log2(value: u64) -> u32 {
    u64::BITS - value.saturating_sub(1).leading_zeros()
}

/// `Mode` in `walk.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mode {
    steps: Divider,
    strides: [u64; 3],
}

/// A [`Mode`] whose steps are still being cut.
#[derive(Clone, Copy)]
struct Draft {
    steps: u64,
    strides: [u64; 3],
}

/// `Walk` in `walk.hip`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Header {
    packs: u64,
    lengths: [u64; 2],
    rank: u32,
    skipped: u32,
    aligned: u32,
    along_bits: u32,
    across_bits: u32,
    near_bits: u32,
}

/// `Route` in `walk.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Route<const RANK: usize>(Header, [Mode; RANK]);

/// What a walk is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Fill,
    /// With the number of modes that its report tells apart.
    Compare(usize),
    Gather,
}

/// A walk over a layout that is not empty.
pub(crate) struct Walk {
    pub cut: Cut,
    header: Header,
    modes: Vec<Mode>,
}

impl Walk {
    #[inline]
    pub fn new(
        purpose: Purpose,
        layout: &Layout,
        types: [DataType; 2],
        addresses: [usize; 2],
    ) -> Self {
        let rank = match purpose {
            Purpose::Compare(rank) => rank.max(layout.modes.len()),
            _ => layout.modes.len(),
        };
        let mut cut = Cut::new(Order::Dense, types, rank);
        let row = layout.modes.first().map_or(layout.len as u64, |m| m.length);
        if purpose == Purpose::Gather {
            cut.pack = 1;
        } else if !layout.is_dense() && row <= cut.pack as u64 / 2 {
            cut.pack = cut.pack.div_ceil(4);
        }
        let sizes = types.map(DataType::size);
        let skipped = addresses[0] / sizes[0] % cut.pack;
        let header = Header {
            lengths: [row, 1],
            rank: layout.modes.len() as u32,
            skipped: skipped as u32,
            ..Header::default()
        };
        let modes = Vec::new();
        let mut walk = Self { cut, header, modes };

        if layout.is_dense() {
            let is_aligned =
                |side: usize| addresses[side] % (cut.pack * sizes[side]) == skipped * sizes[side];
            walk.header.aligned = (is_aligned(0) && is_aligned(1)).into();
            walk.header.packs = (layout.len + skipped).div_ceil(cut.pack) as u64;
        } else {
            walk.cut_modes(purpose, layout);
        }
        let sizes = [layout.span(0), layout.span(1), layout.len as u64];
        let largest = sizes.into_iter().fold(walk.header.packs, u64::max);
        // The margin is for the packs that overhang the end.
        walk.cut.big = largest > (1 << 31) - (1 << 20);
        walk
    }

    fn cut_modes(&mut self, purpose: Purpose, layout: &Layout) {
        let (header, pack) = (&mut self.header, self.cut.pack as u64);
        let mut index_stride = 1;
        let mut modes = Vec::new();
        for mode in &layout.modes {
            modes.push(Draft {
                steps: mode.length,
                strides: [mode.strides[0], mode.strides[1], index_stride],
            });
            index_stride *= mode.length;
        }
        let moving = (0..modes.len()).filter(|&mode| modes[mode].strides[1] > 0);
        let partner = moving
            .min_by_key(|&mode| modes[mode].strides[1])
            .unwrap_or(0);
        let is_tiled =
            matches!(purpose, Purpose::Compare(_)) && partner > 0 && modes[0].strides[1] > 0;
        if is_tiled {
            modes[1..=partner].rotate_right(1);
        }
        header.lengths[1] = modes.get(1).map_or(1, |mode| mode.steps);

        let row = modes[0].steps;
        modes[0].steps = row.div_ceil(pack);
        if is_tiled {
            self.cut.order = Order::Tiles;
            let [along, across] = [modes[0].steps, modes[1].steps].map(ceil_log2);
            header.along_bits = along.min(TILE_BITS - across.min(TILE_ROW_BITS));
            header.across_bits = across.min(TILE_BITS - header.along_bits);
            // 32 neighbouring threads then cover at least 32 bytes in both directions.
            let near = if pack <= 4 { 2 } else { 1 };
            let near = near.max(5u32.saturating_sub(header.across_bits));
            header.near_bits = header.along_bits.min(near);
            modes[0].steps = modes[0].steps.div_ceil(1 << header.along_bits);
            modes[1].steps = modes[1].steps.div_ceil(1 << header.across_bits);
        } else {
            self.cut.order = Order::Rows;
            let is_ragged =
                header.skipped > 0 || modes[1..].iter().any(|m| m.strides[0] % pack > 0);
            // A wavefront with the end of a row loads element by element, so short rows gain nothing.
            let gains = purpose == Purpose::Fill || row >= 256 * pack;
            if is_ragged && gains && pack > 1 && modes[0].strides[0] == 1 {
                header.aligned = 1;
                modes[0].steps = (row + pack - 1).div_ceil(pack);
            }
            for mode in (2..modes.len()).rev() {
                let before = modes[mode - 1];
                for (stride, earlier) in modes[mode].strides.iter_mut().zip(&before.strides[..2]) {
                    *stride = stride.wrapping_sub(earlier.wrapping_mul(before.steps));
                }
            }
        }
        let tile = 1u64 << (header.along_bits + header.across_bits);
        header.packs = (modes.iter()).fold(tile, |packs, mode| packs.saturating_mul(mode.steps));
        let planned = modes.into_iter().map(|Draft { steps, strides }| Mode {
            steps: Divider::new(steps),
            strides,
        });
        self.modes = planned.collect();
    }

    pub fn packs(&self) -> usize {
        self.header.packs as usize
    }

    /// `RANK` is the cut's `max_rank`.
    pub fn route<const RANK: usize>(&self) -> Route<RANK> {
        Route(self.header, padded(&self.modes))
    }

    /// Adds the argument `Route`.
    pub fn add_to(&self, call: &mut Call<'_>) {
        with_rank!(self.cut.max_rank, RANK => call.arg(self.route::<RANK>()));
    }
}

pub(crate) fn padded<T: Pod, const N: usize>(items: &[T]) -> [T; N] {
    let mut array = [T::zeroed(); N];
    array[..items.len()].copy_from_slice(items);
    array
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_divider_is_exact_under_2_to_the_31() {
        let top = (1u64 << 31) - 1;
        for divisor in (1..3000).chain([65_535, 65_537, (1 << 30) + 1, top]) {
            let Divider {
                multiplier, shift, ..
            } = Divider::new(divisor);
            let last = top / divisor * divisor;
            for whole in [0, divisor - 1, divisor, last - 1, last, top] {
                let sum = u32::try_from(((whole * u64::from(multiplier)) >> 32) + whole).unwrap();
                assert_eq!(u64::from(sum >> shift), whole / divisor);
            }
        }
    }
}
