//! A kernel, and what can be asked about it.

use std::ffi::c_int;
use std::sync::Arc;

use hip_compile::cuda::ARCH;
use hip_safe::hip_sys::{self, hipFunction_attribute};
use hip_safe::{Device, DynamicKernel};

use super::sys::CUfunction_attribute::{self, *};
use super::sys::{CUoccupancy_flags, CUresult};
use super::{DriverError, Result};

/// A kernel. It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct CudaFunction(pub(super) Arc<DynamicKernel>);

macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident = $attribute:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Result<i32> {
            self.get_attribute($attribute)
        }
    )*};
}

impl CudaFunction {
    fn device(&self) -> Device {
        self.0.module().device()
    }

    fn ask_runtime(&self, attribute: hipFunction_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the kernel is live, and the pointer is to a local.
        let ask =
            || unsafe { hip_sys::hipFuncGetAttribute(&mut value, attribute, self.0.as_raw()) };
        self.device()
            .with_current(ask)?
            .result()
            .map_err(|status| {
                let message = format_args!("asking for {attribute} failed with {status}");
                DriverError::new(CUresult::CUDA_ERROR_NOT_SUPPORTED, message)
            })?;
        Ok(value)
    }

    /// A fact about the kernel on its device.
    pub fn get_attribute(&self, attribute: CUfunction_attribute) -> Result<i32> {
        match attribute {
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => Ok(self.0.max_block_size().cast_signed()),
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => {
                self.ask_runtime(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
            }
            CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => {
                self.ask_runtime(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)
            }
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => {
                self.ask_runtime(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
            }
            CU_FUNC_ATTRIBUTE_NUM_REGS => {
                self.ask_runtime(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_NUM_REGS)
            }
            CU_FUNC_ATTRIBUTE_PTX_VERSION | CU_FUNC_ATTRIBUTE_BINARY_VERSION => {
                Ok(ARCH.cast_signed() / 10)
            }
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                let all = self.device().properties().shared_bytes_per_block;
                Ok(all as i32 - self.shared_size_bytes()?)
            }
            // This is CUDA's number for no preference.
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => Ok(-1),
        }
    }

    /// Checks a setting. Every kernel may use all of a block's shared memory without asking, and
    /// none can have more. The carve-out is a hint, and is not used.
    pub fn set_attribute(&self, attribute: CUfunction_attribute, value: i32) -> Result<()> {
        let allowed = match attribute {
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => 0..=self.get_attribute(attribute)?,
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => -1..=100,
            _ => {
                return Err(DriverError::invalid_value(format_args!(
                    "{attribute:?} cannot be set"
                )));
            }
        };
        if allowed.contains(&value) {
            return Ok(());
        }
        Err(DriverError::invalid_value(format_args!(
            "{attribute:?} must lie in {allowed:?} on {}, but is {value}",
            self.device()
        )))
    }

    attributes! {
        /// The registers of one thread.
        num_regs = CU_FUNC_ATTRIBUTE_NUM_REGS;
        /// The static shared memory of one block.
        shared_size_bytes = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        /// The constant memory, as the runtime counts it.
        const_size_bytes = CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES;
        /// The private memory of one thread.
        local_size_bytes = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
        /// The most threads in one block.
        max_threads_per_block = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        /// The capability that the kernel was compiled as: 89.
        ptx_version = CU_FUNC_ATTRIBUTE_PTX_VERSION;
        /// The same as [`ptx_version`](Self::ptx_version).
        binary_version = CU_FUNC_ATTRIBUTE_BINARY_VERSION;
    }

    /// How many blocks of this size one compute unit runs at once.
    pub fn occupancy_max_active_blocks_per_multiprocessor(
        &self,
        block_size: u32,
        shared_bytes: usize,
        _flags: Option<CUoccupancy_flags>,
    ) -> Result<u32> {
        Ok(self
            .0
            .active_blocks_per_compute_unit(block_size, shared_bytes)?)
    }

    /// The smallest grid that fills the device, and the block size that keeps it busiest.
    ///
    /// A block's shared memory is what `shared_bytes_for` gives for its size; as in CUDA, that function
    /// overrides the fixed amount. A `limit` of 0 allows any block size.
    pub fn occupancy_max_potential_block_size(
        &self,
        shared_bytes_for: extern "C" fn(block_size: c_int) -> usize,
        _shared_bytes: usize,
        limit: u32,
        _flags: Option<CUoccupancy_flags>,
    ) -> Result<(u32, u32)> {
        let (facts, most) = (self.device().properties(), self.0.max_block_size());
        let most = if limit == 0 { most } else { most.min(limit) };
        let room = self.get_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)? as usize;
        let step = facts.wavefront_size;
        let mut best = (0, 0);
        for size in (1..=most.div_ceil(step)).map(|wavefronts| most.min(wavefronts * step)) {
            let shared_bytes = shared_bytes_for(size.cast_signed());
            if shared_bytes <= room {
                let blocks = self.0.active_blocks_per_compute_unit(size, shared_bytes)?;
                if blocks > 0 && blocks * size >= best.0 * best.1 {
                    best = (blocks, size);
                }
            }
        }
        Ok((best.0 * facts.compute_units, best.1))
    }
}
