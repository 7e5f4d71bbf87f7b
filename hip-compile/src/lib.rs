#![doc = include_str!("../README.md")]

mod cache;
pub mod cuda;
mod deadline;
pub mod depfile;
mod includes;
mod macros;
pub mod options;
pub mod output_file;
#[cfg(target_os = "linux")]
pub mod process;
mod reads;
mod records;
mod request;
mod standard;
mod survey;
mod toolchain;
pub mod types;

pub use cache::Cache;
pub use cuda::Dialect;
pub use deadline::Deadline;
pub use includes::{Header, Includes};
pub use macros::{UserMacros, line_directive};
pub use request::{Compiled, Request};
pub use survey::namespaces_of_kernels;
pub use toolchain::{Error, Output, Program, Toolchain};
