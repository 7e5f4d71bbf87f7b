//! What the build script generated.

#![allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
#![allow(
    unreachable_patterns,
    unsafe_op_in_unsafe_fn,
    unused_imports,
    unused_unsafe
)]
#![allow(
    clippy::all,
    clippy::missing_safety_doc,
    clippy::undocumented_unsafe_blocks
)]

use crate::backend::Symbol;
use crate::loader::find as __find;
use crate::loader::slot::{Address, Slot, Table};
#[cfg(feature = "trace")]
use crate::trace::call as __trace;
use crate::vector::*;

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
