//! The `hip-backend-cuda` crate.
