//! What the back end asks of the driver, seen from a fake one. The device suite shows what a GPU
//! makes of it, but cannot choose the kind of device or fill its memory.
#![cfg(target_os = "linux")]

/// Asserts the status of a HIP call, by default success.
macro_rules! answers {
    ($call:expr) => {
        answers!($call, hipSuccess)
    };
    ($call:expr, $status:ident) => {{
        // SAFETY: the tests pass live or null outputs, and the fake follows no handle.
        let status = unsafe { $call };
        assert_eq!(status, hip_sys::hipError_t::$status);
    }};
}

mod copies;
mod devices;
mod fake;
mod graphs;
mod launches;
mod managed;
mod memory;
mod streams;

fn handle<T>(number: usize) -> *mut T {
    std::ptr::without_provenance_mut(number)
}
