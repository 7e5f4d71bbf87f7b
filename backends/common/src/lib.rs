#![doc = include_str!("../README.md")]
// None of it is for use outside this workspace.
#![doc(hidden)]

mod deadline;
#[cfg(target_os = "linux")]
pub mod hiprtc;
#[cfg(target_os = "linux")]
mod loaded;
pub mod records;
#[cfg(target_os = "linux")]
mod scratch;

pub use deadline::Deadline;
#[cfg(target_os = "linux")]
pub use scratch::{Ending, Scratch};
