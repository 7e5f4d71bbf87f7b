//! The `hip-fmt` crate.
