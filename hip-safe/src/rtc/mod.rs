//! Run-time compilation and linking.
//!
//! A gfx target always goes to ROCm's own hiprtc, whatever the back end, and needs no GPU. hiprtc ends
//! its process on some targets, options and sources, so on Linux it runs in a process of its own and
//! that becomes an ordinary error. Several threads can also compile at once that way.

mod cache;
mod compiler;
mod identity;
mod in_process;
mod includes;
mod link;
#[cfg(target_os = "linux")]
mod own_process;
mod program;
mod reads;
mod request;
mod toolchain;

pub use cache::Cache;
pub use compiler::Compiler;
pub use link::{Object, link};
