//! Code that is loaded on a device.

use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use hip_sys::{hipModule_t, ihipModule_t};

use crate::code::Build;
use crate::current::{Handle, lock};
use crate::error::{c_string, hip};
use crate::memory::{Allocation, Owner};
use crate::{Buffer, Code, Device, Error, ErrorKind, Pod, Result, Stream};

/// Kernels and device variables, loaded on one device. Clones refer to the same module.
///
/// It stays loaded while a kernel, variable or pending launch needs it.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    raw: Handle<ihipModule_t>,
    device: Device,
    code: Code,
    build: Build,
    /// The addresses of the variables that have a buffer.
    claimed: Mutex<Vec<usize>>,
}

/// The sole right to one variable. Two buffers on two streams could race.
pub(crate) struct Variable {
    module: Module,
    address: usize,
}

impl Variable {
    fn claim(module: &Module, address: usize) -> Option<Self> {
        let mut claimed = lock(&module.0.claimed);
        (!claimed.contains(&address)).then(|| {
            claimed.push(address);
            Self {
                module: module.clone(),
                address,
            }
        })
    }
}

impl Drop for Variable {
    fn drop(&mut self) {
        lock(&self.module.0.claimed).retain(|&claimed| claimed != self.address);
    }
}

impl Device {
    /// Loads the build in `code` that fits this device (`hipModuleLoadData`).
    ///
    /// If none fits, it compiles the source that an ahead-of-time bundle may carry. Failing that, the
    /// error lists the targets that `code` has.
    pub fn load(self, code: &Code) -> Result<Module> {
        let build = code.build_for(self)?;
        let _current = self.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the image was checked to be whole, and outlives the module.
        unsafe { hip!(hipModuleLoadData(&mut raw, build.image.as_ptr().cast())) }?;
        let raw = Handle::new(raw);
        Ok(Module(Arc::new(Loaded {
            raw,
            device: self,
            code: code.clone(),
            build,
            claimed: Mutex::default(),
        })))
    }
}

impl Module {
    /// The device that the module is loaded on.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// The compiler's description of each kernel.
    pub fn kernels(&self) -> &[amdgpu_abi::Kernel] {
        &self.0.build.kernels
    }

    /// A `__device__` or `__constant__` variable, as a buffer on `stream` (`hipModuleGetGlobal`).
    ///
    /// `name` is a symbol or a name expression. A scalar is a buffer of one element. A variable has
    /// one buffer at a time.
    pub fn global<T: Pod>(&self, stream: &Stream, name: &str) -> Result<Buffer<T>> {
        self.check_device_of(stream)?;
        let symbol = c_string("the variable's name", self.symbol(name))?;
        let _current = self.device().enter()?;
        let (mut address, mut bytes) = (ptr::null_mut(), 0);
        // SAFETY: the handle is live, the name ends in NUL, and the other pointers are to locals.
        unsafe {
            hip!(hipModuleGetGlobal(
                &mut address,
                &mut bytes,
                self.as_raw(),
                symbol.as_ptr()
            ))
        }
        .map_err(|error| error.during(format_args!("looking up the variable {name}")))?;
        if bytes.checked_rem(size_of::<T>()) != Some(0) || !address.cast::<T>().is_aligned() {
            return Err(Error::invalid_input(format!(
                "the variable {name} has {bytes} bytes, which are not whole, aligned elements of {}",
                std::any::type_name::<T>()
            )));
        }
        let variable = Variable::claim(self, address.addr()).ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidState,
                format!("the variable {name} already has a buffer"),
            )
        })?;
        let allocation = Allocation::adopt(stream, address, Owner::Module(variable));
        Ok(Buffer::new(allocation, bytes / size_of::<T>()))
    }

    /// The handle, valid while a clone of this module lives.
    pub fn as_raw(&self) -> hipModule_t {
        self.0.raw.get()
    }

    fn symbol<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.code.lowered_name(name).unwrap_or(name)
    }

    pub(crate) fn describe(&self, name: &str) -> Result<&amdgpu_abi::Kernel> {
        let symbol = self.symbol(name);
        self.kernels()
            .iter()
            .find(|kernel| kernel.name() == symbol)
            .ok_or_else(|| {
                let names: Vec<_> = self
                    .kernels()
                    .iter()
                    .map(|kernel| self.0.code.readable_name(kernel.name()))
                    .collect();
                let mut message = format!(
                    "the module has no kernel {name}; it has [{}]",
                    names.join(", ")
                );
                if names.iter().any(|known| known.starts_with("_Z")) {
                    message +=
                        ". Declare the kernel extern \"C\", or compile with a name expression";
                }
                Error::new(ErrorKind::NotFound, message)
            })
    }

    #[inline]
    pub(crate) fn check_device_of(&self, stream: &Stream) -> Result<()> {
        let (loaded, used) = (self.device(), stream.device());
        if loaded == used {
            return Ok(());
        }
        Err(Error::invalid_input(format!(
            "the module is on {loaded}, but the stream is on {used}"
        )))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        let (raw, image) = (self.raw, self.build.image.clone());
        self.device.release(move || {
            // SAFETY: this was the last owner; streams and graphs hold one while its kernels may run.
            let unloaded = unsafe { hip!(hipModuleUnload(raw.get())) };
            drop(image);
            unloaded
        });
    }
}

impl PartialEq for Module {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Module {}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("device", &self.0.device)
            .field("raw", &self.0.raw)
            .finish()
    }
}
