#![doc = include_str!("../README.md")]

#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
compile_error!("the CPU back end needs Linux on x86-64 or AArch64");

mod api;
mod canary;
mod checks;
mod compiler;
mod executor;
mod libraries;
mod map_limit;
mod runtime;
mod settings;
mod target;

use std::fmt::Display;
use std::io::{self, Write};

use hip_backend_common::launch::MAX_BLOCK_THREADS;
use hip_sys::backend::Backend;

// SAFETY: each function keeps the contract of the HIP or hiprtc function of its name, or of `Reissue`.
static BACKEND: Backend = unsafe {
    Backend::new("cpu", api::HIP, api::HIPRTC, compiler::identity)
        .with_reissue(Some(api::memory::reissue))
}
.with_compiler_options(compiler::implicit_options)
.with_launch_checks(&api::launch_checks::Checks)
.with_libraries(libraries::ALL);

/// The back end, for [`hip_sys::backend::install`]. It starts nothing until its first call.
pub fn backend() -> &'static Backend {
    &BACKEND
}

/// The device's `gcnArchName`. It is the same whichever GPU the device stands for.
const TARGET: &str = "cpu";
const NO_LOADER: &str = "the CPU device loads kernels as shared libraries, \
                         which a statically linked program (+crt-static) cannot do";
const MAX_SHARED_BYTES: usize = 64 * 1024;
/// The unused bytes that follow each shared variable.
const SHARED_GAP_BYTES: usize = 4096;
/// Twice the private memory that an AMD GPU gives a thread. Only touched pages cost memory.
const STACK_BYTES: usize = 256 * 1024;
/// Code that is not optimised gives each scope's variables a place of their own.
const TRACED_STACK_BYTES: usize = 4 * STACK_BYTES;
/// What fresh memory holds: NaN in every float type, and -1 or the maximum in every integer type.
const POISON: u8 = 0xff;

type Result<T, E = hip_sys::hipError_t> = std::result::Result<T, E>;

/// Gives the detail that a status code has no room for.
fn explain(message: impl Display) {
    // With no standard error the status code still tells.
    let _ = io::stderr().write_all(format!("HIP CPU device: {message}\n").as_bytes());
}
