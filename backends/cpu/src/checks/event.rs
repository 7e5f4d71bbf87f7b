//! The structs of prelude/hooks.h.

#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "kernels make these")]
pub(super) enum Action {
    Read,
    Write,
    /// Volatile accesses count as atomic ones.
    AtomicRead,
    AtomicWrite,
    AtomicUpdate,
    /// A compare-and-swap.
    Exchange,
    BlockFence,
    DeviceFence,
    Allocate,
    Free,
    /// Of a float to an integer type that cannot hold it.
    Cast,
    /// Of an array, past the size that it was declared with.
    Subscript,
    /// A vector is at an address that is no multiple of 16.
    Misaligned,
}

/// What a thread is about to do.
#[repr(C)]
pub(crate) struct Event {
    pub(super) action: Action,
    pub address: usize,
    pub(super) bytes: usize,
    /// The frame of the hook.
    pub(super) frame: usize,
}
