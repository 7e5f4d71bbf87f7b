#![doc = include_str!("../README.md")]
// None of it is for use outside this workspace.
#![doc(hidden)]

pub mod arguments;
pub mod call;
pub mod checks;
mod deadline;
mod directed_copies;
pub mod handles;
pub mod launch;
#[cfg(target_os = "linux")]
mod loaded;
pub mod records;
#[cfg(target_os = "linux")]
pub mod rocm_compiler;
pub mod rtc;
#[cfg(target_os = "linux")]
mod scratch;
pub mod texts;
pub mod version;

pub use deadline::Deadline;
#[cfg(target_os = "linux")]
pub use scratch::{Ending, Scratch};
