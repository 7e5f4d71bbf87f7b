#![doc = include_str!("../README.md")]

mod backend;
mod background;
mod capture_exclusion;
mod cleanup;
mod code;
mod current;
mod device;
mod error;
mod event;
mod exit;
mod graph;
mod kernel;
mod memory;
mod module;
mod properties;
pub mod rtc;
mod stream;
mod system;

pub use backend::{Backend, backend};
pub use bytemuck::{Pod, Zeroable};
pub use code::Code;
pub use device::{Device, MemoryInfo};
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use graph::{Capture, Graph, KernelNode};
pub use kernel::{
    Arg, Args, Call, CallArg, Dims, Dynamic, DynamicKernel, Grid, In, Kernel, Launch, Out, Param,
    Params, UntypedArg,
};
pub use memory::{
    Buffer, DeviceSlice, ManagedBuffer, MemoryStatistics, PinError, PinnedBuffer, PitchedBuffer,
    Transfer, TransferError, TransferFuture, View, ViewMut,
};
pub use module::Module;
pub use properties::Properties;
pub use stream::{Finished, Priority, Stream, Work};
pub use {amdgpu_abi, bytemuck, hip_sys, hiprtc_sys};
