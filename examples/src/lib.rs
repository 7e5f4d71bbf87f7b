//! The `examples` crate.
