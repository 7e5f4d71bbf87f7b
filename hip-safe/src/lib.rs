#![doc = include_str!("../README.md")]

mod backend;
mod callback;
mod code;
mod current;
mod device;
mod error;
mod event;
mod fence;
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
pub use graph::Graph;
pub use kernel::{Arg, Args, Dims, In, Kernel, Launch, Out, Param, Params};
pub use memory::{
    Buffer, DeviceSlice, ManagedBuffer, PinnedBuffer, PitchedBuffer, Transfer, TransferError, View,
    ViewMut,
};
pub use module::Module;
pub use properties::Properties;
pub use stream::Stream;
pub use {amdgpu_abi, hip_sys, hiprtc_sys};
