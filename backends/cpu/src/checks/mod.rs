//! What `HIP_CPU_CHECK=1` looks for at each access of a kernel.
//!
//! Blocks and threads run one after another, so a race is not seen happening. It is two
//! accesses to one byte that no barrier, fence or atomic puts in order.

mod areas;
mod bounds;
mod event;
mod finding;
mod order;
mod race;
mod shadow;
mod written;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::{ptr, slice};

use crate::compiler::mark::Mark;
use crate::{POISON, TRACED_STACK_BYTES};
use areas::Space;
pub(crate) use areas::{Allocation, Areas};
use bounds::{PendingAccess, check_bounds, out_of_bounds};
use event::Action;
pub(crate) use event::Event;
use finding::place_in;
pub(crate) use finding::{Finding, Thread};
use order::{Order, Scope};
use shadow::{Access, Kind};
pub(crate) use written::Written;

/// The checks run on the kernel's stack, and must not be what overflows it.
const OWN_STACK_BYTES: usize = 32 * 1024;

/// A write that races, unless it leaves the bytes as they were.
struct RacyWrite {
    pending: PendingAccess,
    call: Option<Mark>,
    other: Access,
    before: Vec<u8>,
}

pub(crate) struct Checker {
    pub order: Order,
    areas: Areas,
    grid: [u32; 3],
    block: [u32; 3],
    racy_write: Option<RacyWrite>,
    /// The sites whose reads have been first guesses for a compare-and-swap.
    guesses: BTreeSet<u32>,
    /// By site, races that stand unless the site proves to be one of those before the block ends.
    tentative_races: BTreeMap<u32, (PendingAccess, Access)>,
    /// The thread and address of the last event, if that was an atomic read.
    last_atomic_read: Option<(usize, usize)>,
    finding: Option<(usize, Finding)>,
}

impl Checker {
    pub fn new(areas: Areas, grid: [u32; 3], block: [u32; 3], wavefront: usize) -> Self {
        Self {
            order: Order::new(block.iter().product::<u32>() as usize, wavefront),
            areas,
            grid,
            block,
            racy_write: None,
            guesses: BTreeSet::new(),
            tentative_races: BTreeMap::new(),
            last_atomic_read: None,
            finding: None,
        }
    }

    pub fn start_block(&mut self) {
        self.order.start_block();
        self.areas.forget_shared();
    }

    pub fn end_block(&mut self) -> Option<(Thread, Finding)> {
        let (thread, finding) = (self.finding.take())
            .or_else(|| self.settle().err())
            .or_else(|| {
                let mut races = std::mem::take(&mut self.tentative_races).into_iter();
                let (_, (pending, other)) = races.find(|(site, _)| !self.guesses.contains(site))?;
                Some((pending.thread, self.race(&pending, other)))
            })?;
        Some((self.thread_at(self.order.now, thread), finding))
    }

    /// False if the kernel must end.
    ///
    /// # Safety
    /// The event is from a hook that is running, on a stack that ends at `stack_top`.
    #[inline]
    pub unsafe fn observe(&mut self, thread: usize, stack_top: usize, event: &Event) -> bool {
        let stack = event.frame..stack_top;
        let outcome = if stack.len() > TRACED_STACK_BYTES - OWN_STACK_BYTES {
            Err((thread, Finding::illegal("overflowed its stack".into())))
        } else if stack.contains(&event.address) && event.bytes <= stack.end - event.address {
            return true;
        } else {
            // SAFETY: as the caller promises. The launch keeps the library loaded.
            let mut marks = unsafe { Mark::callers_of(event.frame) };
            let Some(first) = marks.next() else {
                return true;
            };
            let mut own = || marks.find(|mark| !mark.is_in_prelude());
            let mark = if first.is_in_prelude() {
                own().unwrap_or(first)
            } else {
                first
            };
            let call = || {
                // SAFETY: as above.
                let marks = unsafe { Mark::callers_of(event.frame) };
                marks.filter(|mark| !mark.is_in_prelude()).skip(1).last()
            };
            // SAFETY: as above.
            let is_whole = || unsafe { Mark::are_frames_whole(event.frame, stack_top) };
            if event.action == Action::Subscript && !is_whole() {
                let text = format!("overran a local array at {mark}");
                Err((thread, Finding::illegal(text)))
            } else {
                self.follow(thread, event, mark, &call)
            }
        };
        outcome
            .map_err(|finding| self.finding = Some(finding))
            .is_ok()
    }

