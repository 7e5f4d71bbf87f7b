//! One thread that drives the ranks of several devices.

use std::{panic, ptr, thread};

use super::{Communicator, Operation};
use crate::{Error, ErrorKind, Result};

/// [Runs](Communicator::run) each communicator's operations at the same time, and waits for all.
///
/// A rank's call waits for the other ranks, so one thread cannot make them one after the other. There
/// may be several operations for each communicator, but only one communicator for each device.
#[doc(alias("ncclGroupStart", "ncclGroupEnd"))]
pub fn run_together<'a, 'b>(
    calls: impl IntoIterator<Item = (&'a Communicator, Operation<'b>)>,
) -> Result<()> {
    let mut groups: Vec<(&Communicator, Vec<Operation<'_>>)> = Vec::new();
    for (communicator, operation) in calls {
        let device = communicator.stream().device();
        match groups
            .iter_mut()
            .find(|(other, _)| other.stream().device() == device)
        {
            Some((other, operations)) if ptr::eq(*other, communicator) => {
                operations.push(operation)
            }
            Some(_) => {
                return Err(Error::invalid_input(format_args!(
                    "two communicators on {device} cannot run together"
                )));
            }
            None => groups.push((communicator, vec![operation])),
        }
    }
    // No rank starts unless all can.
    for (communicator, operations) in &groups {
        communicator.check_safe_call(operations)?;
    }
    in_parallel(groups, |(communicator, operations)| {
        communicator.run(operations)
    })
    .map(drop)
}

/// Gives each task a thread. Of several errors it returns one that is not the result of another.
pub(super) fn in_parallel<T: Send, R: Send>(
    tasks: Vec<T>,
    run: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let results: Vec<_> = thread::scope(|scope| {
        let start = |task| thread::Builder::new().spawn_scoped(scope, || run(task));
        let threads: Vec<_> = tasks.into_iter().map(start).collect();
        let finish = |thread: std::io::Result<thread::ScopedJoinHandle<'_, _>>| match thread {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(error) => Err(Error::new(
                ErrorKind::InvalidState,
                format_args!("a thread could not be started: {error}"),
            )),
        };
        threads.into_iter().map(finish).collect()
    });
    let mut errors = results.iter().filter_map(|result| result.as_ref().err());
    match errors.find(|error| error.kind() != ErrorKind::InvalidState) {
        Some(cause) => Err(cause.clone()),
        None => results.into_iter().collect(),
    }
}
