//! Modules, launches and occupancy.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use amdgpu_abi::Arg;
use hip_backend_common::arguments::{require, require_or, store};
use hip_backend_common::call::call;
use hip_backend_common::handles::Handles;
use hip_backend_common::{checks, launch};
use hip_sys::{hipError_t, hipFunction_attribute, hipFunction_t, hipModule_t, hipStream_t};

use super::device::THREADS_PER_CORE;
use super::stream;
use crate::runtime::capture_rules;
use crate::runtime::device::Device;
use crate::runtime::fault;
use crate::runtime::launch::{ArgumentBlock, Launch};
use crate::runtime::module::{Function, Module};
use crate::runtime::operation::Operation;
use crate::{MAX_SHARED_BYTES, Result};

static MODULES: Handles<Loaded, hipError_t> = Handles::new(hipError_t::hipErrorInvalidHandle);
pub(super) static FUNCTIONS: Handles<Function, hipError_t> =
    Handles::new(hipError_t::hipErrorInvalidHandle);

/// A module, with the handle of each function by name.
struct Loaded {
    module: Module,
    functions: BTreeMap<String, usize>,
}

pub(super) fn is_stateless(module: hipModule_t) -> bool {
    MODULES.get(module).is_ok_and(|loaded| {
        let mut variables = loaded.module.variables.values();
        !variables.any(|variable| variable.is_writable())
    })
}

pub(super) unsafe extern "C" fn hipModuleLoadData(
    output: *mut hipModule_t,
    image: *mut c_void,
) -> hipError_t {
    call(|| {
        require(!output.is_null() && !image.is_null())?;
        // SAFETY: the caller passes a whole image, and vouches for the code in it.
        let module = unsafe {
            let envelope = checks::envelope(image.cast())?;
            Module::load(Device::current()?, &envelope)?
        };
        let handle = |function: &Arc<Function>| {
            let handle = FUNCTIONS.insert::<()>(Arc::clone(function));
            (function.kernel.name().to_owned(), handle.addr())
        };
        let functions = module.functions.iter().map(handle).collect();
        // SAFETY: the caller passes a place for the result.
        unsafe {
            store(output, || {
                Ok(MODULES.insert(Arc::new(Loaded { module, functions })))
            })
        }
    })
}

pub(super) unsafe extern "C" fn hipModuleUnload(module: hipModule_t) -> hipError_t {
    call(|| {
        checks::handle(module)?;
        capture_rules::refuse_if_strict()?;
        let loaded = MODULES
            .remove(module)
            .or(Err(hipError_t::hipErrorNotFound))?;
        let remove = |&handle| FUNCTIONS.remove::<()>(ptr::without_provenance_mut(handle));
        loaded
            .functions
            .values()
            .try_for_each(|handle| remove(handle).map(drop))
    })
}

pub(super) unsafe extern "C" fn hipModuleGetFunction(
    output: *mut hipFunction_t,
    module: hipModule_t,
    name: *mut c_char,
) -> hipError_t {
    // SAFETY: the caller passes a C string and a place for the result.
    call(|| unsafe {
        let (loaded, name) = (MODULES.get(module)?, checks::symbol_name(name)?);
        let handle = loaded.functions.get(&*name.to_string_lossy());
        let handle = handle.ok_or(hipError_t::hipErrorNotFound);
        store(output, || Ok(ptr::without_provenance_mut(*handle?)))
    })
}

pub(super) unsafe extern "C" fn hipModuleGetGlobal(
    address: *mut *mut c_void,
    bytes: *mut usize,
    module: hipModule_t,
    name: *mut c_char,
) -> hipError_t {
    // SAFETY: the caller passes a C string, and null or a place for each result.
    call(|| unsafe {
        let (loaded, name) = (MODULES.get(module)?, checks::symbol_name(name)?);
        let variable = loaded.module.variables.get(&*name.to_string_lossy());
        let variable = variable.ok_or(hipError_t::hipErrorNotFound)?;
        // Either result may be left out.
        let stored: Result<()> = store(address, || Ok(variable.start as _));
        stored.or(store(bytes, || Ok(variable.bytes)))
    })
}

