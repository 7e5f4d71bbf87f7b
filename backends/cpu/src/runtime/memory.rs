//! The table of all memory that the device knows.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_sys::hipError_t;
use parking_lot::Mutex;

use super::device::Device;
use super::fault;
use super::mapping::{ALIGNMENT, Mapping};
use crate::Result;
use crate::checks::{self, Allocation, Written};
use crate::executor::Library;

static REGIONS: Mutex<BTreeMap<usize, Arc<Region>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Pinned,
    /// The host's own memory, which counts as pinned until it is unregistered.
    Registered,
    Managed,
    Variable {
        is_writable: bool,
    },
}

/// An allocation, a module's variable or registered memory. The first two stay mapped while a
/// queued copy holds them.
pub(crate) struct Region {
    pub start: usize,
    pub bytes: usize,
    pub kind: Kind,
    pub device: &'static Device,
    pub flags: u32,
    /// What counts against the device's memory.
    cost: usize,
    backing: Backing,
    is_claimed: AtomicBool,
    /// Kept under the checks, for memory that the host cannot write unseen.
    written: Option<Arc<Written>>,
}

enum Backing {
    Mapping(Mapping),
    Library(#[expect(dead_code, reason = "it keeps the variable mapped")] Arc<Library>),
    Host,
    /// Gives an address to a cached block of no bytes, without using up a mapping.
    Placeholder(#[expect(dead_code, reason = "it keeps the address taken")] Box<u8>),
}

impl Region {
    fn new(
        device: &'static Device,
        kind: Kind,
        start: usize,
        bytes: usize,
        flags: u32,
        backing: Backing,
    ) -> Self {
        let tracks_writes = kind == Kind::Device && device.settings.is_checking;
        Self {
            start,
            bytes,
            kind,
            device,
            flags,
            cost: cost(kind, bytes),
            backing,
            is_claimed: false.into(),
            written: tracks_writes.then(|| Arc::new(Written::new(bytes))),
        }
    }

    fn addresses(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    pub(super) fn cost(&self) -> usize {
        self.cost
    }

    /// Makes a new allocation ready for its first use.
    pub(super) fn prepare(&self) {
        if let Backing::Mapping(mapping) = &self.backing {
            mapping.prepare();
        }
    }

    /// Whether something wrote just outside the region since the last call.
    pub fn take_overrun(&self) -> bool {
        matches!(&self.backing, Backing::Mapping(mapping) if mapping.take_overrun())
    }

    /// As [`take_overrun`](Self::take_overrun), and the next call of either finds it again.
    pub fn has_overrun(&self) -> bool {
        matches!(&self.backing, Backing::Mapping(mapping) if mapping.has_overrun())
    }

    pub fn note_written(&self, address: usize, bytes: usize) {
        if let Some(written) = &self.written {
            written.add(address - self.start..address - self.start + bytes);
        }
    }

    /// Takes the region out of the table. A write beside it that no launch found is an error.
    pub fn release(&self) -> Result<()> {
        self.release_refunding(self.cost())
    }

    /// As [`release`](Self::release), where other allocations have taken over the rest of the cost.
    pub(super) fn release_refunding(&self, bytes: usize) -> Result<()> {
        if REGIONS.lock().remove(&self.start).is_some() {
            self.device.refund(bytes);
        }
        if self.take_overrun() {
            let Self { bytes, start, .. } = self;
            let text = format!("something wrote just outside the {bytes} bytes at {start:#x}");
            return Err(fault::announce(hipError_t::hipErrorIllegalAddress, &text));
        }
        Ok(())
    }

    /// Releases the region, and prepares its [`successor`].
    pub fn replace_with(&self, successor: &Self) -> Result<()> {
        successor.prepare();
        self.release_refunding(0)
    }

    pub fn is_writable(&self) -> bool {
        self.kind != Kind::Variable { is_writable: false }
    }
}

fn cost(kind: Kind, bytes: usize) -> usize {
    let padded = bytes.checked_next_multiple_of(ALIGNMENT);
    match kind {
        Kind::Device | Kind::Managed => padded.unwrap_or(usize::MAX),
        _ => 0,
    }
}

/// Returns the address, which is 0 for no bytes.
pub(crate) fn allocate(
    device: &'static Device,
    kind: Kind,
    bytes: usize,
    flags: u32,
) -> Result<usize> {
    if bytes == 0 {
        return Ok(0);
    }
    let (region, ()) = reserve(device, kind, bytes, flags, |cost| device.charge(cost))?;
    region.prepare();
    Ok(region.start)
}

/// An allocation that is yet to be [prepared](Region::prepare), and the outcome of paying for it.
pub(super) fn reserve<R>(
    device: &'static Device,
    kind: Kind,
    bytes: usize,
    flags: u32,
    charge: impl FnOnce(usize) -> Result<R>,
) -> Result<(Arc<Region>, R)> {
    // Poisoning touches every page, so more than the machine has would end the process.
    let mapping = (bytes < crate::settings::physical_memory())
        .then(|| Mapping::new(bytes))
        .flatten()
        .ok_or(hipError_t::hipErrorOutOfMemory)?;
    let charged = charge(cost(kind, bytes))?;
    let (start, backing) = (mapping.start, Backing::Mapping(mapping));
    let region = Region::new(device, kind, start, bytes, flags, backing);
    Ok((insert(region), charged))
}

/// Claims the allocation at `address`, and makes one of `bytes` that takes over its cost.
pub(crate) fn successor(address: usize, bytes: usize) -> Result<(Arc<Region>, Arc<Region>)> {
    let (start, backing) = if bytes == 0 {
        let byte = Box::new(0);
        ((&raw const *byte).addr(), Backing::Placeholder(byte))
    } else {
        let mapping = Mapping::new(bytes).ok_or(hipError_t::hipErrorOutOfMemory)?;
        (mapping.start, Backing::Mapping(mapping))
    };
    let old = claim(address, &[Kind::Device])?;
    let new = insert(Region {
        cost: old.cost,
        ..Region::new(old.device, old.kind, start, bytes, old.flags, backing)
    });
    Ok((old, new))
}

pub(super) fn add_variable(
    device: &'static Device,
    library: &Arc<Library>,
    start: usize,
    bytes: usize,
    is_writable: bool,
) -> Arc<Region> {
    let kind = Kind::Variable { is_writable };
    let backing = Backing::Library(Arc::clone(library));
    insert(Region::new(device, kind, start, bytes, 0, backing))
}

pub(crate) fn register(
    device: &'static Device,
    start: usize,
    bytes: usize,
    flags: u32,
) -> Result<()> {
    let end = start
        .checked_add(bytes)
        .ok_or(hipError_t::hipErrorInvalidValue)?;
    let mut regions = REGIONS.lock();
    let last = regions.range(..end).next_back();
    if last.is_some_and(|(_, region)| region.start + region.bytes > start) {
        return Err(hipError_t::hipErrorHostMemoryAlreadyRegistered);
    }
    let region = Region::new(device, Kind::Registered, start, bytes, flags, Backing::Host);
    regions.insert(start, Arc::new(region));
    Ok(())
}

fn insert(region: Region) -> Arc<Region> {
    let region = Arc::new(region);
    REGIONS.lock().insert(region.start, Arc::clone(&region));
    region
}

/// The region that holds `address`, or that ends at it. What follows registered memory is not the
/// device's, and may be the start of another object.
pub(crate) fn find(address: usize) -> Option<Arc<Region>> {
    let regions = REGIONS.lock();
    let (_, region) = regions.range(..=address).next_back()?;
    let reach = region.bytes + usize::from(region.kind != Kind::Registered);
    (address - region.start < reach).then(|| Arc::clone(region))
}

/// The region that holds the byte at `address`.
pub(crate) fn holding(address: usize) -> Option<Arc<Region>> {
    find(address).filter(|region| address - region.start < region.bytes)
}

/// What the checks need to know of the region that holds `address`.
pub(super) fn allocation_at(address: usize) -> Option<Allocation> {
    holding(address).map(|region| Allocation {
        addresses: region.addresses(),
        is_writable: region.is_writable(),
        written: region.written.clone(),
    })
}

/// Where a stray address lies relative to the nearest region, if one is near enough to be meant.
pub(crate) fn locate(address: usize) -> Option<String> {
    const NEAR_BYTES: usize = 1 << 20;
    let regions = REGIONS.lock();
    let below = regions.range(..address).next_back();
    let near = [below, regions.range(address..).next()].into_iter();
    let distance = |region: &Region| checks::distance(&region.addresses(), address);
    let (_, region) = near
        .flatten()
        .filter(|(_, region)| region.bytes > 0)
        .min_by_key(|(_, region)| distance(region))?;
    let offset = address.wrapping_sub(region.start) as isize;
    let Region { bytes, start, .. } = **region;
    (distance(region) < NEAR_BYTES)
        .then(|| format!("offset {offset} of the {bytes} bytes at {start:#x}"))
}

/// The allocation that starts at `address`, for the one caller that gets to free it.
pub(crate) fn claim(address: usize, kinds: &[Kind]) -> Result<Arc<Region>> {
    find(address)
        .filter(|region| region.start == address && kinds.contains(&region.kind))
        .filter(|region| !region.is_claimed.swap(true, Ordering::Relaxed))
        .ok_or(hipError_t::hipErrorInvalidValue)
}
