//! The device's state: memory, modules, streams and events.

pub(crate) mod capture;
pub(crate) mod device;
pub(crate) mod event;
pub(crate) mod fault;
pub(crate) mod graph;
pub(crate) mod launch;
mod mapping;
pub(crate) mod memory;
pub(crate) mod module;
pub(crate) mod open_captures;
pub(crate) mod operation;
pub(crate) mod per_thread;
pub(crate) mod stream;
