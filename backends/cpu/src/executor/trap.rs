//! Turns a signal in a kernel into the end of its coroutine. Any other goes to the earlier handler.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use corosensei::trap::CoroutineTrapHandler;

const SIGNALS: [c_int; 5] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
];

#[derive(Clone, Copy)]
pub(super) struct Trap {
    pub signal: c_int,
    pub address: usize,
}

type Handler = CoroutineTrapHandler<Option<Trap>>;

static EARLIER: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    static RUNNING: Cell<Option<Handler>> = const { Cell::new(None) };
}

/// Runs `resume`, during which a signal ends the coroutine of `handler`.
#[inline(always)]
pub(super) fn catching<R>(handler: Handler, resume: impl FnOnce() -> R) -> R {
    RUNNING.set(Some(handler));
    let result = resume();
    RUNNING.set(None);
    result
}

pub(super) fn install() {
    EARLIER.get_or_init(|| {
        // SAFETY: all zeros is a valid sigaction, and `on_signal` has the form for SA_SIGINFO.
        SIGNALS.map(|signal| unsafe {
            let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            // Rust gives its threads an alternate stack, which a kernel's stack overflow needs.
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        })
    });
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the operating system passes both. A code above zero means an instruction raised it.
    unsafe {
        if (*info).si_code > 0
            && let Some(handler) = RUNNING.get()
        {
            let trap = Trap {
                signal,
                address: (*info).si_addr() as usize,
            };
            if redirect(
                &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext,
                handler,
                trap,
            ) {
                return;
            }
        }
        pass_on(signal, info, context);
    }
}

/// Makes the interrupted coroutine return `trap`, if it is the one that was running.
///
/// # Safety
/// `handler`'s coroutine is alive, and `context` is where this thread was interrupted.
unsafe fn redirect(context: &mut libc::mcontext_t, handler: Handler, trap: Trap) -> bool {
    #[cfg(target_arch = "x86_64")]
    let stack_pointer = context.gregs[libc::REG_RSP as usize];
    #[cfg(target_arch = "aarch64")]
    let stack_pointer = context.sp;
    if !handler.stack_ptr_in_bounds(stack_pointer as usize) {
        return false;
    }
    // SAFETY: the stack is that coroutine's, it holds nothing to drop, and the registers are set below.
    let new = unsafe { handler.setup_trap_handler(move || Some(trap)) };
    #[cfg(target_arch = "x86_64")]
    for (register, value) in [
        (libc::REG_RIP, new.rip),
        (libc::REG_RSP, new.rsp),
        (libc::REG_RBP, new.rbp),
        (libc::REG_RDI, new.rdi),
        (libc::REG_RSI, new.rsi),
    ] {
        context.gregs[register as usize] = value as i64;
    }
    #[cfg(target_arch = "aarch64")]
    {
        (context.pc, context.sp) = (new.pc, new.sp);
        for (register, value) in [(0, new.x0), (1, new.x1), (29, new.x29), (30, new.lr)] {
            context.regs[register] = value;
        }
    }
    true
}

/// # Safety
/// The arguments are those of a signal handler.
unsafe fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let position = SIGNALS.iter().position(|&handled| handled == signal);
    let earlier = EARLIER
        .get()
        .zip(position)
        .map(|(earlier, position)| &earlier[position]);
    let (handler, flags) = earlier.map_or((libc::SIG_DFL, 0), |action| {
        (action.sa_sigaction, action.sa_flags)
    });
    // SAFETY: the flags say which form the earlier handler has; `signal` and `raise` are safe in a handler.
    unsafe {
        if handler == libc::SIG_DFL || handler == libc::SIG_IGN {
            libc::signal(signal, handler);
            libc::raise(signal);
        } else if flags & libc::SA_SIGINFO == 0 {
            mem::transmute::<*const (), unsafe extern "C" fn(c_int)>(ptr::with_exposed_provenance(
                handler,
            ))(signal);
        } else {
            type WithInfo = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
            mem::transmute::<*const (), WithInfo>(ptr::with_exposed_provenance(handler))(
                signal, info, context,
            );
        }
    }
}