    /// `call` finds the kernel's own line, if `mark` is in a helper.
    #[inline]
    fn follow(
        &mut self,
        thread: usize,
        event: &Event,
        mark: Mark,
        call: &impl Fn() -> Option<Mark>,
    ) -> Result<(), (usize, Finding)> {
        let Event {
            action,
            address,
            bytes,
            ..
        } = *event;
        // A copy announces its write before its read, and is made after both.
        if self.racy_write.is_some() && action != Action::Read {
            self.settle()?;
        }
        // The prelude's atomics on floats are an atomic read and then an exchange.
        let is_update = self.last_atomic_read == Some((thread, address));
        if action != Action::Read {
            self.last_atomic_read = (action == Action::AtomicRead).then_some((thread, address));
        }
        let (kind, reads) = match action {
            Action::Read => (Kind::Read, true),
            Action::Write => (Kind::Write, false),
            Action::AtomicRead => (Kind::AtomicRead, true),
            Action::AtomicWrite => (Kind::AtomicWrite, false),
            Action::Exchange if !is_update => (Kind::Exchange, true),
            Action::AtomicUpdate | Action::Exchange => (Kind::AtomicWrite, true),
            _ => {
                return self
                    .follow_other(thread, event, mark)
                    .map_err(|finding| (thread, finding.under(call())));
            }
        };
        if reads && kind != Kind::Read {
            self.order.acquire(thread, address);
        }
        if bytes == 0 {
            return Ok(());
        }
        let addresses = address..address.saturating_add(bytes);
        let pending = PendingAccess {
            thread,
            kind,
            addresses,
            mark,
        };
        self.check_access(&pending, reads, call)
            .map_err(|finding| (thread, finding.under(call())))
    }

    fn follow_other(&mut self, thread: usize, event: &Event, mark: Mark) -> Result<(), Finding> {
        match event.action {
            Action::BlockFence => self.order.fence(thread, Scope::Block),
            Action::DeviceFence => self.order.fence(thread, Scope::Device),
            Action::Allocate => self.areas.allocate(event.address, event.bytes),
            Action::Cast => finding::warn(mark, finding::WIDE_CAST),
            Action::Subscript => finding::warn(mark, finding::WIDE_SUBSCRIPT),
            Action::Misaligned => {
                return Err(Finding::illegal(format!(
                    "used a vector at {mark} whose address, {:#x}, is no multiple of 16. \
                     Align the data, or load it one element at a time",
                    event.address
                )));
            }
            _ if self.areas.free(event.address) => {}
            _ => {
                return Err(Finding::illegal(format!(
                    "freed at {mark} what it has not got from malloc"
                )));
            }
        }
        Ok(())
    }

