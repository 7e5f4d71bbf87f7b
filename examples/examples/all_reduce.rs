//! Sums a buffer across GPUs through RCCL, and checks the sum.
//!
//! ```text
//! cargo run --example all_reduce
//! ```
//!
//! That joins all devices of this process. For one process a rank, start rank 0, which prints an id,
//! and give that id to the others:
//!
//! ```text
//! cargo run --example all_reduce -- --ranks 2 --rank 0
//! cargo run --example all_reduce -- --ranks 2 --rank 1 --device 1 --id ID
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use hip_libs::collectives::{Communicator, Id, Operation, Reduction, run_together};
use hip_libs::rccl_sys;
use hip_safe::{Buffer, Device};

/// Sums a buffer across GPUs and checks the sum.
#[derive(Parser)]
struct Options {
    /// The number of processes, each of which is one rank.
    #[arg(long, requires = "rank")]
    ranks: Option<usize>,
    /// This process's rank.
    #[arg(long, requires = "ranks")]
    rank: Option<usize>,
    /// This process's device.
    #[arg(long, requires = "rank", default_value_t = 0)]
    device: usize,
    /// What rank 0 has printed.
    #[arg(long, requires = "rank")]
    id: Option<Id>,
    /// The number of elements.
    #[arg(long, default_value_t = 1000)]
    length: u32,
    /// The seconds that a rank waits for the others.
    #[arg(long, default_value_t = 600)]
    deadline: u64,
}

fn join(options: &Options) -> Result<Vec<Communicator>, Box<dyn Error>> {
    let deadline = Duration::from_secs(options.deadline);
    let Some((rank, size)) = options.rank.zip(options.ranks) else {
        let streams: Result<Vec<_>, _> = Device::all()?.into_iter().map(Device::stream).collect();
        return Ok(Communicator::for_streams(&streams?, deadline)?);
    };
    let stream = Device::new(options.device)?.stream()?;
    let id = match options.id {
        Some(id) => id,
        None if rank == 0 => Id::new().inspect(|id| println!("--id {id}"))?,
        None => return Err("only rank 0 can do without --id".into()),
    };
    Ok(vec![Communicator::join(
        &stream, &id, rank, size, deadline,
    )?])
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    // Says why there is no device, if there is none.
    Device::new(0)?;
    let ranks = join(options)?;
    println!("with {}", rccl_sys::provider()?);
    // Small integers, whose sum is exact in any order.
    let values = |factor: usize| -> Vec<f32> {
        (0..options.length)
            .map(|at| (at % 100) as f32 * factor as f32)
            .collect()
    };
    let buffers = ranks
        .iter()
        .map(|rank| rank.stream().upload(&values(rank.rank() + 1)));
    let mut buffers: Vec<Buffer<f32>> = buffers.collect::<Result<_, _>>()?;

    let sums = buffers
        .iter_mut()
        .map(|buffer| Operation::all_reduce_in_place(buffer, Reduction::Sum));
    run_together(ranks.iter().zip(sums))?;

    for (rank, buffer) in ranks.iter().zip(&buffers) {
        let (number, size) = (rank.rank(), rank.size());
        if buffer.to_vec()? != values(size * (size + 1) / 2) {
            return Err(format!("rank {number} has a wrong sum").into());
        }
        println!("rank {number} of {size} has the right sum");
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
