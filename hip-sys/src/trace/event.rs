//! Where a finished call goes: to a subscriber, to standard error, or into a buffer.

use std::cell::RefCell;
use std::fmt;
use std::io::Write;
use std::time::Duration;

use tracing::subscriber::NoSubscriber;

use super::filter;

thread_local! {
    /// The events so far, while this thread is inside [`divert`].
    static DIVERTED: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
}

/// No part holds a tab or a line break: strings are escaped.
pub struct Event<'a> {
    pub function: &'a str,
    pub arguments: &'a str,
    pub result: &'a str,
    pub duration_ns: u64,
}

impl<'a> Event<'a> {
    pub fn emit(&self) {
        if self.try_divert() {
            return;
        }
        let Self {
            function,
            arguments,
            result,
            duration_ns,
        } = *self;
        if tracing::dispatcher::get_default(|dispatch| dispatch.is::<NoSubscriber>()) {
            // One write keeps threads' lines apart, and a closed stderr is not worth a panic.
            let _ = std::io::stderr().write_all(format!("{self}\n").as_bytes());
        } else {
            tracing::info!(target: "hip_sys::trace", function, arguments, result, duration_ns, "{self}");
        }
    }

    fn try_divert(&self) -> bool {
        let Self {
            function,
            arguments,
            result,
            duration_ns,
        } = self;
        let append = |buffer: &mut Vec<u8>| {
            writeln!(buffer, "{function}\t{arguments}\t{result}\t{duration_ns}")
        };
        // Calls are also made while a thread's locals are being destroyed.
        DIVERTED
            .try_with(|diverted| diverted.borrow_mut().as_mut().map(append).is_some())
            .unwrap_or(false)
    }

    fn parse(line: &'a str) -> Option<Self> {
        let mut parts = line.split('\t');
        let (function, arguments, result) = (parts.next()?, parts.next()?, parts.next()?);
        Some(Self {
            function,
            arguments,
            result,
            duration_ns: parts.next()?.parse().ok()?,
        })
    }
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            function,
            arguments,
            result,
            duration_ns,
        } = self;
        write!(
            f,
            "{function}({arguments}) = {result} ({:.1?})",
            Duration::from_nanos(*duration_ns)
        )
    }
}

pub fn divert<R>(f: impl FnOnce() -> R) -> (R, Vec<u8>) {
    /// Ends the diversion even if `f` panics.
    struct Restore(Option<Vec<u8>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            let _ = DIVERTED.try_with(|diverted| diverted.replace(self.0.take()));
        }
    }
    let _restore = Restore(
        DIVERTED
            .try_with(|diverted| diverted.replace(Some(Vec::new())))
            .ok()
            .flatten(),
    );
    let result = f();
    (
        result,
        DIVERTED
            .try_with(RefCell::take)
            .ok()
            .flatten()
            .unwrap_or_default(),
    )
}

pub fn replay(events: &[u8]) {
    String::from_utf8_lossy(events)
        .lines()
        .filter_map(Event::parse)
        .filter(|event| filter::from_env().is_some_and(|it| it.selects(event.function)))
        .for_each(|event| event.emit());
}