    #[inline]
    fn check_access(
        &mut self,
        pending: &PendingAccess,
        reads: bool,
        call: &impl Fn() -> Option<Mark>,
    ) -> Result<(), Finding> {
        let PendingAccess {
            thread,
            kind,
            ref addresses,
            mark,
        } = *pending;
        let Some(area) = self.areas.holding(addresses.start, mark.address()) else {
            return Err(self.stray(pending));
        };
        check_bounds(area, pending)?;
        let reach = match area.space {
            Space::Private | Space::Constant => return Ok(()),
            Space::Shared => Scope::Block,
            Space::Global => Scope::Device,
        };
        let offsets = addresses.start - area.addresses.start..addresses.end - area.addresses.start;
        // SAFETY: the bytes lie in an area, and the kernel is about to access them itself.
        let contents = || unsafe { contents(addresses) };
        if let Some(written) = &area.written {
            // Poison too, as the compiler leaves a few writes unannounced.
            if reads
                && !written.has_any(offsets.clone())
                && contents().iter().all(|&byte| byte == POISON)
            {
                let place = place_in(area, addresses.start);
                let read = PendingAccess {
                    kind: Kind::Read,
                    ..pending.clone()
                };
                return Err(Finding::failure(format!(
                    "{read} that nothing has written, at {place}"
                )));
            }
            if kind.writes() {
                written.add(offsets.clone());
            }
        }

        let order = &mut self.order;
        if order.now == u32::MAX {
            return Err(Finding::failure(
                "passed more barriers than the checks can count".into(),
            ));
        }
        let access = Access {
            time: order.now,
            site: mark.address() as u32,
            thread: thread as u16,
            kind,
        };
        let oldest = if area.space == Space::Shared {
            order.block_start
        } else {
            1
        };
        let mut conflict = None;
        (area.shadow).visit(offsets, |cell| {
            conflict = conflict.or(race::record(
                cell,
                access,
                addresses.start,
                oldest,
                order,
                &mut self.guesses,
            ))
        });
        match conflict {
            None => {}
            Some(other) if let Some(site) = race::possible_guess(other, access) => {
                let race = (pending.clone(), other);
                self.tentative_races.entry(site).or_insert(race);
            }
            Some(other) if kind == Kind::Write || kind == Kind::AtomicWrite => {
                let (pending, before) = (pending.clone(), contents().to_vec());
                self.racy_write = Some(RacyWrite {
                    pending,
                    call: call(),
                    other,
                    before,
                });
            }
            Some(other) => return Err(self.race(pending, other)),
        }
        if kind.writes() && kind != Kind::Write {
            self.order.release(thread, addresses.start, reach);
        } else if reads && addresses.len() % 8 == 0 {
            let words = contents().as_chunks().0.iter();
            words.for_each(|&word| self.areas.note_pointer(usize::from_ne_bytes(word)));
        }
        Ok(())
    }

    /// Judges the racy write, which has been made by now.
    fn settle(&mut self) -> Result<(), (usize, Finding)> {
        match self.racy_write.take() {
            // SAFETY: the kernel has just written there, and has freed nothing since.
            Some(write) if unsafe { contents(&write.pending.addresses) } != write.before => Err((
                write.pending.thread,
                self.race(&write.pending, write.other).under(write.call),
            )),
            _ => Ok(()),
        }
    }

    #[cold]
    fn race(&mut self, pending: &PendingAccess, other: Access) -> Finding {
        let near = pending.mark.address();
        let distance = other.site.wrapping_sub(near as u32).cast_signed();
        // SAFETY: the site is that of a mark in the same library, which is smaller than 2 GiB.
        let mark = unsafe { Mark::at(near.wrapping_add_signed(distance as isize)) };
        let area = self.areas.holding(pending.addresses.start, near);
        let place = area
            .map(|area| place_in(area, pending.addresses.start))
            .unwrap_or_default();
        let thread = self.thread_at(other.time, other.thread.into());
        Finding::failure(format!(
            "{pending} in a data race with the {} at {mark} in {thread}, at {place}",
            finding::noun(other.kind)
        ))
    }

    #[cold]
    fn stray(&self, pending: &PendingAccess) -> Finding {
        let address = pending.addresses.start;
        if self.areas.was_freed(address) {
            return Finding::illegal(format!("{pending} of a block that has been freed"));
        }
        match self.areas.shared_near(address) {
            Some(array) => out_of_bounds(array, pending),
            None => Finding {
                stray_address: Some(address),
                ..Finding::illegal(format!("{pending} out of bounds, at {address:#x}"))
            },
        }
    }

    fn thread_at(&self, time: u32, number: usize) -> Thread {
        let block = finding::index_of(self.order.block_at(time), self.grid);
        Thread::new(block, number, self.block)
    }
}

/// # Safety
/// The addresses are readable, and nothing writes them while the result is in use.
unsafe fn contents<'a>(addresses: &Range<usize>) -> &'a [u8] {
    // SAFETY: as the caller promises.
    unsafe {
        slice::from_raw_parts(
            ptr::with_exposed_provenance(addresses.start),
            addresses.len(),
        )
    }
}

/// From a stray address to the nearer end of a range.
pub(crate) fn distance(range: &std::ops::Range<usize>, address: usize) -> usize {
    (range.start.abs_diff(address)).min(range.end.abs_diff(address))
}
