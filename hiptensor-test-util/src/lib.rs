//! The `hiptensor-test-util` crate.
