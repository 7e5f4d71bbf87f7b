//! The stacks on which kernel threads run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, ptr};

use parking_lot::Mutex;

use crate::map_limit::Permit;
use crate::settings::page_size;
use crate::{STACK_BYTES, TRACED_STACK_BYTES};

/// Stacks are kept for the next launch, as mapping a thousand takes longer than most kernels.
/// Those for traced code are the second.
static SPARE: [Mutex<Vec<FiberStack>>; 2] = [const { Mutex::new(Vec::new()) }; 2];

/// It has a guard page at each end: a deep call overflows at one, and an array overruns at the other.
/// The guards of neighbours make one mapping.
pub(super) struct FiberStack {
    limit: usize,
    top: usize,
    valgrind_id: usize,
    mapped_bytes: usize,
    _permit: Permit,
}

impl FiberStack {
    fn new(bytes: usize, permit: Permit) -> io::Result<Self> {
        let (page, flags) = (page_size(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let mapped_bytes = bytes + 2 * page;
        // SAFETY: this asks for new pages, anywhere.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), mapped_bytes, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let limit = start.expose_provenance();
        // If all stacks began on a page boundary, they would fight over the same few cache sets.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let top = limit + page + bytes - COUNT.fetch_add(1, Ordering::Relaxed) % 64 * 448 % 4096;
        let stack = Self {
            limit,
            top,
            valgrind_id: tell_valgrind([STACK_REGISTER, limit, top]),
            mapped_bytes,
            _permit: permit,
        };
        // SAFETY: these pages lie inside the new mapping.
        match unsafe { libc::mprotect(start.add(page), bytes, libc::PROT_READ | libc::PROT_WRITE) }
        {
            0 => Ok(stack),
            _ => Err(io::Error::last_os_error()),
        }
    }

    #[inline]
    pub fn limit(&self) -> usize {
        self.limit
    }

    #[inline]
    pub fn top(&self) -> usize {
        self.top
    }
}

const STACK_REGISTER: usize = 0x1501;
const STACK_DEREGISTER: usize = 0x1502;

/// Makes a client request. valgrind would take a switch to a stack nearby for a huge frame.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused))]
fn tell_valgrind([request, first, second]: [usize; 3]) -> usize {
    let (arguments, mut answer) = ([request, first, second, 0, 0, 0], 0);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: without valgrind, these rotate a register by 128 bits and change nothing.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &arguments, inout("rdx") answer, options(nostack),
        );
    }
    answer
}

impl Drop for FiberStack {
    fn drop(&mut self) {
        tell_valgrind([STACK_DEREGISTER, self.valgrind_id, 0]);
        let start = ptr::with_exposed_provenance_mut(self.limit);
        // SAFETY: the mapping is this stack's own, and no fiber has it.
        unsafe { libc::munmap(start, self.mapped_bytes) };
    }
}

/// Stacks on loan to one host thread.
pub(super) struct Stacks {
    idle: Vec<FiberStack>,
    is_traced: bool,
    /// Once mappings have run out, allocations need them more than the next launch does.
    keeps_them: bool,
}

impl Stacks {
    pub fn borrow(at_most: usize, is_traced: bool) -> Self {
        let mut spare = SPARE[usize::from(is_traced)].lock();
        let kept = spare.len().saturating_sub(at_most);
        Self {
            idle: spare.split_off(kept),
            is_traced,
            keeps_them: true,
        }
    }

    pub fn take(&mut self) -> io::Result<FiberStack> {
        if let Some(stack) = self.idle.pop() {
            return Ok(stack);
        }
        let permit = Permit::take().inspect_err(|_| self.keeps_them = false)?;
        let bytes = match self.is_traced {
            true => TRACED_STACK_BYTES,
            false => STACK_BYTES,
        };
        FiberStack::new(bytes, permit)
    }

    pub fn put_back(&mut self, stack: FiberStack) {
        self.idle.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        if self.keeps_them {
            let mut spare = SPARE[usize::from(self.is_traced)].lock();
            spare.append(&mut self.idle);
        }
    }
}
