//! Kernel code on a stack of its own.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use super::interface::{Request, Runner, Span};
use super::stack::FiberStack;
use super::switch::Context;
use super::trap::Trap;
use crate::compiler::mark::Mark;

/// A fiber leaves with one of these, or with the address of its request.
const ENDED: u64 = 0;
const TRAPPED: u64 = 1;

/// What a host thread's scheduler, its running fiber and its signal handler share. It is on no
/// fiber's stack, where an overrun could damage it.
pub(super) struct Link {
    /// There is one only while a fiber runs.
    scheduler: Cell<Context>,
    fiber: Cell<Context>,
    /// The lowest address and the top of the running fiber's stack.
    pub stack: Cell<[usize; 2]>,
    /// In traced code, a hash of the calls that led to the last request.
    pub path: Cell<u64>,
    trap: Cell<Option<Trap>>,
}

thread_local! {
    static LINK: Link = const {
        Link {
            scheduler: Cell::new(Context::NONE),
            fiber: Cell::new(Context::NONE),
            stack: Cell::new([0; 2]),
            path: Cell::new(0),
            trap: Cell::new(None),
        }
    };
}

impl Link {
    /// The calling thread's. It cannot be shared, and so stays with that thread.
    pub fn current() -> &'static Self {
        // SAFETY: it has no destructor, and lasts as long as its thread.
        LINK.with(|link| unsafe { &*ptr::from_ref(link) })
    }

    /// `span` with the means to run on this thread's fibers.
    pub fn complete(&self, span: Span, runner: Runner, is_traced: bool) -> Span {
        Span {
            wait: Some(if is_traced { wait_on_path } else { wait }),
            link: ptr::from_ref(self).cast(),
            runner: Some(runner),
            ..span
        }
    }

    /// Whether the thread is on a fiber's stack, or about to switch.
    pub fn is_in_fiber(&self) -> bool {
        self.scheduler.get() != Context::NONE
    }

    /// Abandons the running fiber once the signal's handler returns.
    ///
    /// # Safety
    /// `registers` are those of this thread, which was interrupted on a fiber.
    pub unsafe fn abandon(&self, registers: &mut libc::mcontext_t, trap: Trap) {
        self.trap.set(Some(trap));
        // SAFETY: the scheduler waits for this fiber. It is taken, so that it goes on only once.
        unsafe { (self.scheduler.replace(Context::NONE)).switch_after_signal(registers, TRAPPED) };
    }

    /// # Safety
    /// A fiber of this link's thread calls it.
    #[inline(always)]
    unsafe fn leave(&self, word: u64) -> u64 {
        // SAFETY: the scheduler waits for this fiber.
        unsafe { self.scheduler.get().switch(self.fiber.as_ptr(), word) }
    }
}

/// Only kernel frames are on its stack, so it may be restarted or dropped at any point.
pub(super) struct Fiber {
    context: Context,
    pub stack: FiberStack,
}

impl Fiber {
    pub fn new(stack: FiberStack) -> Self {
        let context = Context::NONE;
        Self { context, stack }
    }

    #[inline]
    pub fn restart(&mut self) {
        // SAFETY: the stack is this fiber's own, and its top is aligned.
        self.context = unsafe { Context::new(self.stack.top(), start) };
    }

    /// Runs until the kernel waits with a request on its stack, returns (`None`) or traps.
    ///
    /// # Safety
    /// The fiber waits, or it has been restarted and `reply` is the address of a span that `link` has
    /// completed. That span stays until the kernel returns, and belongs to its runner.
    #[inline(always)]
    pub unsafe fn resume(
        &mut self,
        link: &Link,
        reply: u64,
    ) -> Result<Option<NonNull<Request>>, Trap> {
        link.stack.set([self.stack.limit(), self.stack.top()]);
        // SAFETY: as the caller promises.
        let word = unsafe { self.context.switch(link.scheduler.as_ptr(), reply) };
        link.scheduler.set(Context::NONE);
        self.context = link.fiber.get();
        if word == TRAPPED
            && let Some(trap) = link.trap.take()
        {
            return Err(trap);
        }
        Ok(NonNull::new(ptr::with_exposed_provenance_mut(
            word as usize,
        )))
    }
}

unsafe extern "C" fn start(span: u64) -> ! {
    // SAFETY: `resume` passes a complete span.
    unsafe {
        let span = ptr::with_exposed_provenance::<Span>(span as usize);
        if let Some(runner) = (*span).runner {
            // Traced code takes r15 for itself; see compiler/thread_local.rs.
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!("call {}", in(reg) runner, in("rdi") span, out("r15") _, clobber_abi("C"));
            #[cfg(not(target_arch = "x86_64"))]
            runner(span);
        }
        loop {
            Link::current().leave(ENDED);
        }
    }
}

unsafe extern "C" fn wait(link: *const c_void, request: *const Request) -> u64 {
    // SAFETY: the prelude passes back its span's link, on its fiber.
    unsafe { (*link.cast::<Link>()).leave(request.expose_provenance() as u64) }
}

unsafe extern "C" fn wait_on_path(link: *const c_void, request: *const Request) -> u64 {
    let add = |path: u64, mark: Mark| {
        (path.rotate_left(29) ^ mark.address() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    // SAFETY: as for `wait`, and traced code passes its frame.
    unsafe {
        let link = &*link.cast::<Link>();
        link.path
            .set(Mark::callers_of((*request).frame).fold(0, add));
        link.leave(request.expose_provenance() as u64)
    }
}
