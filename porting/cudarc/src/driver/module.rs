//! Loaded kernels and variables.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::{fmt, ptr};

use hip_safe::{Buffer, Module};
use parking_lot::{Mutex, RwLock};

use super::memory::Memory;
use super::{CudaContext, CudaFunction, CudaStream, CudaView, CudaViewMut, Result};
use crate::nvrtc::Ptx;

/// The kernels and variables of one source, on one device.
pub struct CudaModule {
    module: Module,
    /// candle looks a kernel up for each launch.
    functions: RwLock<HashMap<Box<str>, CudaFunction>>,
    /// Views borrow these, so an entry never leaves, and its buffer never moves.
    globals: Mutex<HashMap<Box<str>, Arc<Buffer<u8>>>>,
}

// No panic leaves what is under its locks half changed.
impl std::panic::RefUnwindSafe for CudaModule {}

impl CudaContext {
    /// Compiles the source in `ptx` for this device, or finds it in the cache, and loads it.
    pub fn load_module(self: &Arc<Self>, ptx: Ptx) -> Result<Arc<CudaModule>> {
        Ok(Arc::new(CudaModule {
            module: self.device.load(&ptx.code_for(self.device)?)?,
            functions: RwLock::default(),
            globals: Mutex::default(),
        }))
    }
}

impl CudaModule {
    /// The kernel whose symbol is `name`.
    pub fn load_function(self: &Arc<Self>, name: &str) -> Result<CudaFunction> {
        if let Some(function) = self.functions.read().get(name) {
            return Ok(function.clone());
        }
        let function = CudaFunction(Arc::new(self.module.dynamic_kernel(name)?));
        self.functions.write().insert(name.into(), function.clone());
        Ok(function)
    }

    /// The bytes of a `__device__` or `__constant__` variable.
    pub fn get_global<'a>(
        self: &'a Arc<Self>,
        name: &str,
        stream: &'a Arc<CudaStream>,
    ) -> Result<CudaViewMut<'a, u8>> {
        let mut globals = self.globals.lock();
        let buffer = match globals.entry(name.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Arc::new(self.module.global(stream.hip(), name)?)),
        };
        // SAFETY: the buffer stays where it is, and unchanged, for as long as this module lives.
        let buffer: &'a Buffer<u8> = unsafe { &*ptr::from_ref(&**buffer) };
        Ok(CudaView::new(Memory::whole(buffer), buffer.len(), stream).mutable())
    }
}

impl fmt::Debug for CudaModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaModule").field(&self.module).finish()
    }
}
