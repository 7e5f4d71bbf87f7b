//! What the CPU device does beyond HIP: its checks, its settings and its compiler's messages.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes locals and handles that the test owns"
)]

mod compiling;
mod faults;
mod scheduling;
mod settings;
mod support;
