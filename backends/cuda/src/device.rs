//! Devices and their properties.

use std::ffi::{c_int, c_uint};

use hip_backend_common::arguments::{require, store};
use hip_backend_common::call::Status;
use hip_backend_common::checks;
use hip_backend_common::texts::c_chars;
use hip_sys::{hipDeviceProp_t, hipError_t};

use crate::context::{CURRENT_DEVICE, with_context, with_driver};
use crate::driver::{Cuda, Device};
use crate::sys::cuda::*;

pub(crate) unsafe extern "C" fn hipInit(flags: c_uint) -> hipError_t {
    with_driver(|_| require(flags == 0))
}

pub(crate) unsafe extern "C" fn hipGetDeviceCount(count: *mut c_int) -> hipError_t {
    let found = Cuda::get().map_or(0, |cuda| cuda.devices.len());
    // SAFETY: the caller passes a place for the result.
    let stored = unsafe { store(count, || Ok(found as c_int)) };
    with_driver(|_| stored)
}

pub(crate) unsafe extern "C" fn hipGetDevice(ordinal: *mut c_int) -> hipError_t {
    // SAFETY: the caller passes a place for the result.
    with_driver(|_| unsafe { store(ordinal, || Ok(CURRENT_DEVICE.get())) })
}

pub(crate) unsafe extern "C" fn hipSetDevice(ordinal: c_int) -> hipError_t {
    with_driver(|cuda| cuda.device(ordinal).map(|_| CURRENT_DEVICE.set(ordinal)))
}

pub(crate) unsafe extern "C" fn hipSetDeviceFlags(flags: c_uint) -> hipError_t {
    with_driver(|cuda| {
        let (schedule, device) = (checks::device_flags(flags)?, cuda.current_device()?);
        // Another user of the context may have asked for this one.
        let kept = cuda.context_flags(device)? & CU_CTX_LMEM_RESIZE_TO_MAX;
        // SAFETY: the call takes only numbers. The ways to wait have CUDA's values.
        unsafe {
            cuda.driver
                .cuDevicePrimaryCtxSetFlags_v2(device.handle, kept | schedule)
        }
    })
}

pub(crate) unsafe extern "C" fn hipGetDeviceFlags(flags: *mut c_uint) -> hipError_t {
    with_driver(|cuda| {
        let schedule = cuda.context_flags(cuda.current_device()?)? & CU_CTX_SCHED_MASK;
        // SAFETY: the caller passes a place for the result.
        unsafe { store(flags, || Ok(schedule)) }
    })
}

pub(crate) unsafe extern "C" fn hipDeviceSynchronize() -> hipError_t {
    // SAFETY: the call has no arguments.
    with_context(|cuda| unsafe { cuda.driver.cuCtxSynchronize() })
}

pub(crate) unsafe extern "C" fn hipDeviceCanAccessPeer(
    can: *mut c_int,
    ordinal: c_int,
    peer: c_int,
) -> hipError_t {
    with_driver(|cuda| {
        require(!can.is_null())?;
        let (device, peer) = (cuda.device(ordinal)?, cuda.device(peer)?);
        // SAFETY: the caller passes a place for the result.
        unsafe {
            cuda.driver
                .cuDeviceCanAccessPeer(can, device.handle, peer.handle)
        }
    })
}

pub(crate) unsafe extern "C" fn hipDeviceEnablePeerAccess(
    peer: c_int,
    flags: c_uint,
) -> hipError_t {
    with_context(|cuda| {
        require(flags == 0)?;
        if peer == CURRENT_DEVICE.get() {
            return Err(hipError_t::hipErrorInvalidDevice);
        }
        let peer = cuda.context(cuda.device(peer)?)?;
        // SAFETY: the context is never released.
        unsafe { cuda.driver.cuCtxEnablePeerAccess(peer, 0) }
    })
}

pub(crate) unsafe extern "C" fn hipGetDeviceProperties(
    properties: *mut hipDeviceProp_t,
    ordinal: c_int,
) -> hipError_t {
    with_driver(|cuda| {
        let found = cuda.properties(cuda.device(ordinal)?)?;
        // SAFETY: the caller passes a place for the result.
        unsafe { store(properties, || Ok(found)) }
    })
}

impl Cuda {
    /// The name that NVRTC knows the device by, such as `sm_90`.
    pub fn target(&self, device: &Device) -> Status<String> {
        let major = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(format!("sm_{major}{minor}"))
    }

    fn context_flags(&self, device: &Device) -> Status<c_uint> {
        let mut flags = 0;
        // SAFETY: the outputs are locals.
        unsafe {
            self.driver
                .cuDevicePrimaryCtxGetState(device.handle, &mut flags, &mut 0)
        }?;
        Ok(flags)
    }

    fn properties(&self, device: &Device) -> Status<hipDeviceProp_t> {
        let get = |attribute| self.attribute(device, attribute);
        let mut properties = hipDeviceProp_t {
            major: get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            minor: get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            sharedMemPerBlock: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
            totalConstMem: get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)? as usize,
            regsPerBlock: get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?,
            warpSize: get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
            maxThreadsPerBlock: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            maxThreadsDim: [
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            maxGridSize: [
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            multiProcessorCount: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            maxThreadsPerMultiProcessor: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            l2CacheSize: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            clockRate: get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?,
            memoryClockRate: get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?,
            memoryBusWidth: get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)?,
            // Where the driver's managed memory falls short of these, pinned memory stands in.
            managedMemory: 1,
            concurrentManagedAccess: 1,
            cooperativeLaunch: get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)?,
            concurrentKernels: get(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS)?,
            canMapHostMemory: get(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY)?,
            integrated: get(CU_DEVICE_ATTRIBUTE_INTEGRATED)?,
            pciDomainID: get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?,
            pciBusID: get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?,
            pciDeviceID: get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?,
            gcnArchName: c_chars(&self.target(device)?),
            ..Default::default()
        };
        let name_length = properties.name.len() as c_int - 1;
        // SAFETY: the outputs are fields of a local, and the name's length is passed with it.
        unsafe {
            self.driver.cuDeviceGetName(
                properties.name.as_mut_ptr(),
                name_length,
                device.handle,
            )?;
            self.driver
                .cuDeviceTotalMem_v2(&mut properties.totalGlobalMem, device.handle)?;
        }
        Ok(properties)
    }
}
