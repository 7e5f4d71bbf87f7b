//! Turns a signal in a kernel into the end of its coroutine. Any other goes to the earlier handler.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use corosensei::trap::CoroutineTrapHandler;

use super::watchdog;
use crate::compiler::mark::Mark;

const SIGNALS: [c_int; 6] = [
    watchdog::SIGNAL,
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
    pub is_stack_overflow: bool,
    pub is_local_overrun: bool,
    /// The user's line, which only checked code tells.
    pub mark: Option<Mark>,
}

type Handler = CoroutineTrapHandler<Trap>;

static EARLIER: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    /// The fiber that runs, and the base of its stack.
    static RUNNING: Cell<Option<(Handler, usize)>> = const { Cell::new(None) };
    static WAY_BACK: Cell<[usize; 2]> = const { Cell::new([0; 2]) };
    static SIGNAL_STACK: Option<SignalStack> = SignalStack::unless_present();
}

/// Where the handler runs after a kernel's stack has overflowed. Rust gives its threads one only under
/// a Rust `main`, and so not in a shared library.
struct SignalStack {
    _memory: Vec<u8>,
}

impl SignalStack {
    const BYTES: usize = 64 << 10;
    const NONE: libc::stack_t = libc::stack_t {
        ss_sp: ptr::null_mut(),
        ss_flags: libc::SS_DISABLE,
        ss_size: 0,
    };

    fn is_present() -> bool {
        let mut current = Self::NONE;
        // SAFETY: this only asks, into a local.
        unsafe { libc::sigaltstack(ptr::null(), &mut current) };
        current.ss_flags & libc::SS_DISABLE == 0
    }

    fn unless_present() -> Option<Self> {
        (!Self::is_present()).then(|| {
            let mut memory = Vec::<u8>::with_capacity(Self::BYTES);
            let stack = libc::stack_t {
                ss_sp: memory.as_mut_ptr().cast(),
                ss_flags: 0,
                ss_size: Self::BYTES,
            };
            // SAFETY: the memory stays until `drop` has taken it back from this thread.
            unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
            Self { _memory: memory }
        })
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        // SAFETY: the thread is ending, and is in no handler.
        unsafe { libc::sigaltstack(&Self::NONE, ptr::null_mut()) };
    }
}

/// Runs `resume`, during which a signal ends the coroutine of `handler`.
#[inline(always)]
pub(super) fn catching<R>(handler: Handler, base: usize, resume: impl FnOnce() -> R) -> R {
    RUNNING.set(Some((handler, base)));
    let result = resume();
    RUNNING.set(None);
    result
}

/// Copies the words at the base of the running fiber's stack. They lead back to the scheduler, are
/// the same for all of its fibers, and lie where a local array overruns.
///
/// # Safety
/// `base` is that of the running fiber.
#[inline(always)]
pub(super) unsafe fn save_way_back(base: usize) {
    // SAFETY: as the caller promises.
    WAY_BACK.set(unsafe {
        ptr::with_exposed_provenance::<[usize; 2]>(base)
            .sub(1)
            .read()
    });
}

/// Prepares the process and this thread.
pub(super) fn install() {
    SIGNAL_STACK.with(|_| ());
    EARLIER.get_or_init(|| {
        // SAFETY: all zeros is a valid sigaction, and `on_signal` has the form for SA_SIGINFO.
        SIGNALS.map(|signal| unsafe {
            let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        })
    });
    watchdog::install();
}

unsafe extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the operating system passes both. A code above zero means an instruction raised it.
    unsafe {
        let registers = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext;
        let is_tick = watchdog::is_tick(&*info);
        let ends_kernel = match is_tick {
            true => watchdog::tick(place_in(registers)[2]),
            false => (*info).si_code > 0 && signal != watchdog::SIGNAL,
        };
        // Taken, so that a second signal on the way out is not met for ever.
        if ends_kernel && let Some((handler, base)) = RUNNING.take() {
            let trap = Trap {
                signal,
                address: (*info).si_addr() as usize,
                is_stack_overflow: false,
                is_local_overrun: false,
                mark: None,
            };
            redirect(registers, handler, base, trap);
        } else if !is_tick {
            pass_on(signal, info, context);
        }
    }
}

/// The stack pointer, the frame pointer and the instruction's address.
fn place_in(context: &libc::mcontext_t) -> [usize; 3] {
    #[cfg(target_arch = "x86_64")]
    let place =
        [libc::REG_RSP, libc::REG_RBP, libc::REG_RIP].map(|name| context.gregs[name as usize]);
    #[cfg(target_arch = "aarch64")]
    let place = [context.sp, context.regs[29], context.pc];
    place.map(|register| register as usize)
}

/// Makes the interrupted coroutine return `trap`. Its stack pointer may be anywhere, if the kernel
/// has overrun a local array.
///
/// # Safety
/// `handler`'s coroutine is alive on a stack with this `base`, and `context` is where this thread
/// was interrupted.
unsafe fn redirect(context: &mut libc::mcontext_t, handler: Handler, base: usize, mut trap: Trap) {
    let [stack_pointer, frame, instruction] = place_in(context);
    // Frames are probed a page at a time, so the guard page is met near the stack pointer.
    let is_on_stack = handler.stack_ptr_in_bounds(stack_pointer);
    let is_near = trap.address < base && trap.address.abs_diff(stack_pointer) <= 4096;
    trap.is_stack_overflow = trap.signal == libc::SIGSEGV && is_on_stack && is_near;
    let way_back = ptr::with_exposed_provenance_mut::<[usize; 2]>(base).wrapping_sub(1);
    // SAFETY: these words are on the coroutine's stack.
    trap.is_local_overrun = unsafe { way_back.replace(WAY_BACK.get()) } != WAY_BACK.get();
    let is_at_instruction = matches!(trap.signal, libc::SIGFPE | libc::SIGILL | libc::SIGTRAP);
    if is_on_stack && is_at_instruction && !trap.is_local_overrun {
        // SAFETY: these are the registers of a kernel at an instruction that it could fetch.
        let mut marks = unsafe { Mark::around_trap(instruction, frame) };
        trap.mark = marks.find(|mark| !mark.is_in_prelude());
    }
    // SAFETY: the stack is that coroutine's, it holds nothing to drop, and the registers are set below.
    let new = unsafe { handler.setup_trap_handler(move || trap) };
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
            // The watchdog's signal is ignored by default.
            if signal != watchdog::SIGNAL {
                libc::signal(signal, handler);
                libc::raise(signal);
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_with_no_signal_stack_gets_one() {
        let thread = std::thread::spawn(|| {
            // SAFETY: the thread is in no handler.
            unsafe { libc::sigaltstack(&SignalStack::NONE, ptr::null_mut()) };
            let before = SignalStack::is_present();
            install();
            (before, SignalStack::is_present())
        });
        assert_eq!(thread.join().unwrap(), (false, true));
    }
}
