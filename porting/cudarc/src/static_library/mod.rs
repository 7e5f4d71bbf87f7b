//! The runtime of static libraries that the stand-in for cudaforge built. Its `include/redirect.h` leads
//! their calls here.
//!
//! C++ launchers rarely look at a status, so each failure also becomes the process's sticky error.

#![allow(non_snake_case)]

mod kernels;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::OnceLock;

use hip_safe::hip_sys::{self, dim3};
use hip_safe::{Buffer, Launch, UntypedArg};
use parking_lot::Mutex;

use crate::driver::DriverError;
use crate::driver::queue::{on_stream, stream_of};
use crate::driver::sys::{CUresult, CUstream};
use crate::poison;

type Result<T = ()> = std::result::Result<T, DriverError>;

const REMEDY: &str = "candle's quantised products can do without that library: call \
    candle_core::quantized::cuda::set_force_dmmv(true) before the first one";

thread_local! {
    /// What stood between `<<<` and `>>>`. A launch's arguments may launch too.
    static CONFIGURATIONS: RefCell<Vec<(dim3, dim3, usize, CUstream)>> = const { RefCell::new(Vec::new()) };
}

/// By their addresses.
static BUFFERS: Mutex<BTreeMap<usize, Buffer<u8>>> = Mutex::new(BTreeMap::new());

fn status_of(call: &str, work: impl FnOnce() -> Result) -> c_int {
    let Err(error) = poison::check().and_then(|()| work()) else {
        return 0;
    };
    let (status, cause) = (error.0, error.message());
    match status {
        CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU | CUresult::CUDA_ERROR_NOT_SUPPORTED => {
            poison::poison(format_args!(
                "{call} in a static CUDA library cannot run: {cause}. {REMEDY}"
            ));
        }
        _ => poison::poison(format_args!(
            "{call} in a static CUDA library failed: {cause}"
        )),
    }
    status as c_int
}

/// Stands for the body of a function that could not be built.
///
/// # Safety
/// Both are C strings.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudarc_refuse(function: *const c_char, reason: *const c_char) {
    // SAFETY: the caller's promise.
    let [function, reason] =
        [function, reason].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    status_of(&function, || {
        Err(DriverError::new(CUresult::CUDA_ERROR_NOT_SUPPORTED, reason))
    });
}

#[unsafe(no_mangle)]
extern "C" fn cudarc_ignore() -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn cudarc___hipPushCallConfiguration(
    grid: dim3,
    block: dim3,
    shared: usize,
    stream: CUstream,
) -> c_int {
    // A thread that is ending has no list, and its launch then fails.
    _ = CONFIGURATIONS.try_with(|all| all.borrow_mut().push((grid, block, shared, stream)));
    0
}

/// # Safety
/// Each pointer can be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudarc___hipPopCallConfiguration(
    grid: *mut dim3,
    block: *mut dim3,
    shared: *mut usize,
    stream: *mut CUstream,
) -> c_int {
    let last = CONFIGURATIONS
        .try_with(|all| all.borrow_mut().pop())
        .ok()
        .flatten();
    // SAFETY: the caller's promise. It passes these on whatever the status is, so they are always written.
    unsafe { (*grid, *block, *shared, *stream) = last.unwrap_or_default() };
    let missing = || {
        DriverError::new(
            CUresult::CUDA_ERROR_ILLEGAL_STATE,
            "it has no configuration",
        )
    };
    status_of("a launch", || last.map(drop).ok_or_else(missing))
}

/// # Safety
/// `args` has a pointer to each of the kernel's arguments, with which it is safe to run.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudarc_hipLaunchKernel(
    function: *const c_void,
    grid: dim3,
    block: dim3,
    args: *const *const u8,
    shared: usize,
    stream: CUstream,
) -> c_int {
    status_of("a launch", || {
        // An empty tensor leaves nothing unwritten.
        if [grid.x, grid.y, grid.z].contains(&0) {
            return Ok(());
        }
        on_stream(stream, |stream| {
            let loaded = kernels::load(function, stream.device())?;
            let argument = |(index, &size): (usize, &usize)| {
                // SAFETY: the sizes are those that the compiler gave these arguments.
                UntypedArg::value(unsafe {
                    std::slice::from_raw_parts(
                        (*args.add(index)).cast::<std::mem::MaybeUninit<u8>>(),
                        size,
                    )
                })
            };
            let args = Vec::from_iter(loaded.sizes.iter().enumerate().map(argument));
            let launch = Launch::new((grid.x, grid.y, grid.z), (block.x, block.y, block.z));
            // SAFETY: the caller's promise.
            Ok(unsafe {
                loaded
                    .kernel
                    .launch_untyped(stream, launch.shared_bytes(shared), &args)
            }?)
        })
    })
}

/// # Safety
/// `address` can be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudarc_hipMallocAsync(
    address: *mut *mut u8,
    bytes: usize,
    stream: CUstream,
) -> c_int {
    // SAFETY: the caller's promise.
    let address = unsafe {
        address.write(std::ptr::null_mut());
        &mut *address
    };
    status_of("cudaMallocAsync", || {
        // SAFETY: only the library's kernels read it.
        let mut buffer = unsafe { stream_of(stream)?.uninit::<u8>(bytes.max(1)) }?;
        *address = buffer.as_mut_ptr();
        BUFFERS.lock().insert(address.addr(), buffer);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudarc_hipFreeAsync(address: *mut u8, stream: CUstream) -> c_int {
    let buffer = BUFFERS.lock().remove(&address.addr());
    status_of("cudaFreeAsync", || match buffer {
        // The memory is reused in the order of its own stream.
        Some(buffer) if *buffer.stream() != stream_of(stream)? => {
            Ok(stream_of(stream)?.synchronize()?)
        }
        None if !address.is_null() => Err(DriverError::new(
            CUresult::CUDA_ERROR_INVALID_VALUE,
            format_args!("{address:?} is not from cudaMallocAsync"),
        )),
        _ => Ok(()),
    })
}

/// # Safety
/// The device's memory has these bytes, until the stream has set them.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudarc_hipMemsetAsync(
    address: *mut c_void,
    value: c_int,
    bytes: usize,
    stream: CUstream,
) -> c_int {
    status_of("cudaMemsetAsync", || {
        on_stream(stream, |stream| {
            // SAFETY: the caller's promise.
            let mut view =
                unsafe { hip_safe::ViewMut::from_raw(stream, address.cast::<u8>(), bytes) };
            match value as u8 {
                0 => Ok(view.zero()?),
                byte => Ok(view.copy_from_host(&vec![byte; bytes])?),
            }
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudarc_hipStreamSynchronize(stream: CUstream) -> c_int {
    status_of("cudaStreamSynchronize", || {
        on_stream(stream, |stream| Ok(stream.synchronize()?))
    })
}

/// # Safety
/// `device` can be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudarc_hipGetDevice(device: *mut c_int) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { hip_sys::hipGetDevice(device) }.0 as c_int
}

#[unsafe(no_mangle)]
extern "C" fn cudarc_hipGetLastError() -> c_int {
    poison::check().map_or_else(|error| error.0 as c_int, |()| 0)
}

#[unsafe(no_mangle)]
extern "C" fn cudarc_hipGetErrorString(status: c_int) -> *const c_char {
    static STICKY: OnceLock<CString> = OnceLock::new();
    match poison::check() {
        _ if status == 0 => c"no error",
        Ok(()) => c"unknown error",
        Err(error) => STICKY.get_or_init(|| CString::new(error.message()).unwrap_or_default()),
    }
    .as_ptr()
}
