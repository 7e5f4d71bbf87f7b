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

use hip_sys::__private::{Address, Slot, Table};
use hip_sys::backend::Symbol;
#[cfg(feature = "trace")]
use hip_sys::trace::call as __trace;
use hip_sys::*;

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
