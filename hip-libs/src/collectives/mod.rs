//! Sums and copies across GPUs, through RCCL. Start at [`Communicator`].
//!
//! ```
//! use std::time::Duration;
//!
//! use hip_libs::collectives::{Communicator, Operation, Reduction, run_together};
//!
//! let streams = hip_safe::Device::all()?.into_iter().map(|device| device.stream());
//! let ranks = Communicator::for_streams(&streams.collect::<Result<Vec<_>, _>>()?, Duration::from_secs(600))?;
//! let buffers = ranks.iter().map(|rank| rank.stream().upload(&[1f32, 2.0]));
//! let mut buffers = buffers.collect::<Result<Vec<_>, _>>()?;
//!
//! let sums = buffers.iter_mut().map(|buffer| Operation::all_reduce_in_place(buffer, Reduction::Sum));
//! run_together(ranks.iter().zip(sums))?;
//! assert_eq!(buffers[0].to_vec()?[1], 2.0 * ranks.len() as f32);
//! # hip_libs::Result::<()>::Ok(())
//! ```
//!
//! # Why the safe calls wait
//!
//! RCCL trusts all ranks to make the same call. If they do not, one may write past the end of
//! another's buffer, or give a wrong sum. So a safe call first swaps a description of itself with the
//! other ranks, and runs only if they match. It then waits for the result, because a rank that dies
//! meanwhile leaves garbage that only this call can report.
//!
//! Neither is possible in the replay of a graph, so a capture refuses the safe calls. The unsafe
//! [`Communicator::enqueue`] does neither, and can be captured.
//!
//! # Failure
//!
//! No wait lasts beyond the communicator's deadline. When that passes, or RCCL fails, the communicator
//! is aborted with all its ranks in this process, which takes up to 30 s more. The outputs of the call
//! may then hold anything, later calls return an error, and the stream stays usable.
//!
//! # Captures
//!
//! On AMD, starting or ending a communicator spoils any capture of the process. So
//! [`Communicator::for_streams`] waits up to 10 s until none is open. RCCL's communicator ends when the
//! last of its ranks in this process is dropped, or in the background once no capture is open. An abort
//! waits 10 s for that, and then goes ahead.

mod agreement;
mod clique;
mod communicator;
mod id;
mod operation;
mod poll;
mod rank;
mod teardown;
mod together;

pub use communicator::Communicator;
pub use id::Id;
pub use operation::{Element, Operation, Reduction};
pub use together::run_together;
