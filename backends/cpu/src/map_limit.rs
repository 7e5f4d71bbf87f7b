//! Keeps the process clear of Linux's limit on its number of mappings.
//!
//! At that limit the allocator and the start of a thread abort, so the device must fail earlier.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

const USUAL_LIMIT: usize = 65_530;
/// What is left for the rest of the process.
const RESERVE: usize = 4096;

static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// The right to map some memory with a guard beside it.
pub(crate) struct Permit(());

impl Permit {
    pub fn take() -> io::Result<Self> {
        static COUNT: LazyLock<usize> = LazyLock::new(|| {
            let text = fs::read_to_string("/proc/sys/vm/max_map_count").unwrap_or_default();
            text.trim()
                .parse()
                .unwrap_or(USUAL_LIMIT)
                .saturating_sub(RESERVE)
                / 2
        });
        let one_more = |taken| (taken < *COUNT).then_some(taken + 1);
        let taken = TAKEN.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more);
        taken.map(|_| Self(())).map_err(|_| {
            io::Error::other("the process has as many mappings as vm.max_map_count allows")
        })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        TAKEN.fetch_sub(1, Ordering::Relaxed);
    }
}
