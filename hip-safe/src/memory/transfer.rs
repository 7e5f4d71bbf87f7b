//! Asynchronous copies between pinned and device memory.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::{fmt, iter};

use hip_sys::hipStream_t;

use super::pinned::Pages;
use super::{Allocation, DeviceSlice, PinnedBuffer, Use, check_lengths, copy, within};
use crate::current::Inside;
use crate::error::error_with_payload;
use crate::stream::{Job, Marker, drop_if_finished};
use crate::{Error, Finished, Pod, Result, Stream};

/// A copy in flight. It owns the pinned buffer and borrows the device memory, so neither can be
/// freed or changed under it. Dropping it waits.
///
/// [`wait`](Self::wait) hands the pinned buffer back, and so does `.await`:
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> hip_safe::Result<()> {
/// # let device = hip_safe::Device::new(0)?;
/// let values = device.stream()?.upload(&[1, 2, 3])?;
/// let pinned = values.start_download(device.pinned_zeros(3)?)?.await?;
/// assert_eq!(*pinned, [1, 2, 3]);
/// # Ok(())
/// # }
/// ```
#[must_use = "dropping a transfer waits for it and frees its pinned buffer"]
pub struct Transfer<'a, T> {
    in_flight: InFlight,
    pinned: PinnedBuffer<T>,
    borrow: PhantomData<&'a ()>,
}

/// Holds both sides of a copy until its end, whichever way the transfer goes away.
struct InFlight {
    end: Arc<Marker>,
    stream: Stream,
    sides: Option<(Arc<Allocation>, Arc<Pages>)>,
}

/// A transfer that could not start, with the pinned buffer that it was given.
pub struct TransferError<T> {
    error: Error,
    pinned: PinnedBuffer<T>,
}

impl<T: Pod> DeviceSlice<T> {
    /// Starts copying `source` here, in stream order.
    #[doc(alias("hipMemcpyAsync", "hipMemcpyHtoDAsync"))]
    pub fn start_upload(
        &mut self,
        source: PinnedBuffer<T>,
    ) -> Result<Transfer<'_, T>, TransferError<T>> {
        self.stream().clone().start_upload(self, source, ..)
    }

    /// Starts copying these elements to `destination`, in stream order.
    #[doc(alias("hipMemcpyAsync", "hipMemcpyDtoHAsync"))]
    pub fn start_download(
        &self,
        destination: PinnedBuffer<T>,
    ) -> Result<Transfer<'_, T>, TransferError<T>> {
        self.stream().start_download(self, destination, ..)
    }
}

impl Stream {
    /// Starts copying `range` of `source` to `destination` on this stream, which may be any stream
    /// of the destination's device.
    ///
    /// On a copy stream, the copy waits for what the buffer's own stream has been given so far. That
    /// stream's later work runs beside it, and waits only where it uses the same elements. So start
    /// the next upload before you launch the kernels that it is to overlap.
    ///
    /// ```
    /// # let device = hip_safe::Device::new(0)?;
    /// let (compute, copies) = (device.stream()?, device.stream()?);
    /// let mut batch = compute.zeros(2)?;
    /// let all = device.pinned_from(&[1, 2, 3, 4])?;
    /// let upload = copies.start_upload(&mut batch, all, 2..)?.detach();
    /// assert_eq!(batch.to_vec()?, [3, 4]);
    /// assert_eq!(upload.wait()?.len(), 4);
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias("hipMemcpyAsync", "hipMemcpyHtoDAsync"))]
    pub fn start_upload<'a, T: Pod>(
        &self,
        destination: &'a mut DeviceSlice<T>,
        source: PinnedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Transfer<'a, T>, TransferError<T>> {
        let (to, from, len) = (destination.as_mut_ptr(), source.start(), destination.len());
        let range = within(range, source.len());
        let first = range.and_then(|range| check_lengths(range.len(), len).map(|()| range.start));
        // SAFETY: the range lies in the pinned buffer, and the transfer keeps both sides.
        self.start(destination.writing(), source, first, |raw, first| unsafe {
            copy::memcpy(raw, to, from.add(first), len)
        })
    }

    /// Starts copying `source` to `range` of `destination` on this stream, in the order that
    /// [`start_upload`](Self::start_upload) describes.
    #[doc(alias("hipMemcpyAsync", "hipMemcpyDtoHAsync"))]
    pub fn start_download<'a, T: Pod>(
        &self,
        source: &'a DeviceSlice<T>,
        destination: PinnedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Transfer<'a, T>, TransferError<T>> {
        let (to, from, len) = (destination.start(), source.as_ptr(), source.len());
        let range = within(range, destination.len());
        let first = range.and_then(|range| check_lengths(len, range.len()).map(|()| range.start));
        // SAFETY: the range lies in the pinned buffer, and the transfer keeps both sides.
        self.start(source.reading(), destination, first, |raw, first| unsafe {
            copy::memcpy(raw, to.add(first), from, len)
        })
    }

    /// Lets `copy` move the pinned elements from `first` on, if that is no error.
    fn start<'a, T>(
        &self,
        on_device: Use<'a>,
        mut pinned: PinnedBuffer<T>,
        first: Result<usize>,
        copy: impl FnOnce(hipStream_t, usize) -> Result<()>,
    ) -> Result<Transfer<'a, T>, TransferError<T>> {
        let mut was_tried = false;
        let started = first.and_then(|first| {
            self.check_device_of(on_device)?;
            let job = Job::immediate("starting a transfer");
            self.enqueue(job, iter::once(on_device), |queue| {
                was_tried = true;
                copy(queue.raw(), first).and_then(|()| queue.mark())
            })
        });
        match started {
            Ok(end) => Ok(Transfer {
                in_flight: InFlight {
                    end: Arc::new(end),
                    stream: self.clone(),
                    sides: Some((on_device.allocation.clone(), pinned.pages.clone())),
                },
                pinned,
                borrow: PhantomData,
            }),
            Err(error) => {
                // Even a failed call may have started a part of the copy.
                if was_tried && self.drain_own_work().is_err() {
                    pinned.abandon();
                }
                Err(TransferError { error, pinned })
            }
        }
    }
}

