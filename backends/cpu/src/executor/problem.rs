//! Why a kernel stopped, in words.

use std::{fmt, io};

use hip_sys::hipError_t;

use super::library::Library;
use super::trap::Trap;
use super::watchdog;
use crate::checks::{Finding, Thread};
use crate::settings;

const FOR_THE_LINE: &str = "; HIP_CPU_CHECK=1 can find the line";
const MORE_TIME: &str = "or set HIP_CPU_TIMEOUT to more seconds";

pub(crate) struct Problem {
    pub(super) cause: Cause,
    /// The thread that met it, unless many ran as one loop.
    pub(super) thread: Option<Thread>,
}

pub(super) enum Cause {
    Trap(Trap, Option<String>),
    Abort {
        reason: Option<String>,
        place: Option<String>,
    },
    Barrier {
        place: String,
        arrived: usize,
        threads: usize,
    },
    /// The place of a wavefront function.
    Recursion(String),
    SharedOverrun {
        bytes: usize,
    },
    Spin {
        place: String,
        /// Whether blocks were still waiting to start.
        is_crowded: bool,
    },
    /// The block gave up, as another one has failed.
    OtherBlock,
    UnexpectedWait,
    NoStack(io::Error),
    Finding(Finding),
}

impl Cause {
    /// The line is spelled at once, while its library is surely loaded.
    #[cold]
    pub fn of_trap(trap: Trap, library: &Library) -> Self {
        let place = trap.mark.map(|mark| mark.to_string());
        Self::Trap(trap, place.or_else(|| library.line_of(trap.instruction)))
    }
}

impl From<Cause> for Problem {
    fn from(cause: Cause) -> Self {
        Self {
            cause,
            thread: None,
        }
    }
}

impl Problem {
    pub fn code(&self) -> hipError_t {
        match &self.cause {
            Cause::Trap(trap, _) if matches!(trap.signal, libc::SIGSEGV | libc::SIGBUS) => {
                hipError_t::hipErrorIllegalAddress
            }
            Cause::SharedOverrun { .. } => hipError_t::hipErrorIllegalAddress,
            Cause::Finding(finding) => finding.code,
            Cause::NoStack(_) => hipError_t::hipErrorLaunchOutOfResources,
            _ => hipError_t::hipErrorLaunchFailure,
        }
    }

    /// The address that the kernel could not reach, if the text does not say what is there.
    pub fn stray_address(&self) -> Option<usize> {
        match &self.cause {
            Cause::Trap(
                Trap {
                    signal: libc::SIGSEGV | libc::SIGBUS,
                    address,
                    is_stack_overflow: false,
                    is_local_overrun: false,
                    ..
                },
                _,
            ) => Some(*address).filter(|&address| address != 0),
            Cause::Finding(finding) => finding.stray_address,
            _ => None,
        }
    }
}

/// It follows the kernel's name.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(thread) = self.thread {
            write!(f, ", in {thread},")?;
        }
        f.write_str(" ")?;
        let timeout = settings::timeout().unwrap_or_default();
        match &self.cause {
            Cause::Trap(trap, _) if trap.is_stack_overflow => f.write_str("overflowed its stack"),
            Cause::Trap(trap, _) if trap.is_local_overrun => {
                write!(f, "overran a local array{FOR_THE_LINE}")
            }
            Cause::Trap(trap, _) if trap.signal == watchdog::SIGNAL => write!(
                f,
                "did not finish a block within {timeout:?}. Look for an endless loop, {MORE_TIME}"
            ),
            Cause::Trap(trap, place) => {
                let (mistake, remedy) = match (trap.signal, trap.address) {
                    (libc::SIGFPE, _) => (
                        "divided an integer by zero, or the least one by -1",
                        ". Test the divisor first",
                    ),
                    (libc::SIGILL | libc::SIGTRAP, _) => ("aborted", ""),
                    (_, 0) => (
                        "used a null, invalid or misaligned pointer",
                        ". Check the pointer, and that a vector's address is a multiple of its size",
                    ),
                    // The launch goes on to say what lies at the address.
                    (_, address) => {
                        let place = place.as_ref().map(|place| format!("at {place} "));
                        return write!(f, "{}touched {address:#x}", place.unwrap_or_default());
                    }
                };
                match place {
                    Some(place) => write!(f, "{mistake} at {place}{remedy}"),
                    None => write!(f, "{mistake}{FOR_THE_LINE}"),
                }
            }
            Cause::Abort { reason, place } => {
                f.write_str("aborted")?;
                let is_new =
                    |place: &&String| !reason.as_ref().is_some_and(|text| text.starts_with(*place));
                if let Some(place) = place.as_ref().filter(is_new) {
                    write!(f, " at {place}")?;
                }
                reason
                    .as_ref()
                    .map_or(Ok(()), |reason| write!(f, ": {reason}"))
            }
            Cause::Barrier {
                place,
                arrived,
                threads,
            } => write!(
                f,
                "cannot pass the barrier {place}: only {arrived} of the block's {threads} threads reach it. \
                 Let every thread reach this same call, and guard only the work around it"
            ),
            Cause::Recursion(place) => write!(
                f,
                "waits {place}, as do other lanes at another depth of a recursion. Whether they run \
                 together on AMD depends on its optimiser, so write the recursion as a loop"
            ),
            Cause::SharedOverrun { bytes } => {
                write!(f, "wrote past a shared array of {bytes} bytes")
            }
            Cause::Spin { place, is_crowded } => {
                write!(f, "has been spinning {place} for {timeout:?}. ")?;
                f.write_str(match is_crowded {
                    true => "It may be waiting for a block that cannot start before this one ends: the \
                             checks run one block at a time, and a plain launch up to 8,192 threads. Do not \
                             wait for a later block, ",
                    false => "Make sure that something writes what it waits for, ",
                })?;
                f.write_str(MORE_TIME)
            }
            Cause::OtherBlock => f.write_str("failed in another block"),
            Cause::UnexpectedWait => f.write_str(
                "reached a barrier or shuffle through another kernel's function pointer",
            ),
            Cause::NoStack(error) => write!(f, "cannot get a stack for each thread: {error}"),
            Cause::Finding(finding) => f.write_str(&finding.text),
        }
    }
}
