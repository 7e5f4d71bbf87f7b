use std::time::{Duration, Instant};
use std::{env, io};

const VARIABLE: &str = "HIP_COMPILE_DEADLINE";
const DEFAULT: Duration = Duration::from_secs(600);
const OPTION: &str = "--deadline-ms=";

/// The time by which a compilation has to end.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    start: Instant,
    limit: Duration,
}

impl Deadline {
    /// That long from now.
    pub fn after(limit: Duration) -> Self {
        Self {
            start: Instant::now(),
            // A year is as good as for ever, and fits every clock.
            limit: limit.min(Duration::from_secs(365 * 24 * 3600)),
        }
    }

    /// The seconds in `HIP_COMPILE_DEADLINE` from now, or ten minutes.
    pub fn from_env() -> Result<Self, String> {
        let Some(text) = env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(Self::after(DEFAULT));
        };
        (text.to_string_lossy().trim().parse().ok())
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .filter(|limit| !limit.is_zero())
            .map(Self::after)
            .ok_or_else(|| {
                format!("{VARIABLE} is {text:?}; it must be a positive number of seconds")
            })
    }

    /// The hiprtc option that passes the deadline to a back end.
    pub fn to_option(self) -> String {
        // Rounded up, so that the back end never gives up first.
        format!(
            "{OPTION}{}",
            self.left().unwrap_or_default().as_millis() + 1
        )
    }

    /// Parts [`to_option`](Self::to_option) from the other options. Without it, as
    /// [`from_env`](Self::from_env).
    pub fn from_options(options: &[String]) -> Result<(Self, Vec<String>), String> {
        let limit = |option: &String| option.strip_prefix(OPTION)?.parse().ok();
        let deadline = match options.iter().find_map(limit) {
            Some(milliseconds) => Self::after(Duration::from_millis(milliseconds)),
            None => Self::from_env()?,
        };
        let others = options.iter().filter(|option| limit(option).is_none());
        Ok((deadline, others.cloned().collect()))
    }

    /// The time that is left, or [`missed`](Self::missed).
    pub fn left(self) -> io::Result<Duration> {
        (self.limit.checked_sub(self.start.elapsed()))
            .filter(|left| !left.is_zero())
            .ok_or_else(|| self.missed())
    }

    /// The error for a compiler that is still running.
    pub fn missed(self) -> io::Error {
        let message = format!(
            "the compiler had not finished at its deadline of {:?}; \
             Compiler::deadline or {VARIABLE} sets a longer one",
            self.limit
        );
        io::Error::new(io::ErrorKind::TimedOut, message)
    }
}
