//! The structs of prelude/launch.h.

use std::cell::RefCell;
use std::ffi::c_void;

use super::fiber::Link;
use crate::checks::{Checker, Event};

/// What a kernel thread waits for.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "kernels make these")]
pub(super) enum WaitKind {
    Barrier,
    /// The lanes of a wavefront only reconverge: before a loop's iteration, or at a volatile access.
    Join,
    Shuffle,
    Ballot,
    Match,
    WavefrontBarrier,
    /// It never goes on. The value is null or a C string with the reason.
    Abort,
    /// It has often looked at an atomic or a volatile, and can go on once the others have run.
    Spin,
    /// A matrix instruction. The value is the address of the lane's operands.
    Matrix,
    /// HIP's four shuffles. The line is their width, and the source their last operand but one.
    ShuffleIndex,
    ShuffleUp,
    ShuffleDown,
    ShuffleXor,
    /// The other lanes make their atomics before it makes its next, as in a wavefront.
    Yield,
    /// Asks which lanes put the same question at another call.
    Elsewhere,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub kind: WaitKind,
    /// The line of a barrier or a spin. In format 1, the line of any call or the number of a region that ends.
    pub line: u32,
    /// The frame that waits. In format 1, a hash of the open regions, above their number.
    pub frame: usize,
    /// The lane that a shuffle reads. For an abort, 0 or the distance from the anchor to its call.
    pub source: u32,
    pub value: u64,
}

/// Some blocks of one row of the grid, and in each either all threads or just one.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub arguments: *const usize,
    pub wait: Option<unsafe extern "C" fn(*const c_void, *const Request) -> u64>,
    pub link: *const c_void,
    pub grid_size: [u32; 3],
    pub block_size: [u32; 3],
    pub first_block: [u32; 3],
    pub first_thread: [u32; 3],
    pub end_thread: [u32; 3],
    pub end_block_x: u32,
    pub wavefront_size: u32,
    pub observe: Option<unsafe extern "C" fn(*const Span, *const Event) -> bool>,
    pub checker: *const RefCell<Checker>,
    /// The prelude counts here how often a thread has done what a spin does.
    pub polls: u32,
    pub is_one_thread: bool,
    /// The prelude does not know this one.
    pub runner: Option<Runner>,
}

/// Runs a kernel for each thread of a span.
pub(super) type Runner = unsafe extern "C" fn(*const Span);

/// Shows the checks what a kernel is about to do. False ends the kernel.
///
/// # Safety
/// Both come from the running kernel, and the span has a checker.
pub(super) unsafe extern "C" fn observe(span: *const Span, event: *const Event) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        let Span {
            checker,
            first_thread: [x, y, z],
            block_size: [width, height, _],
            ..
        } = *span;
        // Code from g++ shows how it reads its span.
        if (*event).address.wrapping_sub(span.addr()) < size_of::<Span>() {
            return true;
        }
        let (thread, [_, stack_top]) = (x + width * (y + height * z), Link::current().stack.get());
        (*checker)
            .try_borrow_mut()
            .is_ok_and(|mut checker| checker.observe(thread as usize, stack_top, &*event))
    }
}
