//! Loads and starts the CUDA driver.

use std::error::Error;
use std::ffi::{c_char, c_int};
use std::mem;
use std::sync::OnceLock;

use hip_backend_common::call::Status;
use hip_backend_common::texts;
use hip_sys::hipError_t;
use libloading::Library;

use crate::sys::cuda::{CUdevice, CUdevice_attribute, Driver};

const OLDEST_VERSION: c_int = 12_000;
/// Not `libcuda.so`, which only developers have and which may be a toolkit's stub.
const LIBRARY: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};

/// The started driver.
pub(crate) struct Cuda {
    pub driver: Driver,
    /// 1000 times the major version plus 10 times the minor.
    pub version: c_int,
    pub devices: Vec<Device>,
}

pub(crate) struct Device {
    pub handle: CUdevice,
    /// The address of the primary context, retained at first use and never released.
    pub context: OnceLock<usize>,
}

/// Why the driver did not start.
pub(crate) struct Failure {
    pub code: hipError_t,
    pub reason: String,
}

impl Failure {
    pub fn new(code: hipError_t, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self { code, reason }
    }
}

impl Cuda {
    #[inline]
    pub fn get() -> Result<&'static Self, &'static Failure> {
        static CUDA: OnceLock<Result<Cuda, Failure>> = OnceLock::new();
        CUDA.get_or_init(Self::start).as_ref()
    }

    pub fn device(&self, ordinal: c_int) -> Status<&Device> {
        let device = usize::try_from(ordinal)
            .ok()
            .and_then(|index| self.devices.get(index));
        device.ok_or(hipError_t::hipErrorInvalidDevice)
    }

    pub fn attribute(&self, device: &Device, attribute: CUdevice_attribute) -> Status<c_int> {
        let mut value = 0;
        // SAFETY: the output is a local.
        unsafe {
            self.driver
                .cuDeviceGetAttribute(&mut value, attribute, device.handle)
        }?;
        Ok(value)
    }

    fn start() -> Result<Self, Failure> {
        let driver = load()?;
        let failed = |code| match code {
            hipError_t::hipErrorNoDevice => Failure::new(code, "the CUDA driver sees no GPU"),
            _ => Failure::new(code, format!("the CUDA driver did not start ({code})")),
        };
        let (mut version, mut count) = (0, 0);
        // SAFETY: the outputs are locals.
        unsafe {
            driver.cuDriverGetVersion(&mut version).map_err(failed)?;
            if version < OLDEST_VERSION {
                let major = version / 1000;
                let reason = format!("the driver is for CUDA {major}, and 12 or later is needed");
                return Err(Failure::new(hipError_t::hipErrorInsufficientDriver, reason));
            }
            driver.cuInit(0).map_err(failed)?;
            driver.cuDeviceGetCount(&mut count).map_err(failed)?;
        }
        let mut devices = Vec::new();
        for ordinal in 0..count {
            let mut handle = 0;
            // SAFETY: the output is a local.
            unsafe { driver.cuDeviceGet(&mut handle, ordinal) }.map_err(failed)?;
            devices.push(Device {
                handle,
                context: OnceLock::new(),
            });
        }
        if devices.is_empty() {
            return Err(failed(hipError_t::hipErrorNoDevice));
        }
        Ok(Self {
            driver,
            version,
            devices,
        })
    }
}

fn load() -> Result<Driver, Failure> {
    if cfg!(all(unix, target_feature = "crt-static")) {
        let reason = "a statically linked program (+crt-static) cannot load the CUDA driver";
        return Err(Failure::new(hipError_t::hipErrorNoDevice, reason));
    }
    // SAFETY: loading the driver only runs its initialisers.
    let library = unsafe { Library::new(LIBRARY) }.map_err(|error| {
        let cause = error.source().unwrap_or(&error);
        let reason = format!("the CUDA driver ({LIBRARY}) cannot be loaded: {cause}");
        Failure::new(hipError_t::hipErrorNoDevice, reason)
    })?;
    // SAFETY: a library of this name is the driver, and it is forgotten below.
    let driver = unsafe { Driver::resolve(&library) };
    mem::forget(library);
    driver.map_err(|name| {
        let reason = format!("the CUDA driver lacks {name}; CUDA 12 or later is needed");
        Failure::new(hipError_t::hipErrorInsufficientDriver, reason)
    })
}

/// The status of a driver that did not start gets the reason as its text.
pub(crate) unsafe extern "C" fn hipGetErrorString(code: hipError_t) -> *mut c_char {
    let failure = Cuda::get().err().filter(|failure| failure.code == code);
    texts::error_string(code, failure.map(|failure| &*failure.reason))
}
