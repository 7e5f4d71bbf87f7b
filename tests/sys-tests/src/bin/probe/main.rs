//! Takes the steps named by its arguments and prints a line for each. A process loads its runtime
//! only once, so each test of loading needs a process of its own.

#![allow(non_snake_case)]

mod libraries;

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use hip_sys::backend::{self, Backend, Symbol};
use hip_sys::hipError_t;
use hiprtc_sys::hiprtcResult;
use tracing::span;

mod stand_in {
    use super::*;

    pub unsafe extern "C" fn hipGetDeviceCount(count: *mut c_int) -> hipError_t {
        // SAFETY: the caller passes room for an int.
        unsafe { count.write(42) };
        hipError_t::hipSuccess
    }

    pub unsafe extern "C" fn hipMalloc(pointer: *mut *mut c_void, size: usize) -> hipError_t {
        if size > 4096 {
            return hipError_t::hipErrorOutOfMemory;
        }
        // SAFETY: the caller passes room for a pointer.
        unsafe { pointer.write(std::ptr::without_provenance_mut(0xabc000)) };
        hipError_t::hipSuccess
    }

    pub unsafe extern "C" fn hipGetDeviceProperties(
        _: *mut hip_sys::hipDeviceProp_t,
        _: c_int,
    ) -> hipError_t {
        hipError_t::hipErrorInvalidDevice
    }

    pub unsafe extern "C" fn hipModuleLoad(
        _: *mut hip_sys::hipModule_t,
        _: *mut c_char,
    ) -> hipError_t {
        hipError_t::hipErrorFileNotFound
    }

    pub unsafe extern "C" fn hiprtcVersion(major: *mut c_int, _: *mut c_int) -> hiprtcResult {
        // SAFETY: the caller passes room for an int.
        unsafe { major.write(42) };
        hiprtcResult::HIPRTC_SUCCESS
    }
}

static HIP: &[Symbol] = hip_sys::symbols![
    stand_in::hipGetDeviceCount,
    stand_in::hipGetDeviceProperties,
    stand_in::hipMalloc,
    crate::stand_in::hipModuleLoad,
    #[cfg(hip_at_least = "99.0")]
    stand_in::hipNotYetInvented,
];
static HIPRTC: &[Symbol] = hiprtc_sys::symbols![stand_in::hiprtcVersion];
// SAFETY: only this program calls them.
static STAND_IN: Backend = unsafe { Backend::new("stand-in", HIP, HIPRTC, String::new) }
    .with_libraries(libraries::REPLACEMENTS);
// SAFETY: it has no functions.
static EMPTY: Backend = unsafe { Backend::new("empty", &[], &[], String::new) };

/// Prints each event's target and fields.
struct Printer;

impl tracing::Subscriber for Printer {
    fn event(&self, event: &tracing::Event<'_>) {
        print!("event {}", event.metadata().target());
        event.record(
            &mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                print!(" | {field}={value:?}");
            },
        );
        println!();
    }
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

fn main() {
    for argument in std::env::args().skip(1) {
        let (name, value) = argument.split_once('=').unwrap_or((&argument, ""));
        println!("{}", step(name, value));
    }
}

fn step(name: &str, value: &str) -> String {
    let failure = |error: hip_sys::LoadError| format!("{:?}: {error}", error.kind());
    match name {
        "bindings" => hip_sys::BINDINGS.to_string(),
        "load" => hip_sys::load().map_or_else(failure, |runtime| {
            let how = if runtime.was_already_loaded() {
                "adopted"
            } else {
                "loaded"
            };
            format!("{how} {} {}", runtime.version(), runtime.path().display())
        }),
        "load-hiprtc" => {
            hiprtc_sys::load().map_or_else(failure, |hiprtc| format!("{:?}", hiprtc.files()))
        }
        "processors" => hiprtc_sys::load()
            .and_then(|rtc| rtc.processors())
            .map_or_else(failure, |all| all.join(" ")),
        "refused" => {
            hip_sys::load().map_or_else(failure, |runtime| runtime.refused_functions().join(" "))
        }
        "available" => {
            (hip_sys::is_available(value) || hiprtc_sys::is_available(value)).to_string()
        }
        "install" => {
            let backend = if value == "empty" { &EMPTY } else { &STAND_IN };
            backend::install(backend)
                .map_or_else(|error| error.to_string(), |()| "installed".to_owned())
        }
        "runtimes" => {
            let maps =
                std::fs::read_to_string("/proc/self/maps").expect("Linux lists the mappings");
            let mut files: Vec<_> = maps
                .split_whitespace()
                .filter(|word| word.contains("libamdhip64"))
                .collect();
            files.dedup();
            files.len().to_string()
        }
        "subscribe" => format!("{:?}", tracing::subscriber::set_global_default(Printer)),
        "replay" => format!("{:?}", hip_sys::trace::replay(value.as_bytes())),
        _ => libraries::step(name, value).unwrap_or_else(|| call(name, value)),
    }
}

fn call(name: &str, value: &str) -> String {
    let (mut number, mut other) = (0, 0);
    // SAFETY: the process has one thread, every pointer leads to a live value of its type or is
    // one that the mocks ignore, and the only library opened is a mock.
    unsafe {
        match name {
            "count" => format!("{} {number}", hip_sys::hipGetDeviceCount(&mut number)),
            "properties" => hip_sys::hipGetDeviceProperties(&mut Default::default(), 0).to_string(),
            "malloc" => {
                hip_sys::hipMalloc(&mut null_mut(), value.parse().expect("a size")).to_string()
            }
            "module" => {
                let path = CString::new(value).expect("arguments hold no NUL");
                hip_sys::hipModuleLoad(&mut null_mut(), path.as_ptr()).to_string()
            }
            "api-version" => hip_sys::hipCtxGetApiVersion(null_mut(), null_mut()).to_string(),
            "error-name" => format!(
                "{:?}",
                CStr::from_ptr(hip_sys::hipGetErrorName(hipError_t::hipSuccess))
            ),
            "hiprtc-version" => format!(
                "{} {number}",
                hiprtc_sys::hiprtcVersion(&mut number, &mut other)
            ),
            "dlopen" => format!(
                "{:?}",
                libloading::Library::new(value).map(std::mem::forget)
            ),
            _ => panic!("there is no step {name}"),
        }
    }
}
