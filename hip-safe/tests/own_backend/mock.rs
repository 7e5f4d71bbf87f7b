//! A back end that runs nothing, and that can fault as HIP 7 does: calls fail from then on, and
//! waits return while copies are still pending. Whoever queries an event meets a fault, and no
//! callback ever runs.
#![allow(non_snake_case)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_uint, c_void};

use hip_safe::hip_sys::backend::{self, Backend, Symbol};
use hip_safe::hip_sys::*;

pub const TARGET: &str = "mock";

thread_local! {
    /// Makes the next wait meet a fault. Each test's thread has a device of its own.
    pub static WILL_FAULT: Cell<bool> = const { Cell::new(false) };
    static HAS_FAULTED: Cell<bool> = const { Cell::new(false) };
    /// Where each copy writes.
    pub static DESTINATIONS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    pub static LAUNCHES: Cell<usize> = const { Cell::new(0) };
}

fn status() -> hipError_t {
    if HAS_FAULTED.get() {
        hipError_t::hipErrorIllegalAddress
    } else {
        hipError_t::hipSuccess
    }
}

fn wait() {
    HAS_FAULTED.set(HAS_FAULTED.get() || WILL_FAULT.get());
}

fn allocate(bytes: usize) -> *mut c_void {
    // SAFETY: the size is not zero.
    unsafe { System.alloc_zeroed(Layout::from_size_align(bytes.max(1), 256).unwrap()) }.cast()
}

fn properties() -> hipDeviceProp_t {
    let mut properties = hipDeviceProp_t {
        maxThreadsPerBlock: 64,
        maxThreadsDim: [64; 3],
        maxGridSize: [64; 3],
        ..Default::default()
    };
    properties.gcnArchName[..TARGET.len()].copy_from_slice(bytemuck::cast_slice(TARGET.as_bytes()));
    properties
}

macro_rules! mock {
    ($($name:ident($($parameter:tt: $kind:ty),*) $({ $action:expr })? $(=> $out:ident = $value:expr)?;)*) => {
        $(unsafe extern "C" fn $name($($parameter: $kind),*) -> hipError_t {
            $($action;)?
            $(let value = $value;
            // SAFETY: the caller passes a place for the result.
            unsafe { $out.write(value) };)?
            status()
        })*
        static HIP: &[Symbol] = hip_safe::hip_sys::symbols![$($name),*];
    };
}

mock! {
    hipGetDeviceCount(count: *mut c_int) => count = 1;
    hipGetDeviceProperties(out: *mut hipDeviceProp_t, _: c_int) => out = properties();
    hipGetDevice(device: *mut c_int) => device = 0;
    hipStreamCreateWithFlags(stream: *mut hipStream_t, _: c_uint) => stream = allocate(1).cast();
    hipStreamSynchronize(_: hipStream_t) { wait() };
    hipEventCreateWithFlags(event: *mut hipEvent_t, _: c_uint) => event = allocate(1).cast();
    hipEventRecord(_: hipEvent_t, _: hipStream_t);
    hipEventQuery(_: hipEvent_t) { HAS_FAULTED.set(true) };
    hipEventSynchronize(_: hipEvent_t) { wait() };
    hipMalloc(memory: *mut *mut c_void, bytes: usize) => memory = allocate(bytes);
    hipHostMalloc(memory: *mut *mut c_void, bytes: usize, _: c_uint) => memory = allocate(bytes);
    hipHostGetDevicePointer(mapped: *mut *mut c_void, host: *mut c_void, _: c_uint) => mapped = host;
    hipMemsetAsync(_: *mut c_void, _: c_int, _: usize, _: hipStream_t);
    hipMemcpyAsync(to: *mut c_void, _: *mut c_void, _: usize, _: hipMemcpyKind, _: hipStream_t) {
        DESTINATIONS.with_borrow_mut(|all| all.push(to.addr()))
    };
    hipModuleLoadData(module: *mut hipModule_t, _: *mut c_void) => module = allocate(1).cast();
    hipModuleGetFunction(function: *mut hipFunction_t, _: hipModule_t, _: *mut c_char)
        => function = allocate(1).cast();
    hipFuncGetAttribute(value: *mut c_int, _: hipFunction_attribute, _: hipFunction_t) => value = 64;
    hipModuleLaunchKernel(
        _: hipFunction_t, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint,
        _: hipStream_t, _: *mut *mut c_void, _: *mut *mut c_void
    ) { LAUNCHES.set(LAUNCHES.get() + 1) };
}

pub fn install() {
    // SAFETY: each function writes the results that it reports.
    static MOCK: Backend = unsafe { Backend::new("mock", HIP, &[], String::new) };
    backend::install(&MOCK).unwrap();
}
