//! What the CPU device does beyond HIP: its checks, its settings and its compiler's messages.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes locals and handles that the test owns"
)]

mod child;
mod compiling;
mod faults;
mod limits;
mod load_time;
mod refusals;
mod scheduling;
mod settings;
mod support;
mod targets;
#[cfg(hip_at_least = "5.3")]
mod tracing;
