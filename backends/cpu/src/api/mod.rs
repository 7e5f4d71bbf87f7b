//! The C functions. The safety contract of each is that of the HIP or hiprtc function of its name.
#![allow(non_snake_case)]

mod copy;
mod device;
mod event;
mod graph;
pub(crate) mod launch_checks;
pub(crate) mod memory;
mod module;
mod pool;
mod rtc;
mod status;
pub(crate) mod stream;

use hip_backend_common::rtc::Hiprtc;
use hip_sys::backend::Symbol;

use self::{
    copy::*, device::*, event::*, graph::*, memory::*, module::*, pool::*, status::*, stream::*,
};

pub(crate) static HIP: &[Symbol] = hip_backend_common::hip_symbols![
    #[cfg(hip_at_least = "5.3")]
    hipLaunchHostFunc,
];

pub(crate) static HIPRTC: &[Symbol] = Hiprtc::<rtc::HostCompiler>::SYMBOLS;
