//! Tests of the raw crates. Those that need real headers or a real runtime use the ones of
//! the build, and are ignored where it had none.

#![cfg(target_os = "linux")]

mod abi;
mod backends;
mod every_type;
mod libraries;
mod loading;
mod real_runtime;
#[cfg_attr(feature = "link", allow(dead_code))]
mod support;
mod text;
mod tracing;
mod vectors;
mod vectors_against_cpp;
