//! The `device-tests` crate.
