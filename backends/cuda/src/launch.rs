//! Kernel launches, and changes to those that a graph holds.

use std::ffi::{c_uint, c_void};
use std::ptr;

use hip_backend_common::arguments::{require, require_or};
use hip_backend_common::checks;
use hip_backend_common::launch::{BAD_NODE_SHAPE, is_valid_shape, with_arguments};
use hip_sys::{
    hipError_t, hipFunction_t, hipGraphExec_t, hipGraphNode_t, hipKernelNodeParams, hipStream_t,
};

use crate::context::with_context;
use crate::layouts;
use crate::sys::cuda::CUDA_KERNEL_NODE_PARAMS_v2;

pub(crate) unsafe extern "C" fn hipModuleLaunchKernel(
    function: hipFunction_t,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_bytes: c_uint,
    stream: hipStream_t,
    arguments: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> hipError_t {
    with_context(|cuda| {
        checks::handle(function)?;
        require(is_valid_shape(
            [grid_x, grid_y, grid_z],
            [block_x, block_y, block_z],
        ))?;
        // SAFETY: the caller vouches for the kernel, its arguments and the stream.
        unsafe {
            with_arguments(
                arguments,
                extra,
                || layouts::of(function),
                |arguments| {
                    cuda.driver.cuLaunchKernel(
                        function.cast(),
                        grid_x,
                        grid_y,
                        grid_z,
                        block_x,
                        block_y,
                        block_z,
                        shared_bytes,
                        stream.cast(),
                        arguments,
                        ptr::null_mut(),
                    )
                },
            )
        }
    })
}

#[cfg(hip_at_least = "5.7")]
pub(crate) unsafe extern "C" fn hipModuleLaunchCooperativeKernel(
    function: hipFunction_t,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_bytes: c_uint,
    stream: hipStream_t,
    arguments: *mut *mut c_void,
) -> hipError_t {
    with_context(|cuda| {
        checks::handle(function)?;
        require(is_valid_shape(
            [grid_x, grid_y, grid_z],
            [block_x, block_y, block_z],
        ))?;
        // SAFETY: the caller vouches for the kernel, its arguments and the stream.
        unsafe {
            cuda.driver.cuLaunchCooperativeKernel(
                function.cast(),
                grid_x,
                grid_y,
                grid_z,
                block_x,
                block_y,
                block_z,
                shared_bytes,
                stream.cast(),
                arguments,
            )
        }
    })
}

pub(crate) unsafe extern "C" fn hipGraphExecKernelNodeSetParams(
    executable: hipGraphExec_t,
    node: hipGraphNode_t,
    parameters: *mut hipKernelNodeParams,
) -> hipError_t {
    with_context(|cuda| {
        // SAFETY: the caller passes null or the parameters.
        let given = unsafe { parameters.as_ref() }.ok_or(hipError_t::hipErrorInvalidValue)?;
        require(!executable.is_null() && !node.is_null() && !given.func.is_null())?;
        let (grid, block) = (given.gridDim, given.blockDim);
        let is_valid = is_valid_shape([grid.x, grid.y, grid.z], [block.x, block.y, block.z]);
        require_or(is_valid, BAD_NODE_SHAPE)?;
        let parameters = |arguments| CUDA_KERNEL_NODE_PARAMS_v2 {
            // Every kernel here comes from a module, so this is a `hipFunction_t`.
            func: given.func.cast(),
            gridDimX: grid.x,
            gridDimY: grid.y,
            gridDimZ: grid.z,
            blockDimX: block.x,
            blockDimY: block.y,
            blockDimZ: block.z,
            sharedMemBytes: given.sharedMemBytes,
            kernelParams: arguments,
            ..Default::default()
        };
        // SAFETY: the caller vouches for the graph, the node, the kernel and its arguments.
        unsafe {
            with_arguments(
                given.kernelParams,
                given.extra,
                || layouts::of(given.func.cast()),
                |arguments| {
                    cuda.driver.cuGraphExecKernelNodeSetParams_v2(
                        executable.cast(),
                        node.cast(),
                        &parameters(arguments),
                    )
                },
            )
        }
    })
}
