//! The subcommands of `hiprs`, which the repository's examples call too. The stable interface is the
//! program's: see its README.
#![doc(hidden)]

pub mod build;
pub mod compare;
pub mod doctor;
pub mod inspect;
mod kernel;
mod occupancy;
pub mod output;
mod save;
