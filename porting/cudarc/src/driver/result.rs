//! Questions about devices that need no context.

pub use super::error::DriverError;

/// Loads the runtime. Every other call does that too.
pub fn init() -> Result<(), DriverError> {
    device::get_count().map(drop)
}

/// Devices, by their numbers.
pub mod device {
    use std::ffi::c_int;

    use hip_compile::cuda::ARCH;
    use hip_safe::Device;

    use crate::driver::sys::{CUdevice, CUdevice_attribute, CUresult};
    use crate::driver::{DriverError, Result};

    fn find(ordinal: c_int) -> Result<Device> {
        let ordinal = usize::try_from(ordinal).map_err(|_| {
            let message = format_args!("there is no device {ordinal}");
            DriverError::new(CUresult::CUDA_ERROR_INVALID_DEVICE, message)
        })?;
        Ok(Device::new(ordinal)?)
    }

    /// The device with this number.
    pub fn get(ordinal: c_int) -> Result<CUdevice> {
        find(ordinal).map(Device::as_raw)
    }

    /// How many devices there are.
    pub fn get_count() -> Result<c_int> {
        Ok(Device::count()? as c_int)
    }

    /// The product's name.
    pub fn get_name(device: CUdevice) -> Result<String> {
        Ok(find(device)?.properties().name.clone())
    }

    /// The size of the device's memory in bytes.
    ///
    /// # Safety
    /// Any number will do. The function is unsafe because the original is.
    pub unsafe fn total_mem(device: CUdevice) -> Result<usize> {
        Ok(find(device)?.properties().total_memory)
    }

    /// As [`CudaContext::attribute`](crate::driver::CudaContext::attribute).
    ///
    /// # Safety
    /// Any number will do. The function is unsafe because the original is.
    pub unsafe fn get_attribute(device: CUdevice, attribute: CUdevice_attribute) -> Result<i32> {
        Ok(attribute_of(find(device)?, attribute))
    }

    pub(in crate::driver) fn attribute_of(device: Device, attribute: CUdevice_attribute) -> i32 {
        use CUdevice_attribute::*;
        let facts = device.properties();
        let value = match attribute {
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK => facts.max_threads_per_block,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X => facts.max_block[0],
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y => facts.max_block[1],
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z => facts.max_block[2],
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X => facts.max_grid[0],
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y => facts.max_grid[1],
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z => facts.max_grid[2],
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
            | CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN => {
                facts.shared_bytes_per_block as u32
            }
            // These three are what kernels see, whatever the hardware has.
            CU_DEVICE_ATTRIBUTE_WARP_SIZE => 32,
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => ARCH / 100,
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => ARCH / 10 % 10,
            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => facts.compute_units,
            CU_DEVICE_ATTRIBUTE_INTEGRATED => facts.integrated.into(),
            CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID => facts.pci_address[0],
            CU_DEVICE_ATTRIBUTE_PCI_BUS_ID => facts.pci_address[1],
            CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID => facts.pci_address[2],
            CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE => facts.l2_cache_bytes as u32,
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR => {
                facts.max_threads_per_compute_unit
            }
            CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH => facts.cooperative_launch.into(),
        };
        value.try_into().unwrap_or(i32::MAX)
    }
}
