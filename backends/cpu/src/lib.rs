//! The `hip-backend-cpu` crate.
