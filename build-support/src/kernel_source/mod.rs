//! What a kernel's source is given before a compiler sees it, at run time and ahead of time.

mod macros;
pub mod standard;

pub use macros::UserMacros;
