//! Devices, streams, memory and launches. Start at [`CudaContext`].

mod context;
mod copy;
mod error;
mod event;
mod function;
mod graph;
mod host;
mod launch;
mod memory;
mod module;
pub(crate) mod queue;
mod repr;
pub mod result;
mod slice;
mod stream;
pub mod sys;
mod upload;
mod view;

/// The same items as in the parent module.
pub mod safe {
    pub use super::context::CudaContext;
    pub use super::error::DriverError;
    pub use super::event::CudaEvent;
    pub use super::function::CudaFunction;
    pub use super::graph::CudaGraph;
    pub use super::host::{HostSlice, PinnedHostSlice};
    pub use super::launch::{LaunchArgs, LaunchConfig, PushKernelArg};
    pub use super::memory::{DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};
    pub use super::module::CudaModule;
    pub use super::repr::{DeviceRepr, ValidAsZeroBits};
    pub use super::slice::CudaSlice;
    pub use super::stream::CudaStream;
    pub use super::view::{CudaView, CudaViewMut};
}

pub use safe::*;

type Result<T> = std::result::Result<T, DriverError>;
