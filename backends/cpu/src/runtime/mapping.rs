//! Memory with a guard on each side.
//!
//! ```text
//! | no access | ... canary | the bytes, 256-aligned | canary up to 255 bytes | no access |
//! ```

use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::map_limit::Permit;
use crate::settings::page_size;
use crate::{POISON, canary};

pub(super) const ALIGNMENT: usize = 256;
const GUARD_BYTES: usize = 64 * 1024;
/// This many freed mappings keep their addresses, without memory, so that a stale pointer faults.
const QUARANTINE_LENGTH: usize = 64;

static QUARANTINE: Mutex<VecDeque<(usize, usize)>> = Mutex::new(VecDeque::new());

pub(super) struct Mapping {
    base: usize,
    length: usize,
    pub start: usize,
    bytes: usize,
    is_prepared: AtomicBool,
    _permit: Permit,
}

impl Mapping {
    pub fn new(bytes: usize) -> Option<Self> {
        let padded = bytes.checked_next_multiple_of(ALIGNMENT)?;
        let open = padded
            .checked_add(canary::MAX_BYTES)?
            .checked_next_multiple_of(page_size())?;
        let length = open.checked_add(2 * GUARD_BYTES)?;
        let permit = Permit::take().ok()?;
        // SAFETY: with no fixed address it replaces nothing.
        let base = unsafe { reserve(0, length, 0) }?;
        let mapping = Self {
            base,
            length,
            start: base + GUARD_BYTES + open - padded,
            bytes,
            is_prepared: false.into(),
            _permit: permit,
        };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: all of it lies in the new mapping.
        let status = unsafe { libc::mprotect((base + GUARD_BYTES) as _, open, access) };
        (status == 0).then_some(mapping)
    }

    /// Poisons the bytes and places the canaries. Until then the mapping takes no memory.
    pub fn prepare(&self) {
        // SAFETY: the bytes lie in the open part of the mapping.
        unsafe { ptr::write_bytes(self.start as *mut u8, POISON, self.bytes) };
        self.place_canaries();
        self.is_prepared.store(true, Ordering::Release);
    }

    fn place_canaries(&self) {
        for (start, bytes) in self.canaries() {
            // SAFETY: the canaries lie in the open part of the mapping.
            unsafe { canary::place(start, bytes) };
        }
    }

    fn canaries(&self) -> [(*mut u8, usize); 2] {
        let after = self.bytes.next_multiple_of(ALIGNMENT) - self.bytes;
        [
            ((self.start - canary::MAX_BYTES) as _, canary::MAX_BYTES),
            ((self.start + self.bytes) as _, after),
        ]
    }

    /// Whether something has written just outside the bytes.
    pub fn has_overrun(&self) -> bool {
        // SAFETY: the canaries lie in the open part of the mapping.
        let is_intact = |(start, bytes): (*mut u8, _)| unsafe { canary::is_intact(start, bytes) };
        self.is_prepared.load(Ordering::Acquire) && !self.canaries().into_iter().all(is_intact)
    }

    /// Whether something wrote just outside the bytes since the last call.
    pub fn take_overrun(&self) -> bool {
        let has_overrun = self.has_overrun();
        if has_overrun {
            self.place_canaries();
        }
        has_overrun
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let mut expired = Some((self.base, self.length));
        // SAFETY: the range is this mapping, which is no longer used.
        if unsafe { reserve(self.base, self.length, libc::MAP_FIXED) }.is_some() {
            let mut quarantine = QUARANTINE.lock();
            quarantine.extend(expired);
            expired = if quarantine.len() > QUARANTINE_LENGTH {
                quarantine.pop_front()
            } else {
                None
            };
        }
        if let Some((base, length)) = expired {
            // SAFETY: the range is that of a dropped mapping, and is unmapped just once.
            unsafe { libc::munmap(base as _, length) };
        }
    }
}

/// Maps addresses that have no memory and allow no access.
///
/// # Safety
/// With `MAP_FIXED`, the range is the caller's and unused.
unsafe fn reserve(address: usize, length: usize, flags: c_int) -> Option<usize> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: as the caller promises.
    let base = unsafe { libc::mmap(address as _, length, libc::PROT_NONE, flags, -1, 0) };
    (base != libc::MAP_FAILED).then_some(base as usize)
}
