//! Call tracing.
//!
//! With the `trace` feature, `HIP_TRACE` selects the calls of HIP and its libraries to log, on every back end:
//!
//! | `HIP_TRACE` | Logs |
//! |---|---|
//! | unset, empty or `0` | nothing |
//! | `1` | every call |
//! | `hipMalloc,hipMemcpy*` | these; `*` stands for any text |
//! | `-hipGetDevice,-hipSetDevice` | all but these |
//!
//! Each call gives one line when it returns. After `->` comes what a successful call wrote:
//!
//! ```text
//! hipMalloc(ptr=0x7ffd5c1e8a40->0x7f3a2c000000, size=4096) = hipSuccess (41.2µs)
//! ```
//!
//! A kernel's handle is followed by its name, as in `f=0x1080 "saxpy"`.
//!
//! The line is a [`tracing`](https://docs.rs/tracing) event at level `INFO` with the target
//! `hip_sys::trace`, and with the fields `function`, `arguments`, `result` and `duration_ns`. Where
//! there is no subscriber it goes to standard error. Without the feature no code is generated.

#[cfg(feature = "trace")]
#[doc(hidden)]
pub mod call;
#[cfg(feature = "trace")]
mod event;
#[cfg(feature = "trace")]
mod filter;

/// Emits calls that were made in another process. Each is a line of the function, arguments, result
/// and nanoseconds, between tabs. Anything else is skipped.
#[doc(hidden)]
#[cfg_attr(not(feature = "trace"), allow(unused_variables))]
pub fn replay(events: &[u8]) {
    #[cfg(feature = "trace")]
    event::replay(events);
}
