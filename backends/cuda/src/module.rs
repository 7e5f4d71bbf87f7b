//! Modules and their kernels. The handles are CUDA's own.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use hip_backend_common::arguments::{require, require_or};
use hip_backend_common::checks;
use hip_sys::{hipError_t, hipFunction_attribute, hipFunction_t, hipModule_t};

use crate::context::with_context;
use crate::layouts;
use crate::sys::cuda::*;

/// CUDA's attributes, in the order of HIP's numbers.
const FUNCTION_ATTRIBUTES: [CUfunction_attribute; 10] = [
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_NUM_REGS,
    CU_FUNC_ATTRIBUTE_PTX_VERSION,
    CU_FUNC_ATTRIBUTE_BINARY_VERSION,
    CU_FUNC_ATTRIBUTE_CACHE_MODE_CA,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
];

pub(crate) unsafe extern "C" fn hipModuleLoadData(
    module: *mut hipModule_t,
    image: *mut c_void,
) -> hipError_t {
    with_context(|cuda| {
        require(!module.is_null() && !image.is_null())?;
        // SAFETY: the caller passes a whole image.
        let envelope = unsafe { checks::envelope(image.cast()) }?;
        require_or(
            envelope.target().starts_with("sm_"),
            hipError_t::hipErrorNoBinaryForGpu,
        )?;
        // The copy is aligned, wherever the caller's image lies.
        let cubin = envelope.payload().to_vec();
        // SAFETY: the caller passes a place for the result, and the checksum vouches for the cubin.
        unsafe {
            cuda.driver
                .cuModuleLoadData(module.cast(), cubin.as_ptr().cast())?;
            layouts::add_module(*module, envelope.kernels().to_vec());
        }
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn hipModuleUnload(module: hipModule_t) -> hipError_t {
    with_context(|cuda| {
        checks::handle(module)?;
        // SAFETY: the caller gives up a live module.
        layouts::forget_while_unloading(module, || unsafe {
            cuda.driver.cuModuleUnload(module.cast())
        })
    })
}

pub(crate) unsafe extern "C" fn hipModuleGetFunction(
    function: *mut hipFunction_t,
    module: hipModule_t,
    name: *mut c_char,
) -> hipError_t {
    with_context(|cuda| {
        require(!function.is_null())?;
        // SAFETY: the caller passes a C string.
        let name = unsafe { checks::symbol_name(name) }?;
        checks::handle(module)?;
        let device = cuda.current_device()?;
        let limit = cuda.attribute(
            device,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        )?;
        let (driver, mut found, mut fixed) = (&cuda.driver, ptr::null_mut(), 0);
        // SAFETY: the caller passes a live module and a place for the result.
        unsafe {
            driver.cuModuleGetFunction(&mut found, module.cast(), name.as_ptr())?;
            // On AMD a launch may use all of the shared memory. CUDA stops at 48 KiB unless asked.
            driver.cuFuncGetAttribute(&mut fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found)?;
            driver.cuFuncSetAttribute(
                found,
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                limit - fixed,
            )?;
            function.write(found.cast());
        }
        layouts::add_function(module, name, found.cast());
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn hipModuleGetGlobal(
    address: *mut *mut c_void,
    bytes: *mut usize,
    module: hipModule_t,
    name: *mut c_char,
) -> hipError_t {
    with_context(|cuda| {
        require(!(address.is_null() && bytes.is_null()))?;
        // SAFETY: the caller passes a C string.
        let name = unsafe { checks::symbol_name(name) }?;
        checks::handle(module)?;
        // SAFETY: the caller passes a live module, and places that are null or valid.
        unsafe {
            cuda.driver
                .cuModuleGetGlobal_v2(address.cast(), bytes, module.cast(), name.as_ptr())
        }
        // That is the driver's answer to a kernel's name.
        .map_err(|code| match code {
            hipError_t::hipErrorInvalidValue => hipError_t::hipErrorNotFound,
            other => other,
        })
    })
}

pub(crate) unsafe extern "C" fn hipFuncGetAttribute(
    value: *mut c_int,
    attribute: hipFunction_attribute,
    function: hipFunction_t,
) -> hipError_t {
    with_context(|cuda| {
        require(!value.is_null())?;
        checks::handle(function)?;
        let attribute = *FUNCTION_ATTRIBUTES
            .get(attribute.0 as usize)
            .ok_or(hipError_t::hipErrorInvalidValue)?;
        // SAFETY: the caller passes a place for the result and a live kernel.
        unsafe {
            cuda.driver
                .cuFuncGetAttribute(value, attribute, function.cast())
        }
    })
}

pub(crate) unsafe extern "C" fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: *mut c_int,
    function: hipFunction_t,
    block_size: c_int,
    shared_bytes: usize,
) -> hipError_t {
    with_context(|cuda| {
        require(!blocks.is_null() && !function.is_null() && block_size > 0)?;
        // SAFETY: the caller passes a place for the result and a live kernel.
        unsafe {
            cuda.driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                blocks,
                function.cast(),
                block_size,
                shared_bytes,
            )
        }
    })
}

pub(crate) unsafe extern "C" fn hipModuleOccupancyMaxPotentialBlockSize(
    grid: *mut c_int,
    block: *mut c_int,
    function: hipFunction_t,
    shared_bytes: usize,
    block_limit: c_int,
) -> hipError_t {
    with_context(|cuda| {
        require(!grid.is_null() && !block.is_null() && !function.is_null())?;
        // SAFETY: the caller passes places for the results and a live kernel.
        unsafe {
            cuda.driver.cuOccupancyMaxPotentialBlockSize(
                grid,
                block,
                function.cast(),
                None,
                shared_bytes,
                block_limit,
            )
        }
    })
}
