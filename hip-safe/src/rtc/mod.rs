//! Run-time compilation and linking.
//!
//! A gfx target always goes to ROCm's own hiprtc, whatever the back end, and needs no GPU. hiprtc ends
//! its process on some targets, options and sources, so on Linux it runs in a process of its own and
//! that becomes an ordinary error. Several threads can also compile at once that way.

mod compiler;
mod identity;
mod in_process;
mod link;
mod toolchain;

pub use compiler::Compiler;
#[doc(inline)]
pub use hip_compile::{Cache, Dialect};
pub use link::{Object, link};
