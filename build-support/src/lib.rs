//! The `hip-build-support` crate.
