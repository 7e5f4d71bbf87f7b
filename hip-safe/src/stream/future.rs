//! Awaiting a stream or a point in it.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::{fmt, process};

use parking_lot::Mutex;

use super::{Marker, Stream, WeakStream, drop_if_finished, panics, poller};
use crate::current::Inside;
use crate::{Error, Result};

/// Completes when the device reaches the point at which this future was made. See
/// [`Stream::finished`] and [`Event::finished`](crate::Event::finished).
///
/// It needs no particular executor, and dropping it neither waits nor stops the work. After a
/// kernel's fault it completes with the error. One thread watches the device for all futures, and
/// calls the waker, which must schedule the task and not run it.
#[must_use = "a future does nothing unless it is awaited"]
pub struct Finished(Result<Pending>);

struct Pending {
    signal: Arc<Mutex<Signal>>,
    weak: Arc<WeakStream>,
    /// The number of the awaited marker.
    marker: u64,
    /// A forked child has the future, but not the thread that would complete it.
    process: u32,
    /// Dropping a borrowed stream need not wait, and its markers count as reached after that.
    _borrowed: Option<Stream>,
}

// No panic leaves what is under its locks half changed.
impl UnwindSafe for Pending {}
impl RefUnwindSafe for Pending {}

#[derive(Default)]
struct Signal {
    outcome: Option<Result<()>>,
    waker: Option<Waker>,
}

impl Finished {
    pub(crate) fn failed(error: Error) -> Self {
        Self(Err(error))
    }
}

impl Future for Finished {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let pending = self.0.as_ref().map_err(Error::clone)?;
        if pending.process != process::id() {
            let message = "a forked process cannot await its parent's work";
            return Poll::Ready(Err(Error::invalid_state(message)));
        }
        // A waker is a user's code, which is cloned and dropped outside the lock.
        let mut waker = Some(context.waker().clone());
        let outcome = {
            let mut signal = pending.signal.lock();
            std::mem::swap(&mut signal.waker, &mut waker);
            signal.outcome.clone()
        };
        match outcome {
            None => Poll::Pending,
            Some(outcome) => {
                Poll::Ready(outcome.and_then(|()| panics::take(&pending.weak, pending.marker)))
            }
        }
    }
}

impl fmt::Debug for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finished").finish_non_exhaustive()
    }
}

impl Stream {
    /// A future that completes when all that [`synchronize`](Self::synchronize) would now wait for
    /// has finished.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> hip_safe::Result<()> {
    /// let stream = hip_safe::Device::new(0)?.stream()?;
    /// let mut values = stream.upload(&[1u8; 64])?;
    /// values.zero()?;
    /// stream.finished().await?;
    /// assert_eq!(values.to_vec()?, [0; 64]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn finished(&self) -> Finished {
        let watch_the_end = || {
            let (mut queue, _current) = self.immediate_queue("awaiting the stream")?;
            queue.follow_all_foreign()?;
            let end = Arc::new(queue.mark()?);
            drop(queue);
            self.watch(&end, ())
        };
        watch_the_end().unwrap_or_else(Finished::failed)
    }

    /// A future for one of this stream's markers, which holds `used` until the marker is reached. A fault
    /// leaks it.
    pub(crate) fn watch(
        &self,
        marker: &Arc<Marker>,
        used: impl Send + 'static,
    ) -> Result<Finished> {
        let _current = self.device().enter()?;
        let signal = Arc::new(Mutex::new(Signal::default()));
        let shared = signal.clone();
        poller::watch(marker.clone(), move |outcome| {
            Inside::Postponing.run(|| drop_if_finished(&outcome, used));
            let mut signal = shared.lock();
            signal.outcome = Some(outcome);
            let waker = signal.waker.take();
            drop(signal);
            // A waker may hold the last share of its task, and so of the task's buffers.
            Inside::Postponing.run(|| waker.into_iter().for_each(Waker::wake));
        })?;
        Ok(Finished(Ok(Pending {
            signal,
            weak: self.weak().clone(),
            marker: marker.number(),
            process: process::id(),
            _borrowed: self.is_borrowed().then(|| self.clone()),
        })))
    }
}
