//! The `hip-safe` crate.
