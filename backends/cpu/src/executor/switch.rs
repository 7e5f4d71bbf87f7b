//! Moves the processor from one stack to another.
//!
//! It only jumps. Coroutine libraries enter with a call and leave with a return, which upsets the
//! processor's prediction of returns twice at each switch, and so doubles the time of a shuffle.

use std::arch::asm;

/// The stack pointer of code that has been left. The address at which it goes on lies there.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Context(usize);

/// The bytes that the address takes on the stack.
const SLOT_BYTES: usize = if cfg!(target_arch = "x86_64") { 8 } else { 16 };

impl Context {
    pub const NONE: Self = Self(0);

    /// One that calls `start` with the word of the switch to it.
    ///
    /// # Safety
    /// `top` is a multiple of 16, with a stack below it that nothing else uses.
    #[inline]
    pub unsafe fn new(top: usize, start: unsafe extern "C" fn(u64) -> !) -> Self {
        let slot = std::ptr::with_exposed_provenance_mut::<[usize; 2]>(top - 16);
        // SAFETY: as the caller promises. The zero stays until an overrun reaches it.
        unsafe { slot.write([start as usize, 0]) };
        Self(top - 16)
    }

    /// Leaves the running code in `from`, and goes on with this context, which gets `word`. Returns
    /// the word of the switch back.
    ///
    /// # Safety
    /// Nothing has gone on with this context yet, and its stack is as it was left.
    #[inline(always)]
    pub unsafe fn switch(self, from: *mut Self, mut word: u64) -> u64 {
        // SAFETY: each side saves the registers that cannot be named as clobbered, and takes them back.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "push rbp",
                "push rbx",
                "lea rax, [rip + 2f]",
                "push rax",
                "mov [rsi], rsp",
                "lea rsp, [rdx + 8]",
                "jmp [rdx]",
                "2:",
                "pop rbx",
                "pop rbp",
                inout("rdi") word, in("rsi") from, in("rdx") self.0,
                lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _,
                clobber_abi("C"),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "stp x19, x29, [sp, #-16]!",
                "adr x3, 2f",
                "str x3, [sp, #-16]!",
                "mov x3, sp",
                "str x3, [x1]",
                "ldr x16, [x2]",
                "add sp, x2, #16",
                "br x16",
                "2:",
                "ldp x19, x29, [sp], #16",
                inout("x0") word, in("x1") from, in("x2") self.0,
                lateout("x20") _, lateout("x21") _, lateout("x22") _, lateout("x23") _, lateout("x24") _,
                lateout("x25") _, lateout("x26") _, lateout("x27") _, lateout("x28") _,
                clobber_abi("C"),
            );
        }
        word
    }

    /// Makes a signal's handler return to this context, which gets `word`.
    ///
    /// # Safety
    /// As for [`switch`](Self::switch).
    pub unsafe fn switch_after_signal(self, registers: &mut libc::mcontext_t, word: u64) {
        // SAFETY: as the caller promises.
        let instruction = unsafe { *std::ptr::with_exposed_provenance::<u64>(self.0) };
        let stack_pointer = (self.0 + SLOT_BYTES) as u64;
        #[cfg(target_arch = "x86_64")]
        for (register, value) in [
            (libc::REG_RIP, instruction),
            (libc::REG_RSP, stack_pointer),
            (libc::REG_RDI, word),
        ] {
            registers.gregs[register as usize] = value as i64;
        }
        #[cfg(target_arch = "aarch64")]
        {
            (registers.pc, registers.sp, registers.regs[0]) = (instruction, stack_pointer, word);
        }
    }
}

/// The stack pointer, the frame pointer and the instruction's address of interrupted code.
pub(super) fn place_in(registers: &libc::mcontext_t) -> [usize; 3] {
    #[cfg(target_arch = "x86_64")]
    let place =
        [libc::REG_RSP, libc::REG_RBP, libc::REG_RIP].map(|name| registers.gregs[name as usize]);
    #[cfg(target_arch = "aarch64")]
    let place = [registers.sp, registers.regs[29], registers.pc];
    place.map(|register| register as usize)
}
