use std::ffi::c_void;
use std::ptr::null_mut as null;

use hip_sys::*;

use super::bench::{Bench, on_second_device, out};
use super::{INVALID_HANDLE, INVALID_VALUE};
use crate::capturing::Track;
use crate::support::{Packed, made};

named! { hipError_t: NOT_FOUND = hipErrorNotFound, BAD_IMAGE = hipErrorInvalidImage }

const THREADS: hipFunction_attribute =
    hipFunction_attribute::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
const ONE: [u32; 3] = [1; 3];

rows! { it;
    load_to_nowhere: hipModuleLoadData(null(), it.code.as_bytes().as_ptr().cast()) => INVALID_VALUE;
    load_null: hipModuleLoadData(out!(), null()) => INVALID_VALUE;
    load_zeros: hipModuleLoadData(out!(), [0_u64; 512].as_ptr().cast()) => BAD_IMAGE;
    unload_null: hipModuleUnload(null()) => INVALID_HANDLE;
    unload_twice [CheckedHandles]: [load(it); 2].map(|module| hipModuleUnload(module))[1] => NOT_FOUND;

    kernel_to_nowhere: hipModuleGetFunction(null(), it.module, c"add".as_ptr()) => INVALID_VALUE;
    kernel_of_null: hipModuleGetFunction(out!(), null(), c"add".as_ptr()) => INVALID_HANDLE;
    kernel_null_name: hipModuleGetFunction(out!(), it.module, null()) => INVALID_VALUE;
    kernel_empty_name: hipModuleGetFunction(out!(), it.module, c"".as_ptr()) => INVALID_VALUE;
    kernel_absent: hipModuleGetFunction(out!(), it.module, c"absent".as_ptr()) => NOT_FOUND;
    kernel_that_is_a_helper: hipModuleGetFunction(out!(), it.module, c"helper".as_ptr()) => NOT_FOUND;
    variable_to_nowhere: hipModuleGetGlobal(null(), null(), it.module, c"table".as_ptr()) => INVALID_VALUE;
    variable_of_null: hipModuleGetGlobal(out!(), out!(), null(), c"table".as_ptr()) => INVALID_HANDLE;
    variable_null_name: hipModuleGetGlobal(out!(), out!(), it.module, null()) => INVALID_VALUE;
    variable_empty_name: hipModuleGetGlobal(out!(), out!(), it.module, c"".as_ptr()) => INVALID_VALUE;
    variable_absent: hipModuleGetGlobal(out!(), out!(), it.module, c"absent".as_ptr()) => NOT_FOUND;

    attribute_to_nowhere: hipFuncGetAttribute(null(), THREADS, it.add) => INVALID_VALUE;
    attribute_unknown: hipFuncGetAttribute(out!(), hipFunction_attribute(99), it.add) => INVALID_VALUE;
    attribute_of_null: hipFuncGetAttribute(out!(), THREADS, null()) => INVALID_HANDLE;
    occupancy_to_nowhere: hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(null(), it.add, 64, 0) => INVALID_VALUE;
    occupancy_of_null: hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(out!(), null(), 64, 0) => INVALID_VALUE;
    occupancy_of_empty_blocks: hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(out!(), it.add, 0, 0) => INVALID_VALUE;
    best_grid_to_nowhere: hipModuleOccupancyMaxPotentialBlockSize(null(), out!(), it.add, 0, 0) => INVALID_VALUE;
    best_block_to_nowhere: hipModuleOccupancyMaxPotentialBlockSize(out!(), null(), it.add, 0, 0) => INVALID_VALUE;
    best_shape_of_null: hipModuleOccupancyMaxPotentialBlockSize(out!(), out!(), null(), 0, 0) => INVALID_VALUE;

    launch_null: hipModuleLaunchKernel(null(), 1, 1, 1, 1, 1, 1, 0, it.stream, null(), null()) => INVALID_HANDLE;
    launch_empty_grid_x: shaped(it, [0, 1, 1], ONE, 0) => INVALID_VALUE;
    launch_empty_grid_y: shaped(it, [1, 0, 1], ONE, 0) => INVALID_VALUE;
    launch_empty_grid_z: shaped(it, [1, 1, 0], ONE, 0) => INVALID_VALUE;
    launch_empty_block_x: shaped(it, ONE, [0, 1, 1], 0) => INVALID_VALUE;
    launch_empty_block_y: shaped(it, ONE, [1, 0, 1], 0) => INVALID_VALUE;
    launch_empty_block_z: shaped(it, ONE, [1, 1, 0], 0) => INVALID_VALUE;
    launch_long_grid_x: shaped(it, [1 << 31, 1, 1], ONE, 0) => INVALID_VALUE;
    launch_long_grid_y: shaped(it, [1, 65537, 1], ONE, 0) => INVALID_VALUE;
    launch_long_grid_z: shaped(it, [1, 1, 65537], ONE, 0) => INVALID_VALUE;
    launch_long_block_x: shaped(it, ONE, [1025, 1, 1], 0) => INVALID_VALUE;
    launch_long_block_y: shaped(it, ONE, [1, 1025, 1], 0) => INVALID_VALUE;
    launch_long_block_z: shaped(it, ONE, [1, 1, 1025], 0) => INVALID_VALUE;
    launch_large_block: shaped(it, ONE, [11, 11, 11], 0) => INVALID_VALUE;
    launch_threads_beyond_32_bits: shaped(it, [1 << 22, 1, 1], [1024, 1, 1], 0) => INVALID_VALUE;
    launch_much_shared_memory: shaped(it, ONE, ONE, 1 << 20) => INVALID_VALUE;
    launch_without_arguments: add(it, null(), null()) => INVALID_VALUE;
    launch_with_both_lists: add(it, [it.pageable; 2].as_mut_ptr(), Packed::new(it.device.cast(), 1).extra().as_mut_ptr()) => INVALID_VALUE;
    launch_with_unknown_extra: add(it, null(), [null(); 5].as_mut_ptr()) => INVALID_VALUE;
    launch_on_another_device [TwoDevices]: hipModuleLaunchKernel(it.idle, 1, 1, 1, 1, 1, 1, 0, on_second_device(Track::new).stream, null(), null()) => INVALID_HANDLE;
}

fn load(it: &Bench) -> hipModule_t {
    made!(hipModuleLoadData(it.code.as_bytes().as_ptr().cast()))
}

fn shaped(it: &Bench, grid: [u32; 3], block: [u32; 3], shared: u32) -> hipError_t {
    let ([x, y, z], [i, j, k]) = (grid, block);
    unsafe { hipModuleLaunchKernel(it.idle, x, y, z, i, j, k, shared, it.stream, null(), null()) }
}

/// # Safety
/// The runtime refuses these lists.
unsafe fn add(it: &Bench, values: *mut *mut c_void, extra: *mut *mut c_void) -> hipError_t {
    unsafe { hipModuleLaunchKernel(it.add, 1, 1, 1, 1, 1, 1, 0, it.stream, values, extra) }
}
