//! The memory that a launch may touch.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hip_sys::backend::View;
use parking_lot::Mutex;

use super::shadow::Shadow;
use super::written::Written;
use crate::SHARED_GAP_BYTES;

/// The end of each block that kernels have from `malloc`. A later launch may use it.
static HEAP: Mutex<BTreeMap<usize, (usize, Arc<Written>)>> = Mutex::new(BTreeMap::new());

/// Memory that the runtime knows.
pub(crate) struct Allocation {
    pub addresses: Range<usize>,
    pub is_writable: bool,
    pub written: Option<Arc<Written>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Shared,
    Constant,
    /// The arguments, and the variables of the prelude and the compiler.
    Private,
}

pub(super) struct Area {
    pub addresses: Range<usize>,
    pub space: Space,
    pub written: Option<Arc<Written>>,
    /// If there are any, the kernel must keep to them.
    pub views: Vec<View>,
    pub shadow: Shadow,
}

pub(crate) struct Areas {
    allocation_at: fn(usize) -> Option<Allocation>,
    views: Vec<View>,
    /// What may be a pointer in the arguments, and is not the start of a view.
    raw_pointers: Vec<usize>,
    all: Vec<Area>,
    shared: Vec<Arc<Written>>,
    by_start: BTreeMap<usize, usize>,
    /// The end of each block that this launch has freed.
    freed: BTreeMap<usize, usize>,
    /// The area that some sites last touched.
    recent: [usize; 256],
}

impl Areas {
    pub fn new(
        allocation_at: fn(usize) -> Option<Allocation>,
        views: &[View],
        mut words: Vec<usize>,
    ) -> Self {
        for view in views {
            let own = words.iter().position(|&word| word == view.addresses.start);
            own.map(|index| words.swap_remove(index));
        }
        let mut areas = Self {
            allocation_at,
            views: views.to_vec(),
            raw_pointers: words,
            all: Vec::new(),
            shared: Vec::new(),
            by_start: BTreeMap::new(),
            freed: BTreeMap::new(),
            recent: [0; _],
        };
        for view in views {
            areas.look_up(view.addresses.start);
        }
        areas
    }

    pub fn add_shared(&mut self, addresses: Range<usize>) {
        let written = Arc::new(Written::new(addresses.len()));
        self.shared.push(Arc::clone(&written));
        self.add(addresses, Space::Shared, Some(written));
    }

    pub fn add_private(&mut self, addresses: Range<usize>) {
        self.add(addresses, Space::Private, None);
    }

    pub fn add_constants(&mut self, addresses: Range<usize>) {
        self.add(addresses, Space::Constant, None);
    }

    fn add(
        &mut self,
        addresses: Range<usize>,
        space: Space,
        written: Option<Arc<Written>>,
    ) -> usize {
        let holds = |address: &usize| (addresses.start..=addresses.end).contains(address);
        let is_open = self.raw_pointers.iter().any(holds);
        let is_inside = |view: &&View| holds(&view.addresses.start) && holds(&view.addresses.end);
        let views = self.views.iter().filter(|view| !is_open && is_inside(view));
        self.by_start.insert(addresses.start, self.all.len());
        self.all.push(Area {
            views: views.cloned().collect(),
            addresses,
            space,
            written,
            shadow: Shadow::default(),
        });
        self.all.len() - 1
    }

    /// The area that holds `address`, which the code at `site` is about to touch.
    #[inline]
    pub(super) fn holding(&mut self, address: usize, site: usize) -> Option<&mut Area> {
        let slot = site / 16 % self.recent.len();
        let recent = self.all.get(self.recent[slot]);
        if !recent.is_some_and(|area| area.addresses.contains(&address)) {
            self.recent[slot] = self.look_up(address)?;
        }
        self.all.get_mut(self.recent[slot])
    }

    fn look_up(&mut self, address: usize) -> Option<usize> {
        let before = self.by_start.range(..=address).next_back();
        if let Some((_, &index)) = before
            && address < self.all[index].addresses.end
        {
            return Some(index);
        }
        let found = (self.allocation_at)(address).or_else(|| heap_block_at(address))?;
        let space = if found.is_writable {
            Space::Global
        } else {
            Space::Constant
        };
        Some(self.add(found.addresses, space, found.written))
    }

    /// The shared array that a stray address was most likely meant for.
    pub(super) fn shared_near(&self, address: usize) -> Option<&Area> {
        let distance = |area: &Area| super::distance(&area.addresses, address);
        let shared = self.all.iter().filter(|area| area.space == Space::Shared);
        shared
            .min_by_key(|area| distance(area))
            .filter(|area| distance(area) <= SHARED_GAP_BYTES)
    }

    /// Notes that the kernel has read a word, which could be a pointer that no view limits.
    pub(super) fn note_pointer(&mut self, word: usize) {
        let viewed = self.all.iter_mut().take(self.views.len());
        viewed
            .filter(|area| area.addresses.contains(&word))
            .for_each(|area| area.views.clear());
    }

    pub(super) fn forget_shared(&self) {
        self.shared.iter().for_each(|written| written.clear());
    }

    pub(super) fn allocate(&mut self, start: usize, bytes: usize) {
        self.freed.remove(&start);
        HEAP.lock()
            .insert(start, (start + bytes, Arc::new(Written::new(bytes))));
    }

    /// False if `malloc` did not give that address, or it has been freed.
    pub(super) fn free(&mut self, start: usize) -> bool {
        let Some((end, _)) = HEAP.lock().remove(&start) else {
            return false;
        };
        self.freed.insert(start, end);
        if let Some(index) = self.by_start.remove(&start) {
            (self.all[index].addresses, self.all[index].shadow) = (0..0, Shadow::default());
        }
        true
    }

    pub(super) fn was_freed(&self, address: usize) -> bool {
        (self.freed.range(..=address).next_back()).is_some_and(|(_, &end)| address < end)
    }
}

fn heap_block_at(address: usize) -> Option<Allocation> {
    let heap = HEAP.lock();
    let (&start, (end, written)) = heap.range(..=address).next_back()?;
    (address < *end).then(|| Allocation {
        addresses: start..*end,
        is_writable: true,
        written: Some(Arc::clone(written)),
    })
}
