//! The device's state: memory, modules, streams and events.
//!
//! The groups below are layers, lowest first: no file imports from a later group.

pub(crate) mod device;
pub(crate) mod fault;
mod mapping;
mod reuse;

pub(crate) mod launch;
pub(crate) mod memory;
pub(crate) mod module;

pub(crate) mod graph;
pub(crate) mod operation;
pub(crate) mod queue;

pub(crate) mod capture;
pub(crate) mod capture_rules;

pub(crate) mod default_streams;
pub(crate) mod event;
pub(crate) mod stream;
