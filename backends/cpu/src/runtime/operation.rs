//! The work that a stream can hold.

use std::ptr;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hip_sys::hipError_t;

use super::device::Device;
use super::fault::{self, Caller, Fault};
use super::launch::Launch;
use super::memory::{self, Region};
use super::reuse::Share;
use crate::Result;

/// When a stream reached an event's record, and with which fault behind it.
pub(crate) type Arrival = OnceLock<(Instant, Option<Fault>)>;

/// What an operation needs to know of the stream that runs it.
pub(super) struct Context {
    pub device: &'static Device,
    pub caller: Caller,
    pub earlier_fault: Option<Fault>,
    pub skips_kernels: bool,
}

#[derive(Clone)]
pub(crate) enum Operation {
    Launch(Arc<Launch>),
    Copy {
        to: Rows,
        from: Rows,
    },
    Fill {
        to: Rows,
        value: u8,
    },
    /// Of an allocation that reuses the memory of earlier frees.
    Prepare(Arc<Region>),
    /// With what it offers to the stream's later allocations.
    Free(Arc<Region>, Option<Share>),
    /// An allocation and its successor.
    Replace(Arc<Region>, Arc<Region>),
    /// It gets the stream's status.
    Callback(Arc<dyn Fn(hipError_t) + Send + Sync>),
    Record(Arc<Arrival>),
    /// Takes over the fault behind a record that has been reached.
    Inherit(Arc<Arrival>),
    Graph(Arc<[Operation]>),
}

/// One side of a copy or fill.
#[derive(Clone)]
pub(crate) struct Rows {
    start: usize,
    pitch: usize,
    width: usize,
    height: usize,
    /// None for the host's pageable memory.
    region: Option<Arc<Region>>,
}

impl Rows {
    /// Checks that the rows lie in one allocation, or in none if the device need not know them.
    ///
    /// # Safety
    /// Memory that the device does not know stays valid until the operation has run.
    pub unsafe fn new(
        start: usize,
        pitch: usize,
        [width, height]: [usize; 2],
        must_be_known: bool,
    ) -> Result<Self> {
        if pitch < width {
            return Err(hipError_t::hipErrorInvalidPitchValue);
        }
        let region = memory::find(start);
        let end = pitch
            .checked_mul(height.saturating_sub(1))
            .and_then(|last| last.checked_add(width)?.checked_add(start));
        let fits = end.is_some_and(|end| match &region {
            Some(region) => end <= region.start + region.bytes,
            None => start != 0 && !must_be_known,
        });
        fits.then_some(Self {
            start,
            pitch,
            width,
            height,
            region,
        })
        .ok_or(hipError_t::hipErrorInvalidValue)
    }

    pub fn writable(self) -> Result<Self> {
        match &self.region {
            Some(region) if !region.is_writable() => Err(hipError_t::hipErrorInvalidValue),
            _ => Ok(self),
        }
    }

    pub fn is_pageable(&self) -> bool {
        self.region.is_none()
    }

    fn note_written(&self) {
        if let Some(region) = &self.region
            && region.device.settings.is_checking
        {
            (self.starts()).for_each(|row| region.note_written(row.addr(), self.width));
        }
    }

    fn starts(&self) -> impl Iterator<Item = *mut u8> {
        (0..self.height).map(|row| (self.start + row * self.pitch) as *mut u8)
    }
}

impl Operation {
    pub(super) fn run(&self, context: &Context) -> Result<(), Fault> {
        let raise = |code| context.device.faults.add(code, context.caller);
        match self {
            Self::Launch(_) if context.skips_kernels => {}
            Self::Launch(launch) => {
                (launch.run()).map_err(|(code, text)| raise(fault::announce(code, &text)))?;
            }
            Self::Copy { to, from } => {
                to.note_written();
                for (target, source) in to.starts().zip(from.starts()) {
                    // SAFETY: each side is in a region that it holds, or its maker vouched for it.
                    unsafe { ptr::copy(source, target, to.width) };
                }
            }
            Self::Fill { to, value } => {
                to.note_written();
                // SAFETY: as for a copy.
                to.starts()
                    .for_each(|row| unsafe { row.write_bytes(*value, to.width) });
            }
            Self::Prepare(region) => region.prepare(),
            Self::Free(region, share) => {
                let refund = share.as_ref().map_or(region.cost(), Share::withdraw);
                region.release_refunding(refund).map_err(raise)?;
            }
            Self::Replace(old, new) => old.replace_with(new).map_err(raise)?,
            Self::Callback(callback) => {
                callback((context.earlier_fault).map_or(hipError_t::hipSuccess, Fault::tell));
            }
            Self::Record(arrival) => drop(arrival.set((Instant::now(), context.earlier_fault))),
            Self::Inherit(arrival) => {
                if let Some(&(_, Some(fault))) = arrival.get() {
                    return Err(fault);
                }
            }
            Self::Graph(operations) => operations
                .iter()
                .try_for_each(|operation| operation.run(context))?,
        }
        Ok(())
    }
}
