//! Where a finished call goes: to a subscriber, or else to standard error.

use std::fmt;
use std::io::Write;
use std::time::Duration;

use tracing::subscriber::NoSubscriber;

use super::filter;

/// No part holds a tab or a line break: strings are escaped.
pub struct Event<'a> {
    pub function: &'a str,
    pub arguments: &'a str,
    pub result: &'a str,
    pub duration_ns: u64,
}

impl<'a> Event<'a> {
    pub fn emit(&self) {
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

pub fn replay(events: &[u8]) {
    String::from_utf8_lossy(events)
        .lines()
        .filter_map(Event::parse)
        .filter(|event| filter::from_env().is_some_and(|filter| filter.selects(event.function)))
        .for_each(|event| event.emit());
}
