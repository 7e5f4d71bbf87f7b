//! Where each loaded kernel has its arguments in a packed buffer.
//!
//! The driver takes such a buffer too, but it ends the list with another mark and has its own rules
//! for the size. Passing a pointer to each argument leaves AMD's rules as the only ones.

use std::collections::BTreeMap;
use std::ffi::CStr;

use amdgpu_abi::{Arg, Kernel};
use hip_backend_common::call::Status;
use hip_sys::{hipError_t, hipFunction_t, hipModule_t};
use parking_lot::Mutex;

static MODULES: Mutex<BTreeMap<usize, Loaded>> = Mutex::new(BTreeMap::new());

struct Loaded {
    kernels: Vec<Kernel>,
    /// The index in `kernels` of each handle that was given out.
    functions: BTreeMap<usize, usize>,
}

pub(crate) fn add_module(module: hipModule_t, kernels: Vec<Kernel>) {
    let functions = BTreeMap::new();
    let loaded = Loaded { kernels, functions };
    MODULES.lock().insert(module.addr(), loaded);
}

/// Runs `unload`. The module is forgotten first, since another thread may be given its handle
/// before `unload` has returned.
pub(crate) fn forget_while_unloading(
    module: hipModule_t,
    unload: impl FnOnce() -> Status,
) -> Status {
    let forgotten = MODULES.lock().remove_entry(&module.addr());
    unload().inspect_err(|_| MODULES.lock().extend(forgotten))
}

pub(crate) fn add_function(module: hipModule_t, name: &CStr, function: hipFunction_t) {
    if let Some(Loaded { kernels, functions }) = MODULES.lock().get_mut(&module.addr()) {
        let is_named = |kernel: &Kernel| kernel.name().as_bytes() == name.to_bytes();
        let index = kernels.iter().position(is_named);
        functions.extend(index.map(|index| (function.addr(), index)));
    }
}

/// The layout is unknown for a kernel that another user of CUDA loaded.
pub(crate) fn of(function: hipFunction_t) -> Status<Vec<Arg>> {
    let modules = MODULES.lock();
    let kernel = modules
        .values()
        .find_map(|loaded| loaded.kernels.get(*loaded.functions.get(&function.addr())?));
    (kernel.map(|kernel| kernel.args().to_vec())).ok_or(hipError_t::hipErrorNotSupported)
}
