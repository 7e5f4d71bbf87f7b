//! HIP's current device, kept for each thread, and the CUDA context that stands for it.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use hip_backend_common::call::{Status, call};
use hip_sys::hipError_t;

use crate::driver::{Cuda, Device};
use crate::sys::cuda::CUcontext;

thread_local! {
    pub(crate) static CURRENT_DEVICE: Cell<c_int> = const { Cell::new(0) };
}

impl Cuda {
    #[inline]
    pub fn current_device(&self) -> Status<&Device> {
        self.device(CURRENT_DEVICE.get())
    }

    /// The device's primary context, which the CUDA runtime and its libraries share.
    #[inline]
    pub fn context(&self, device: &Device) -> Status<CUcontext> {
        if let Some(&address) = device.context.get() {
            return Ok(address as CUcontext);
        }
        let mut context = ptr::null_mut();
        // SAFETY: the output is a local. Threads that race here get the same context.
        unsafe {
            self.driver
                .cuDevicePrimaryCtxRetain(&mut context, device.handle)
        }?;
        Ok(*device.context.get_or_init(|| context as usize) as CUcontext)
    }

    /// Makes the current device's context the thread's own. The driver is asked each time, since
    /// other users of CUDA in the process may have changed it.
    #[inline]
    pub fn bind(&self) -> Status {
        let wanted = self.context(self.current_device()?)?;
        let mut bound = ptr::null_mut();
        // SAFETY: the output is a local, and the context is never released.
        unsafe {
            self.driver.cuCtxGetCurrent(&mut bound)?;
            if bound != wanted {
                self.driver.cuCtxSetCurrent(wanted)?;
            }
        }
        Ok(())
    }
}

/// Runs the body of a call that needs the driver, but no context.
#[inline]
pub(crate) fn with_driver(body: impl FnOnce(&Cuda) -> Status) -> hipError_t {
    call(|| Cuda::get().map_err(|failure| failure.code).and_then(body))
}

/// Runs the body of a call in the context of the current device.
#[inline]
pub(crate) fn with_context(body: impl FnOnce(&Cuda) -> Status) -> hipError_t {
    with_driver(|cuda| {
        cuda.bind()?;
        body(cuda)
    })
}
