//! Where the elements and the terms of a reference lie. `kernels/modes.hip` is the device's.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::kernels::walk::{Divider, padded};
use crate::{Result, element_count};

/// The most modes that a tensor may have.
pub(crate) const MAX_MODES: usize = 12;

/// A place in each of the four tensors below.
pub(super) type Offsets = [usize; 4];
pub(super) const LEFT: usize = 0;
pub(super) const RIGHT: usize = 1;
pub(super) const ADDEND: usize = 2;
pub(super) const OUTPUT: usize = 3;

/// Only an empty tensor's offsets can wrap, and nothing is read there.
#[inline(always)]
pub(super) fn advanced(start: Offsets, strides: Offsets, steps: usize) -> Offsets {
    let side = |side: usize| start[side].wrapping_add(strides[side].wrapping_mul(steps));
    [side(LEFT), side(RIGHT), side(ADDEND), side(OUTPUT)]
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    pub length: usize,
    pub strides: Offsets,
}

impl Mode {
    /// A key to sort by, fastest first. A mode that does not move in the tensor comes last.
    pub fn slowness(&self, side: usize) -> usize {
        self.strides[side].wrapping_sub(1)
    }
}

/// Modes that count as one, the first the fastest.
#[derive(Clone, Debug)]
pub(super) struct Group {
    pub count: usize,
    /// There is at least one.
    pub modes: Vec<Mode>,
}

impl Group {
    /// Orders the modes as they lie in one tensor, and joins those that continue each other in all.
    pub fn new(modes: impl IntoIterator<Item = Mode>, side: usize) -> Result<Self> {
        let mut modes = Vec::from_iter(modes);
        let count = element_count(&Vec::from_iter(modes.iter().map(|mode| mode.length)))?;
        modes.retain(|mode| mode.length > 1 && count > 0);
        modes.sort_by_key(|mode| mode.slowness(side));
        modes.dedup_by(|next, mode| {
            let continues = next.strides == advanced([0; 4], mode.strides, mode.length);
            if continues {
                mode.length *= next.length;
            }
            continues
        });
        if modes.is_empty() {
            let (length, strides) = (1, [0; 4]);
            modes.push(Mode { length, strides });
        }
        Ok(Self { count, modes })
    }

    pub fn fastest(&self) -> Mode {
        self.modes[0]
    }

    #[inline]
    pub fn offsets(&self, mut position: usize) -> Offsets {
        let mut offsets = [0; 4];
        for mode in &self.modes {
            if position < mode.length {
                return advanced(offsets, mode.strides, position);
            }
            offsets = advanced(offsets, mode.strides, position % mode.length);
            position /= mode.length;
        }
        offsets
    }

    /// Cuts positions into runs along the fastest mode, each with the offsets of its start.
    pub fn runs(&self, mut rest: Range<usize>) -> impl Iterator<Item = (Range<usize>, Offsets)> {
        let length = self.fastest().length;
        std::iter::from_fn(move || {
            let run = rest.start..rest.end.min((rest.start / length + 1) * length);
            rest.start = run.end;
            (!run.is_empty()).then(|| (run.clone(), self.offsets(run.start)))
        })
    }

    /// Replaces the contents of `list` with the offsets of these positions.
    pub fn list(&self, positions: Range<usize>, list: &mut Vec<Offsets>) {
        list.clear();
        let strides = self.fastest().strides;
        for (run, start) in self.runs(positions) {
            list.extend((0..run.len()).map(|step| advanced(start, strides, step)));
        }
    }

    pub fn as_kept(&self) -> KernelGroup<MAX_MODES> {
        self.for_kernel()
    }

    pub fn as_summed(&self) -> KernelGroup<{ 2 * MAX_MODES }> {
        self.for_kernel()
    }

    fn for_kernel<const ROOM: usize>(&self) -> KernelGroup<ROOM> {
        let modes = Vec::from_iter(self.modes.iter().map(|mode| KernelMode {
            length: Divider::new(mode.length as u64),
            strides: mode.strides.map(|stride| stride as u64),
        }));
        KernelGroup {
            count: self.count as u64,
            rank: modes.len() as u64,
            slowest: modes[modes.len() - 1].strides,
            modes: padded(&modes),
        }
    }
}

/// `Mode` in `kernels/modes.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct KernelMode {
    length: Divider,
    strides: [u64; 4],
}

/// `Group` in `kernels/modes.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct KernelGroup<const ROOM: usize> {
    count: u64,
    rank: u64,
    slowest: [u64; 4],
    modes: [KernelMode; ROOM],
}
