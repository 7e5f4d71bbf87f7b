//! The thread that completes futures, by asking the runtime about their events.
//!
//! Host callbacks would not do. After a fault HIP 7 never calls them. And one for an earlier point
//! needs a stream that waits for it, which stalls every stream that shares its hardware queue.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Marker;
use crate::{Error, Result, background};

/// For this long after any news the thread does not sleep, since short work ends sooner than a sleep.
const SPIN: Duration = Duration::from_micros(100);
/// Later it sleeps for this part of the time since, which bounds how late it is.
const SLEEP_DIVISOR: u32 = 32;
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

struct Watch {
    marker: Arc<Marker>,
    complete: Box<dyn FnOnce(Result<()>) + Send>,
}

enum Message {
    Watch(Watch),
    /// It is dropped after the next look at every marker.
    CatchUp(Sender<()>),
}

static POLLER: Mutex<Option<Sender<Message>>> = Mutex::new(None);

/// Returns once the futures whose work has ended have let go of what they held.
pub(crate) fn catch_up() {
    let (sender, receiver) = mpsc::channel();
    let poller = POLLER.lock().clone();
    if poller.is_some_and(|poller| poller.send(Message::CatchUp(sender)).is_ok()) {
        // A user's waker may be holding the thread up.
        let _ = receiver.recv_timeout(Duration::from_secs(1));
    }
}

/// Calls `complete` on the poller's thread, once the marker is reached or the device has failed.
pub(super) fn watch(
    marker: Arc<Marker>,
    complete: impl FnOnce(Result<()>) + Send + 'static,
) -> Result<()> {
    let no_thread = |cause: &dyn std::fmt::Display| {
        Error::invalid_state(format_args!("no thread can wait for the device: {cause}"))
    };
    let sender = match &mut *POLLER.lock() {
        Some(sender) => sender.clone(),
        none => {
            let (sender, receiver) = mpsc::channel();
            background::spawn("hip-poller", move || run(&receiver))
                .map_err(|cause| no_thread(&cause))?;
            none.insert(sender).clone()
        }
    };
    let complete = Box::new(complete);
    (sender.send(Message::Watch(Watch { marker, complete }))).map_err(|cause| no_thread(&cause))
}

fn run(incoming: &Receiver<Message>) {
    // A stream reaches its markers in order, so only the first of each is asked about.
    let mut by_stream = HashMap::<usize, VecDeque<Watch>>::new();
    let mut last_news = Instant::now();
    loop {
        let quiet = last_news.elapsed();
        let first = if by_stream.is_empty() {
            incoming.recv().ok()
        } else if quiet < SPIN {
            thread::yield_now();
            None
        } else {
            (incoming.recv_timeout(LONGEST_SLEEP.min(quiet / SLEEP_DIVISOR))).ok()
        };
        let mut catching_up = Vec::new();
        for message in first.into_iter().chain(incoming.try_iter()) {
            let watch = match message {
                Message::Watch(watch) => watch,
                Message::CatchUp(waiter) => {
                    catching_up.push(waiter);
                    continue;
                }
            };
            let (stream, number) = watch.marker.position();
            let line = by_stream.entry(stream).or_default();
            let index = line.partition_point(|earlier| earlier.marker.position().1 <= number);
            line.insert(index, watch);
            last_news = Instant::now();
        }
        by_stream.retain(|_, line| {
            while let Some(outcome) = line.front().and_then(|watch| watch.marker.outcome())
                && let Some(Watch { marker, complete }) = line.pop_front()
            {
                drop(marker);
                background::survive(|| complete(outcome));
                last_news = Instant::now();
            }
            !line.is_empty()
        });
    }
}
