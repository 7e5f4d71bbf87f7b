//! The shape and the arguments of a launch, as AMD's runtime takes them.

use std::ffi::c_void;

use amdgpu_abi::Arg;
use hip_sys::{
    HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_END, hipError_t,
};

use crate::arguments::require;
use crate::call::Status;

pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65536, 65536];
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// The status for a bad shape when a graph's node is changed. A launch gives `hipErrorInvalidValue`.
pub const BAD_NODE_SHAPE: hipError_t = hipError_t::hipErrorInvalidConfiguration;

#[inline]
pub fn is_valid_shape(grid: [u32; 3], block: [u32; 3]) -> bool {
    let threads = block.into_iter().fold(1, u32::saturating_mul);
    // AMD counts the threads along each axis in 32 bits.
    let fits = |axis: usize| {
        (1..=MAX_GRID[axis]).contains(&grid[axis]) && grid[axis].checked_mul(block[axis]).is_some()
    };
    (1..=MAX_BLOCK_THREADS).contains(&threads) && (0..3).all(fits)
}

/// Runs `launch` with a pointer to each argument: the caller's `values`, or pointers into the buffer
/// that `extra` names. Only for the latter is the kernel's `layout` asked for.
///
/// # Safety
/// `extra` is null, or a list that ends with `HIP_LAUNCH_PARAM_END` and whose size, if any, is null
/// or readable.
#[inline]
pub unsafe fn with_arguments<T, L: AsRef<[Arg]>>(
    values: *mut *mut c_void,
    extra: *mut *mut c_void,
    layout: impl FnOnce() -> Status<L>,
    launch: impl FnOnce(*mut *mut c_void) -> Status<T>,
) -> Status<T> {
    if extra.is_null() {
        return launch(values);
    }
    require(values.is_null())?;
    // SAFETY: as the caller promises.
    launch(unsafe { unpack(extra, layout()?.as_ref()) }?.as_mut_ptr())
}

/// # Safety
/// As for [`with_arguments`], and `extra` is not null.
unsafe fn unpack(extra: *const *mut c_void, layout: &[Arg]) -> Status<Vec<*mut c_void>> {
    // SAFETY: each entry is read only if those before it did not end the list.
    let (buffer, bytes) = unsafe {
        // AMD's runtime takes them in this order only.
        require(
            *extra == HIP_LAUNCH_PARAM_BUFFER_POINTER
                && *extra.add(2) == HIP_LAUNCH_PARAM_BUFFER_SIZE
                && *extra.add(4) == HIP_LAUNCH_PARAM_END
                && !(*extra.add(3)).is_null(),
        )?;
        (
            *extra.add(1),
            (*extra.add(3)).cast::<usize>().read_unaligned(),
        )
    };
    let place = |arg: &Arg| {
        let offset = arg.offset() as usize;
        require(!buffer.is_null() && offset + arg.size() as usize <= bytes)?;
        Ok(buffer.wrapping_byte_add(offset))
    };
    layout.iter().map(place).collect()
}
