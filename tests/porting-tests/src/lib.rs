//! What the build script made.

#![allow(missing_docs)]

use std::ffi::c_void;

// The static library needs its runtime.
use cudarc as _;

include!(concat!(env!("OUT_DIR"), "/modules.rs"));

unsafe extern "C" {
    pub fn launch_sums_int(values: u64, count: i32, stream: *mut c_void) -> i32;
    pub fn launch_on_tensor_cores();
}
