//! The `benchmarks` crate.
