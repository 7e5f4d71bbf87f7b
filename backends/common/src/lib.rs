#![doc = include_str!("../README.md")]
// None of it is for use outside this workspace.
#![doc(hidden)]

pub mod arguments;
pub mod call;
pub mod checks;
mod directed_copies;
pub mod fork;
pub mod handles;
pub mod launch;
pub mod pci;
pub mod rtc;
mod symbols;
pub mod texts;
pub mod version;
