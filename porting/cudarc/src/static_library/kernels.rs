//! The kernels that static libraries register as the program starts. Each file's are loaded on first use.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::Arc;

use hip_safe::{Code, Device, DynamicKernel, Module};
use parking_lot::Mutex;

use super::Result;
use crate::driver::DriverError;
use crate::driver::sys::CUresult;

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// What clang puts around a file's offload bundle.
#[repr(C)]
struct FatBinary {
    magic_and_version: [u32; 2],
    bundle: *const u8,
}

pub(super) struct Loaded {
    pub kernel: DynamicKernel,
    /// Of each argument, in bytes.
    pub sizes: Vec<usize>,
}

/// Addresses are the keys, with the device's number where there is a pair.
struct Registry {
    /// The bundle and the symbol of each function on the host.
    functions: BTreeMap<usize, (usize, String)>,
    modules: BTreeMap<(usize, usize), Module>,
    kernels: BTreeMap<(usize, usize), Arc<Loaded>>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    functions: BTreeMap::new(),
    modules: BTreeMap::new(),
    kernels: BTreeMap::new(),
});

/// The bundle's address serves as the file's handle.
#[unsafe(no_mangle)]
extern "C" fn cudarc___hipRegisterFatBinary(binary: &FatBinary) -> *const u8 {
    binary.bundle
}

/// # Safety
/// `bundle` is clang's and lasts as long as the program, and `symbol` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn cudarc___hipRegisterFunction(
    bundle: *const u8,
    function: *const c_void,
    symbol: *const c_char,
) {
    // SAFETY: the caller's promise.
    let symbol = unsafe { CStr::from_ptr(symbol) }
        .to_string_lossy()
        .into_owned();
    (REGISTRY.lock().functions).insert(function.addr(), (bundle.expose_provenance(), symbol));
}

/// The kernel that the host knows as `function`.
pub(super) fn load(function: *const c_void, device: Device) -> Result<Arc<Loaded>> {
    let mut registry = REGISTRY.lock();
    let key = (function.addr(), device.ordinal());
    if let Some(loaded) = registry.kernels.get(&key) {
        return Ok(loaded.clone());
    }
    let unknown = || DriverError::new(CUresult::CUDA_ERROR_NOT_FOUND, "the function is no kernel");
    let (bundle, symbol) = registry.functions.get(&key.0).ok_or_else(unknown)?.clone();
    let module = match registry.modules.get(&(bundle, key.1)) {
        Some(module) => module.clone(),
        // SAFETY: the bundle is part of the program, as its registration promised.
        None => device.load(&unsafe {
            Code::from_bytes(bytes_of(std::ptr::with_exposed_provenance(bundle))?)
        }?)?,
    };
    let kernel = module.dynamic_kernel(&symbol)?;
    let declared = module
        .kernels()
        .iter()
        .find(|kernel| kernel.name() == symbol);
    let sizes = declared
        .ok_or_else(unknown)?
        .args()
        .iter()
        .map(|arg| arg.size() as usize)
        .collect();
    let loaded = Arc::new(Loaded { kernel, sizes });
    registry.modules.insert((bundle, key.1), module);
    registry.kernels.insert(key, loaded.clone());
    Ok(loaded)
}

/// clang gives no length, so it comes from the table of entries: an offset, a size and an id for each.
///
/// # Safety
/// `bundle` is clang's, and lasts as long as the program.
unsafe fn bytes_of(bundle: *const u8) -> Result<&'static [u8]> {
    // SAFETY: every read is of the header that the magic announces, and the entries lie within the bundle.
    unsafe {
        if slice::from_raw_parts(bundle, BUNDLE_MAGIC.len()) != BUNDLE_MAGIC {
            let cause = "its kernels are compressed; build it without --offload-compress";
            return Err(DriverError::new(CUresult::CUDA_ERROR_INVALID_IMAGE, cause));
        }
        let number = |at: usize| bundle.add(at).cast::<u64>().read_unaligned() as usize;
        let (mut at, mut end) = (BUNDLE_MAGIC.len() + 8, 0);
        for _ in 0..number(BUNDLE_MAGIC.len()) {
            end = end.max(number(at) + number(at + 8));
            at += 24 + number(at + 16);
        }
        Ok(slice::from_raw_parts(bundle, end.max(at)))
    }
}
