//! The structs of prelude/launch.h.

use std::ffi::c_void;

/// What a kernel thread waits for.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "kernels make these")]
pub(super) enum Meeting {
    Barrier,
    /// The end of a branch or loop, where the lanes of a wavefront come together again.
    Join,
    Shuffle,
    Ballot,
    Match,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub kind: Meeting,
    /// The line of the call, or the number of the region that ends.
    pub site: u32,
    /// How many branches and loops the thread is in.
    pub depth: u32,
    /// A hash of which ones.
    pub path: u32,
    /// The lane that a shuffle reads.
    pub source: u32,
    pub value: u64,
}

/// Some blocks of one row of the grid, and in each either all threads or just one.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(super) arguments: *const usize,
    pub(super) wait: Option<unsafe extern "C" fn(*const c_void, *const Request) -> u64>,
    pub(super) coroutine: *const c_void,
    pub(super) grid_size: [u32; 3],
    pub(super) block_size: [u32; 3],
    pub(super) first_block: [u32; 3],
    pub(super) first_thread: [u32; 3],
    pub(super) end_thread: [u32; 3],
    pub(super) end_block_x: u32,
    pub(super) wavefront_size: u32,
}

/// Runs a kernel for each thread of a span.
pub(crate) type Runner = unsafe extern "C" fn(*const Span);