pub(super) unsafe extern "C" fn hipModuleLaunchKernel(
    function: hipFunction_t,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_bytes: c_uint,
    stream: hipStream_t,
    values: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> hipError_t {
    call(|| {
        let stream = stream::resolve(stream)?;
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        require(launch::is_valid_shape(grid, block))?;
        // SAFETY: the caller passes the kernel's arguments in one of the two lists.
        let launch = unsafe { prepare(function, grid, block, shared_bytes, values, extra) }?;
        let is_loaded_there = launch.function.device.ordinal == stream.queue.device.ordinal;
        require_or(is_loaded_there, hipError_t::hipErrorInvalidHandle)?;
        stream.submit(Operation::Launch(Arc::new(launch)))
    })
}

/// Checks that the kernel takes a launch of this valid shape, and copies its arguments.
///
/// # Safety
/// `values` is null, or holds for each of the kernel's arguments null or a pointer to it. `extra` is
/// null or names a buffer with all of them.
pub(super) unsafe fn prepare(
    function: hipFunction_t,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: c_uint,
    values: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Result<Launch> {
    let (function, dynamic_shared_bytes) = (FUNCTIONS.get(function)?, shared_bytes as usize);
    require(dynamic_shared_bytes <= function.max_dynamic_shared_bytes())?;
    let (threads, bound) = (block.iter().product::<u32>(), function.max_threads());
    if threads > bound {
        let name = function.readable_name();
        let text = format!("kernel {name} takes at most {bound} threads in a block, not {threads}");
        return Err(fault::announce(hipError_t::hipErrorLaunchFailure, &text));
    }
    let args = function.kernel.args();
    let (views, finding) = super::launch_checks::views();
    Ok(Launch {
        // SAFETY: as the caller promises.
        arguments: unsafe {
            launch::with_arguments(values, extra, || Ok(args), |values| pack(args, values))
        }?,
        views,
        finding,
        function,
        grid,
        block,
        dynamic_shared_bytes,
    })
}

/// # Safety
/// `values` is null, or holds for each of `args` null or a pointer to that many bytes.
unsafe fn pack(args: &[Arg], values: *const *mut c_void) -> Result<Vec<ArgumentBlock>> {
    require(args.is_empty() || !values.is_null())?;
    let end = |arg: &Arg| arg.offset() as usize + arg.size() as usize;
    let bytes = args.iter().map(end).max().unwrap_or(0);
    let mut blocks = vec![ArgumentBlock([0; _]); bytes.div_ceil(size_of::<ArgumentBlock>())];
    for (number, arg) in args.iter().enumerate() {
        // SAFETY: as the caller promises, and the blocks cover every argument.
        unsafe {
            let value = *values.add(number);
            require(!value.is_null())?;
            let place = blocks.as_mut_ptr().cast::<u8>().add(arg.offset() as usize);
            place.copy_from(value.cast(), arg.size() as usize);
        }
    }
    Ok(blocks)
}

pub(super) unsafe extern "C" fn hipFuncGetAttribute(
    output: *mut c_int,
    attribute: hipFunction_attribute,
    function: hipFunction_t,
) -> hipError_t {
    use hipFunction_attribute as Attribute;
    call(|| {
        let function = FUNCTIONS.get(function)?;
        let value = match attribute {
            Attribute::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => function.max_threads() as c_int,
            Attribute::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => {
                function.kernel.shared_bytes() as c_int
            }
            Attribute::HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                function.max_dynamic_shared_bytes() as c_int
            }
            // Registers, scratch and versions have no meaning here.
            _ if attribute.0 < Attribute::HIP_FUNC_ATTRIBUTE_MAX.0 => 0,
            _ => return Err(hipError_t::hipErrorInvalidValue),
        };
        // SAFETY: the caller passes a place for the result.
        unsafe { store(output, || Ok(value)) }
    })
}

fn blocks_per_core(function: &Function, threads: c_int, dynamic_shared_bytes: usize) -> c_int {
    if threads as u32 > function.max_threads() {
        return 0;
    }
    let rounded = (threads as u32).next_multiple_of(function.device.settings.wavefront) as c_int;
    let shared = dynamic_shared_bytes.saturating_add(function.kernel.shared_bytes() as usize);
    (THREADS_PER_CORE / rounded).min((MAX_SHARED_BYTES / shared.max(1)) as c_int)
}

pub(super) unsafe extern "C" fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: *mut c_int,
    function: hipFunction_t,
    block_size: c_int,
    shared_bytes: usize,
) -> hipError_t {
    call(|| {
        require(block_size > 0 && !function.is_null())?;
        // SAFETY: the caller passes a place for the result.
        unsafe {
            store(blocks, || {
                Ok(blocks_per_core(
                    &*FUNCTIONS.get(function)?,
                    block_size,
                    shared_bytes,
                ))
            })
        }
    })
}

pub(super) unsafe extern "C" fn hipModuleOccupancyMaxPotentialBlockSize(
    grid: *mut c_int,
    block: *mut c_int,
    function: hipFunction_t,
    shared_bytes: usize,
    block_limit: c_int,
) -> hipError_t {
    call(|| {
        require(!function.is_null())?;
        let function = FUNCTIONS.get(function)?;
        let threads = (function.max_threads() as c_int).min(if block_limit > 0 {
            block_limit
        } else {
            c_int::MAX
        });
        let blocks = blocks_per_core(&function, threads, shared_bytes)
            * function.device.settings.cores as c_int;
        // SAFETY: the caller passes places for the results.
        unsafe { store(grid, || Ok(blocks)).and(store(block, || Ok(threads))) }
    })
}
