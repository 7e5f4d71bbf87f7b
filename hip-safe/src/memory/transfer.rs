//! Asynchronous copies between pinned and device memory.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::pinned::Pages;
use super::{Allocation, DeviceSlice, PinnedBuffer, check_lengths, copy};
use crate::{Error, Event, Pod, Result};

/// A copy in flight. It owns the pinned buffer and borrows the device memory, so neither can be
/// freed or changed under it. Dropping it waits.
#[must_use = "dropping a transfer waits for it and frees its pinned buffer"]
pub struct Transfer<'a, T> {
    in_flight: InFlight,
    pinned: PinnedBuffer<T>,
    borrow: PhantomData<&'a ()>,
}

/// Holds both sides of a copy until its end, whichever way the transfer goes away.
#[derive(Clone)]
struct Held {
    end: Arc<Event>,
    device_memory: Arc<Allocation>,
    _host_memory: Arc<Pages>,
}

struct InFlight(Held);

/// A transfer that could not start, with the pinned buffer that it was given.
pub struct TransferError<T> {
    error: Error,
    pinned: PinnedBuffer<T>,
}

impl<T: Pod> DeviceSlice<T> {
    /// Starts copying `source` here, in turn on the stream (`hipMemcpyAsync`).
    pub fn start_upload(
        &mut self,
        source: PinnedBuffer<T>,
    ) -> Result<Transfer<'_, T>, TransferError<T>> {
        let (to, from) = (self.as_mut_ptr(), source.as_ptr());
        let lengths = check_lengths(source.len(), self.len());
        // SAFETY: the pointers are to the two ranges, and `lengths` says whether they are equal.
        unsafe { self.start(source, to, from, lengths) }
    }

    /// Starts copying these elements to `destination`, in turn on the stream (`hipMemcpyAsync`).
    pub fn start_download(
        &self,
        mut destination: PinnedBuffer<T>,
    ) -> Result<Transfer<'_, T>, TransferError<T>> {
        let (to, from) = (destination.as_mut_ptr(), self.as_ptr());
        let lengths = check_lengths(self.len(), destination.len());
        // SAFETY: the pointers are to the two ranges, and `lengths` says whether they are equal.
        unsafe { self.start(destination, to, from, lengths) }
    }

    /// # Safety
    /// `to` and `from` are the starts of `self` and `pinned`, which are equally long if `lengths` is `Ok`.
    unsafe fn start(
        &self,
        pinned: PinnedBuffer<T>,
        to: *mut T,
        from: *const T,
        lengths: Result<()>,
    ) -> Result<Transfer<'_, T>, TransferError<T>> {
        let stream = self.stream();
        let started = lengths.and_then(|()| {
            // SAFETY: the transfer keeps both ranges, and a failure waits below.
            unsafe {
                copy::enqueue(
                    &stream.immediate_queue("starting a transfer")?,
                    to,
                    from,
                    self.len(),
                )
            }
            .and_then(|()| stream.mark())
            .inspect_err(|_| drop(stream.drain()))
        });
        match started {
            Ok(event) => {
                let (device_memory, _host_memory) =
                    (self.allocation().clone(), pinned.pages.clone());
                let in_flight = InFlight(Held {
                    end: Arc::new(event),
                    device_memory,
                    _host_memory,
                });
                Ok(Transfer {
                    in_flight,
                    pinned,
                    borrow: PhantomData,
                })
            }
            Err(error) => Err(TransferError { error, pinned }),
        }
    }
}

impl<T> Transfer<'_, T> {
    /// Whether the copy has finished.
    pub fn is_done(&self) -> Result<bool> {
        self.in_flight.0.end.is_done()
    }

    /// Waits for the copy and hands the pinned buffer back.
    pub fn wait(self) -> Result<PinnedBuffer<T>> {
        self.in_flight.0.end.synchronize()?;
        Ok(self.pinned)
    }

    /// Ends the borrow of the device memory, so that more work on it can queue up behind the copy.
    /// The memory stays alive until the transfer is dropped.
    pub fn detach(self) -> Transfer<'static, T> {
        Transfer {
            in_flight: self.in_flight,
            pinned: self.pinned,
            borrow: PhantomData,
        }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        let held = self.0.clone();
        self.0.device_memory.stream().device().release(move || {
            let ended = held.end.synchronize();
            drop(held);
            ended
        });
    }
}

impl<T> fmt::Debug for Transfer<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer")
            .field("pinned", &self.pinned)
            .finish_non_exhaustive()
    }
}

impl<T> TransferError<T> {
    /// Why the transfer did not start.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The pinned buffer.
    pub fn into_buffer(self) -> PinnedBuffer<T> {
        self.pinned
    }
}

impl<T> From<TransferError<T>> for Error {
    fn from(failure: TransferError<T>) -> Self {
        failure.error
    }
}

impl<T> fmt::Display for TransferError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<T> fmt::Debug for TransferError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<T> std::error::Error for TransferError<T> {}
