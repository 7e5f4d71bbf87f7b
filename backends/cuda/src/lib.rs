#![doc = include_str!("../README.md")]
// Entry points carry their C names. The safety contract of each is that of the C function.
#![allow(non_snake_case)]

mod context;
mod copy;
mod device;
mod driver;
mod event;
mod graph;
mod launch;
mod layouts;
mod libraries;
mod managed;
mod memory;
mod module;
mod pinned;
mod pointer;
mod pool;
mod probe;
mod rtc;
mod search;
mod stream;
mod sys;

use hip_sys::backend::{Backend, Symbol};

use self::{
    copy::*, device::*, driver::*, event::*, graph::*, launch::*, managed::*, memory::*, module::*,
    pinned::*, pointer::*, pool::*, stream::*,
};
pub use probe::probe;

static HIP: &[Symbol] = hip_backend_common::hip_symbols![
    hipLaunchHostFunc,
    #[cfg(hip_at_least = "5.7")]
    hipModuleLaunchCooperativeKernel,
];

// SAFETY: each function keeps the contract of the HIP or hiprtc function of its name.
static BACKEND: Backend = unsafe { Backend::new("cuda", HIP, rtc::SYMBOLS, rtc::identity) }
    .with_staged_uploads()
    .with_libraries(libraries::ALL);

/// The back end, for [`hip_sys::backend::install`]. It loads nothing until its first call.
pub fn backend() -> &'static Backend {
    &BACKEND
}