impl<T> Transfer<'_, T> {
    /// Whether the copy has finished.
    pub fn is_done(&self) -> Result<bool> {
        self.in_flight.end.is_done()
    }

    /// Waits for the copy and hands the pinned buffer back.
    pub fn wait(mut self) -> Result<PinnedBuffer<T>> {
        self.in_flight.end.wait()?;
        self.in_flight.sides = None;
        (self.in_flight.stream).take_panic_before(&self.in_flight.end)?;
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
        if let Some(sides) = self.sides.take() {
            let (end, stream) = (self.end.clone(), self.stream.clone());
            self.stream.device().release(move || {
                let ended = end.wait();
                drop_if_finished(&ended, sides);
                drop(stream);
                ended
            });
        }
    }
}

/// A [`Transfer`] that is being awaited. It gives the pinned buffer back.
///
/// Dropping it does not wait: the copy goes on, and its memory is freed when it ends.
/// With a [borrowed stream](Stream::borrow_raw) it does wait. The rest is as for [`Finished`].
#[must_use = "a future does nothing unless it is awaited"]
pub struct TransferFuture<'a, T> {
    finished: Finished,
    transfer: Option<Transfer<'a, T>>,
}

impl<'a, T> IntoFuture for Transfer<'a, T> {
    type Output = Result<PinnedBuffer<T>>;
    type IntoFuture = TransferFuture<'a, T>;

    fn into_future(mut self) -> TransferFuture<'a, T> {
        let InFlight { end, stream, sides } = &mut self.in_flight;
        // Nothing of a borrowed stream may be left to another thread, since its owner could end it first.
        let is_borrowed = |(memory, _): &(Arc<Allocation>, _)| memory.stream().is_borrowed();
        let hands_over = !stream.is_borrowed() && !sides.as_ref().is_some_and(is_borrowed);
        // The stream is held too, since the last of its clones would wait when dropped.
        let watched = stream.watch(end, hands_over.then(|| (sides.clone(), stream.clone())));
        if hands_over && watched.is_ok() {
            *sides = None;
        }
        TransferFuture {
            finished: watched.unwrap_or_else(Finished::failed),
            transfer: Some(self),
        }
    }
}

impl<T> Drop for TransferFuture<'_, T> {
    fn drop(&mut self) {
        let handed_over = self
            .transfer
            .take_if(|transfer| transfer.in_flight.sides.is_none());
        // Freeing pinned memory waits for the whole device.
        Inside::Postponing.run(|| drop(handed_over));
    }
}

// The elements are on the heap.
impl<T> Unpin for TransferFuture<'_, T> {}

impl<T> Future for TransferFuture<'_, T> {
    type Output = Result<PinnedBuffer<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(Pin::new(&mut self.finished).poll(context))?;
        let pinned = self.transfer.take().map(
            |Transfer {
                 in_flight, pinned, ..
             }| {
                let last_share = in_flight.sides.is_none().then(|| in_flight.stream.clone());
                drop(in_flight);
                // The last clone of a stream waits for its later work.
                Inside::Postponing.run(|| drop(last_share));
                pinned
            },
        );
        Poll::Ready(pinned.ok_or_else(|| Error::invalid_state("the transfer was awaited already")))
    }
}

impl<T> fmt::Debug for Transfer<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfer")
            .field("pinned", &self.pinned)
            .finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for TransferFuture<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TransferFuture")
            .field(&self.transfer)
            .finish()
    }
}

impl<T> TransferError<T> {
    /// Why the transfer did not start.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The pinned buffer. It is empty if the device faulted while it may have had the copy.
    pub fn into_buffer(self) -> PinnedBuffer<T> {
        self.pinned
    }
}

error_with_payload!(TransferError);
