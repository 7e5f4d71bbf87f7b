//! The `amdgpu-abi` crate.
