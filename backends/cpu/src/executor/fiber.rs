//! Kernel code on a coroutine of its own.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use corosensei::stack::Stack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::interface::{Request, Runner, Span};
use super::stack::FiberStack;
use super::trap::{self, Trap};
use crate::compiler::mark::Mark;

/// Why a fiber stopped.
#[derive(Clone, Copy)]
pub(super) struct Suspension {
    /// It lies on the fiber's stack. There is none once the kernel has returned.
    pub request: Option<NonNull<Request>>,
    /// In traced code, a hash of the calls that led here.
    pub path: u64,
}

/// It runs one span after another, and must end in [`into_stack`](Self::into_stack), as kernel
/// frames cannot be unwound.
pub(super) struct Fiber {
    coroutine: Coroutine<u64, Suspension, Trap, FiberStack>,
    base: usize,
}

impl Fiber {
    /// # Safety
    /// `runner` outlives the fiber.
    pub unsafe fn new(stack: FiberStack, runner: Runner, is_traced: bool) -> Self {
        let base = stack.base().get();
        let body = move |yielder: &Yielder<u64, Suspension>, mut next: u64| loop {
            // SAFETY: `resume` passes an idle fiber a span for its runner, and this is its stack.
            unsafe {
                trap::save_way_back(base);
                let mut span = Span {
                    wait: Some(if is_traced { wait_on_path } else { wait }),
                    coroutine: ptr::from_ref(yielder).cast(),
                    ..*ptr::with_exposed_provenance(next as usize)
                };
                enter(runner, &mut span);
            }
            next = yielder.suspend(Suspension {
                request: None,
                path: 0,
            });
        };
        let coroutine = Coroutine::with_stack(stack, body);
        Self { coroutine, base }
    }

    /// Runs until the kernel waits, returns or traps.
    ///
    /// # Safety
    /// The fiber has not trapped. If it is idle, `reply` is the address of a span for its runner.
    /// All of a host thread's fibers are resumed from one place, at one depth of its stack.
    #[inline(always)]
    pub unsafe fn resume(&mut self, reply: u64) -> Result<Suspension, Trap> {
        let handler = self.coroutine.trap_handler();
        match trap::catching(handler, self.base, || self.coroutine.resume(reply)) {
            CoroutineResult::Yield(suspension) => Ok(suspension),
            CoroutineResult::Return(trap) => Err(trap),
        }
    }

    pub fn into_stack(mut self) -> FiberStack {
        // SAFETY: nothing on the stack needs a drop, and nothing else points into it.
        unsafe { self.coroutine.force_reset() };
        self.coroutine.into_stack()
    }
}

/// # Safety
/// `runner` and what `span` points to belong together.
#[inline(always)]
unsafe fn enter(runner: Runner, span: &mut Span) {
    // SAFETY: as the caller promises. Traced code takes r15 for itself; see compiler/thread_local.rs.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("call {}", in(reg) runner, in("rdi") span, out("r15") _, clobber_abi("C"));
        #[cfg(not(target_arch = "x86_64"))]
        runner(span);
    }
}

unsafe extern "C" fn wait(yielder: *const c_void, request: *const Request) -> u64 {
    // SAFETY: the prelude passes back the span's `coroutine`, on that coroutine.
    unsafe { suspend(yielder, request, 0) }
}

unsafe extern "C" fn wait_on_path(yielder: *const c_void, request: *const Request) -> u64 {
    let add = |path: u64, mark: Mark| {
        (path.rotate_left(29) ^ mark.address() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    // SAFETY: as for `wait`, and traced code passes its frame.
    unsafe {
        suspend(
            yielder,
            request,
            Mark::callers_of((*request).frame).fold(0, add),
        )
    }
}

/// # Safety
/// `yielder` is that of the running coroutine.
#[inline(always)]
unsafe fn suspend(yielder: *const c_void, request: *const Request, path: u64) -> u64 {
    let request = NonNull::new(request.cast_mut());
    // SAFETY: as the caller promises.
    unsafe { (*yielder.cast::<Yielder<u64, Suspension>>()).suspend(Suspension { request, path }) }
}
