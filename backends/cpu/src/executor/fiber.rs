//! Kernel code on a coroutine of its own, and the stacks for it.

use std::ffi::c_void;
use std::sync::Mutex;
use std::{io, ptr};

use corosensei::stack::{DefaultStack, Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::interface::{Request, Runner, Span};
use super::trap::{self, Trap};
use crate::lock;

/// Twice the private memory that an AMD GPU gives a thread. Only touched pages cost memory.
const STACK_BYTES: usize = 256 * 1024;
const PAGE_BYTES: usize = 4096;

/// Stacks are kept for the next launch, as mapping a thousand takes longer than most kernels.
static SPARE: Mutex<Vec<FiberStack>> = Mutex::new(Vec::new());

struct FiberStack {
    memory: DefaultStack,
    /// If all stacks began on a page boundary, they would fight over the same few cache sets.
    stagger: usize,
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
pub(super) struct Stacks(Vec<FiberStack>);

impl Stacks {
    pub fn borrow(at_most: usize) -> Self {
        let mut spare = lock(&SPARE);
        let kept = spare.len().saturating_sub(at_most);
        Self(spare.split_off(kept))
    }

    /// Makes a fiber that runs `span` when resumed.
    ///
    /// # Safety
    /// `runner` and what `span` points to belong together and outlive the fiber.
    pub unsafe fn start(&mut self, runner: Runner, mut span: Span) -> io::Result<Fiber> {
        let stack = match self.0.pop() {
            Some(stack) => stack,
            None => {
                let memory = DefaultStack::new(STACK_BYTES)?;
                FiberStack {
                    stagger: memory.base().get() / PAGE_BYTES * 320 % PAGE_BYTES,
                    memory,
                }
            }
        };
        Ok(Fiber(Coroutine::with_stack(
            stack,
            move |yielder: &Yielder<u64, Request>, _| {
                span.wait = Some(wait);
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
        self.0.push(fiber.0.into_stack());
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        lock(&SPARE).append(&mut self.0);
    }
}

/// It must be given to [`Stacks::reclaim`], as kernel frames cannot be unwound.
pub(super) struct Fiber(Coroutine<u64, Request, Option<Trap>, FiberStack>);

impl Fiber {
    /// Runs until the kernel waits (`Some`), ends (`None`) or traps.
    #[inline(always)]
    pub fn resume(&mut self, reply: u64) -> Result<Option<Request>, Trap> {
        match trap::catching(self.0.trap_handler(), || self.0.resume(reply)) {
            CoroutineResult::Yield(request) => Ok(Some(request)),
            CoroutineResult::Return(trap) => trap.map_or(Ok(None), Err),
        }
    }
}

unsafe extern "C" fn wait(yielder: *const c_void, request: *const Request) -> u64 {
    // SAFETY: the prelude passes back the span's `coroutine`, on that coroutine, with a request.
    unsafe { (*yielder.cast::<Yielder<u64, Request>>()).suspend(*request) }
}
