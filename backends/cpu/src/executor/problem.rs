//! Why a kernel stopped, in words.

use std::{fmt, io};

use hip_sys::hipError_t;

use super::trap::Trap;
use crate::checks::{Finding, Thread};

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
    SharedOverrun {
        bytes: usize,
    },
    UnexpectedWait,
    NoStack(io::Error),
    Finding(Finding),
}

impl From<Trap> for Cause {
    /// A mark is spelled at once, while its library is surely loaded.
    #[cold]
    fn from(trap: Trap) -> Self {
        Self::Trap(trap, trap.mark.map(|mark| mark.to_string()))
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
        match &self.cause {
            Cause::Trap(trap, _) if trap.is_stack_overflow => f.write_str("overflowed its stack"),
            Cause::Trap(trap, place) => {
                match (trap.signal, trap.address) {
                    (libc::SIGFPE, _) => f.write_str("divided an integer by zero"),
                    (libc::SIGILL | libc::SIGTRAP, _) => f.write_str("aborted"),
                    (_, 0) => f.write_str("used a null, invalid or misaligned pointer"),
                    (_, address) => write!(f, "touched {address:#x}"),
                }?;
                place.iter().try_for_each(|place| write!(f, " at {place}"))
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
                "cannot pass the barrier {place}: only {arrived} of the block's {threads} threads reach it"
            ),
            Cause::SharedOverrun { bytes } => {
                write!(f, "wrote past a shared array of {bytes} bytes")
            }
            Cause::UnexpectedWait => f.write_str(
                "reached a barrier or shuffle through another kernel's function pointer",
            ),
            Cause::NoStack(error) => write!(f, "cannot get a stack for each thread: {error}"),
            Cause::Finding(finding) => f.write_str(&finding.text),
        }
    }
}
