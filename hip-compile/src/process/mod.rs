//! The processes in which compilers run, so that one that exits, crashes or hangs is only an error.

mod hiprtc;
mod loaded;
mod scratch;

pub use hiprtc::{Call, Hiprtc};
pub use scratch::{Ending, Scratch, TOOL_VARIABLES};
