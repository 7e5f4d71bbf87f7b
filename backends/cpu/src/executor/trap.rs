//! Turns a signal in a kernel into the end of its fiber. Any other goes to the earlier handler.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use super::fiber::Link;
use super::switch::place_in;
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
    pub instruction: usize,
    pub is_stack_overflow: bool,
    pub is_local_overrun: bool,
    /// The user's line, which only checked code tells.
    pub mark: Option<Mark>,
}

static EARLIER: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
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
        let link = Link::current();
        if ends_kernel && link.is_in_fiber() {
            let trap = Trap::new(
                signal,
                (*info).si_addr().addr(),
                registers,
                link.stack.get(),
            );
            link.abandon(registers, trap);
        } else if !is_tick {
            pass_on(signal, info, context);
        }
    }
}

impl Trap {
    /// The stack pointer may be anywhere, if the kernel has overrun a local array.
    ///
    /// # Safety
    /// `registers` are those of a kernel that was interrupted, and had this stack.
    unsafe fn new(
        signal: c_int,
        address: usize,
        registers: &libc::mcontext_t,
        [limit, top]: [usize; 2],
    ) -> Self {
        let [stack_pointer, frame, instruction] = place_in(registers);
        let is_on_stack = (limit..top).contains(&stack_pointer);
        // Frames are probed a page at a time, so the guard page is met near the stack pointer.
        let is_near = address < top && address.abs_diff(stack_pointer) <= 4096;
        // SAFETY: the stack's last word is mapped.
        let is_local_overrun = unsafe { *ptr::with_exposed_provenance::<usize>(top - 8) } != 0;
        let is_at_instruction = matches!(signal, libc::SIGFPE | libc::SIGILL | libc::SIGTRAP);
        // SAFETY: these are the registers of a kernel at an instruction that it could fetch.
        let marks = (is_on_stack && is_at_instruction && !is_local_overrun)
            .then(|| unsafe { Mark::around_trap(instruction, frame) });
        Self {
            signal,
            address,
            instruction,
            is_stack_overflow: signal == libc::SIGSEGV && is_on_stack && is_near,
            is_local_overrun,
            mark: marks.and_then(|mut marks| marks.find(|mark| !mark.is_in_prelude())),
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
