//! The `hip-sys` crate.
