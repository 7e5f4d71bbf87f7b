//! The `hiprtc-sys` crate.
