//! The last accesses to each piece of some memory.

use std::ops::Range;

const PAGE_BYTES: usize = 1024;
const WIDEST_CELL_BYTES: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    /// A kernel's own compare-and-swap.
    Exchange,
}

impl Kind {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicRead)
    }

    /// Whether the two are a race if nothing orders them.
    pub fn conflicts_with(self, other: Self) -> bool {
        let spoils =
            |plain, other: Self| plain == Self::Write || plain == Self::Read && other.writes();
        spoils(self, other) || spoils(other, self)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    /// 0 where there was none.
    pub time: u32,
    /// The low bits of its mark's address.
    pub site: u32,
    pub thread: u16,
    pub kind: Kind,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub write: Access,
    /// Since then. With two, one is of another thread than whichever writes next.
    pub others: [Access; 2],
}

/// Its cells are as wide as all accesses so far allow, so that neighbouring bytes never meet.
struct Page(Box<[Cell]>);

#[derive(Default)]
pub(super) struct Shadow(Vec<Option<Page>>);

impl Shadow {
    #[inline]
    pub fn visit(&mut self, offsets: Range<usize>, mut visit: impl FnMut(&mut Cell)) {
        let pages = offsets.start / PAGE_BYTES..offsets.end.div_ceil(PAGE_BYTES);
        if self.0.len() < pages.end {
            self.0.resize_with(pages.end, || None);
        }
        for number in pages {
            let first = number * PAGE_BYTES;
            let (start, end) = (
                offsets.start.saturating_sub(first),
                PAGE_BYTES.min(offsets.end - first),
            );
            let widest = (start | end | WIDEST_CELL_BYTES).trailing_zeros();
            let page = self.0[number]
                .get_or_insert_with(|| Page(vec![Cell::default(); PAGE_BYTES >> widest].into()));
            if page.0.len() < PAGE_BYTES >> widest {
                page.split(PAGE_BYTES >> widest);
            }
            let shift = PAGE_BYTES.trailing_zeros() - page.0.len().trailing_zeros();
            page.0[start >> shift..end >> shift]
                .iter_mut()
                .for_each(&mut visit);
        }
    }
}

impl Page {
    #[cold]
    fn split(&mut self, cells: usize) {
        let copies = cells / self.0.len();
        self.0 = (0..cells).map(|index| self.0[index / copies]).collect();
    }
}
