//! Kernel code on a coroutine of its own, and the stacks for it.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::{hint, io, ptr};

use corosensei::stack::{DefaultStack, Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::interface::{Request, Runner, Span};
use super::trap::{self, Trap};
use crate::compiler::mark::Mark;
use crate::map_limit::Permit;
use crate::{STACK_BYTES, TRACED_STACK_BYTES};

const PAGE_BYTES: usize = 4096;

/// Stacks are kept for the next launch, as mapping a thousand takes longer than most kernels.
/// Those for traced code are the second.
static SPARE: [Mutex<Vec<FiberStack>>; 2] = [const { Mutex::new(Vec::new()) }; 2];

struct FiberStack {
    memory: DefaultStack,
    /// If all stacks began on a page boundary, they would fight over the same few cache sets.
    stagger: usize,
    _permit: Permit,
}

// SAFETY: it is the default stack, with its guard page, less under a page at the top.
unsafe impl Stack for FiberStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.memory.base().get() - self.stagger).unwrap_or(self.memory.base())
    }

    fn limit(&self) -> StackPointer {
        self.memory.limit()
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

    /// Makes a fiber that runs `span` when resumed.
    ///
    /// # Safety
    /// `runner` and what `span` points to belong together and outlive the fiber.
    pub unsafe fn start(&mut self, runner: Runner, mut span: Span) -> io::Result<Fiber> {
        let is_traced = self.is_traced;
        let stack = match self.idle.pop() {
            Some(stack) => stack,
            None => {
                let permit = Permit::take().ok_or_else(|| {
                    self.keeps_them = false;
                    io::Error::other("the process has as many mappings as vm.max_map_count allows")
                })?;
                let memory = DefaultStack::new(if is_traced {
                    TRACED_STACK_BYTES
                } else {
                    STACK_BYTES
                })?;
                FiberStack {
                    stagger: memory.base().get() / PAGE_BYTES * 320 % PAGE_BYTES,
                    memory,
                    _permit: permit,
                }
            }
        };
        Ok(Fiber(Coroutine::with_stack(
            stack,
            move |yielder: &Yielder<u64, Suspension>, _| {
                span.wait = Some(if is_traced { wait_in_order } else { wait });
                span.coroutine = ptr::from_ref(yielder).cast();
                // SAFETY: the caller vouches for both.
                unsafe { runner(&span) };
                None
            },
        )))
    }

    /// Takes back the stack of a fiber, whether or not it has ended.
    pub fn reclaim(&mut self, mut fiber: Fiber) {
        // SAFETY: only kernel frames are on the stack, and nothing else points into it.
        unsafe { fiber.0.force_reset() };
        self.idle.push(fiber.0.into_stack());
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

/// It must be given to [`Stacks::reclaim`], as kernel frames cannot be unwound.
pub(super) struct Fiber(Coroutine<u64, Suspension, Option<Trap>, FiberStack>);

impl Fiber {
    /// Runs until the kernel waits (`Some`), ends (`None`) or traps.
    #[inline(always)]
    pub fn resume(&mut self, reply: u64) -> Result<Option<Suspension>, Trap> {
        match trap::catching(self.0.trap_handler(), || self.0.resume(reply)) {
            CoroutineResult::Yield(suspension) => Ok(Some(suspension)),
            CoroutineResult::Return(trap) => trap.map_or(Ok(None), Err),
        }
    }
}

/// A thread that waits.
#[derive(Clone, Copy)]
pub(super) struct Suspension {
    pub request: Request,
    /// In traced code, each call that led here, from the innermost out, as its rank above its
    /// address. It lies on the fiber's stack.
    calls: *const [u64],
}

impl Suspension {
    /// # Safety
    /// Its fiber has not been resumed or reclaimed since.
    pub unsafe fn calls(&self) -> &[u64] {
        // SAFETY: until then the frame that holds them stays as it is.
        unsafe { &*self.calls }
    }
}

unsafe extern "C" fn wait(yielder: *const c_void, request: *const Request) -> u64 {
    // SAFETY: the prelude passes back the span's `coroutine`, on that coroutine, with a request.
    unsafe { suspend(yielder, *request, &[]) }
}

unsafe extern "C" fn wait_in_order(yielder: *const c_void, request: *const Request) -> u64 {
    // SAFETY: as for `wait`, and traced code passes its frame.
    unsafe {
        let mut calls = SmallVec::<[u64; 32]>::new();
        for mark in Mark::callers_of((*request).frame) {
            if calls.len() == calls.capacity() {
                probe_stack();
            }
            // One call through a pointer can reach several functions, with the same ranks.
            calls.push(u64::from(mark.rank()) << 32 | u64::from(mark.address() as u32));
        }
        suspend(yielder, *request, &calls)
    }
}

/// Overflows a nearly full stack here. Inside the allocator, that would leave its lock held for ever.
#[inline(never)]
fn probe_stack() {
    // Rust touches each page of a frame as it enters.
    let mut room = MaybeUninit::<[u8; 32 << 10]>::uninit();
    hint::black_box(&mut room);
}

/// # Safety
/// `yielder` is that of the running coroutine.
#[inline(always)]
unsafe fn suspend(yielder: *const c_void, request: Request, calls: &[u64]) -> u64 {
    // SAFETY: as the caller promises.
    unsafe { (*yielder.cast::<Yielder<u64, Suspension>>()).suspend(Suspension { request, calls }) }
}
