//! Code that is loaded on a device.

use std::ffi::{CStr, c_void};
use std::panic::RefUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::{fmt, ptr};

use hip_sys::{hipModule_t, ihipModule_t};
use parking_lot::Mutex;

use crate::code::Build;
use crate::current::Handle;
use crate::error::{c_string, hip};
use crate::kernel::checks;
use crate::memory::{Allocation, Owner};
use crate::stream::Queue;
use crate::{Buffer, Code, Device, Error, ErrorKind, Pod, Result, Stream, cleanup};

/// Kernels and device variables, loaded on one device. Clones refer to the same module.
///
/// It stays loaded while a kernel, variable or pending launch needs it.
#[derive(Clone)]
#[doc(alias("hipModule_t", "hipModuleUnload"))]
pub struct Module(Arc<Loaded>);

struct Loaded {
    device: Device,
    code: Code,
    /// One for each source file of a fat binary, and never none.
    parts: Vec<Part>,
    kernels: Vec<amdgpu_abi::Kernel>,
    /// The addresses of the variables that have a buffer.
    claimed: Mutex<Vec<usize>>,
    with_checks: OnceLock<Result<Option<Module>>>,
}

// No panic leaves what is under its lock half changed.
impl RefUnwindSafe for Loaded {}

/// One module of the runtime.
struct Part {
    raw: Handle<ihipModule_t>,
    device: Device,
    build: Build,
}

impl Part {
    fn load(device: Device, build: Build) -> Result<Self> {
        let _current = device.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the image was checked to be whole, and outlives the module.
        device.reclaiming(|| unsafe {
            hip!(hipModuleLoadData(&mut raw, build.image.as_ptr().cast()))
        })?;
        Ok(Self {
            raw: Handle::new(raw),
            device,
            build,
        })
    }

    /// A variable's address and size. The device must be current.
    fn variable(&self, symbol: &CStr) -> Result<(*mut c_void, usize)> {
        // AMD's runtime aborts on a symbol that is data and yet no variable, such as `kernel.kd`.
        if let Some(variables) = &self.build.variables
            && !variables
                .iter()
                .any(|name| name.as_bytes() == symbol.to_bytes())
        {
            let not_found = hip_sys::hipError_t::hipErrorNotFound;
            return Err(Error::from_status("hipModuleGetGlobal", not_found));
        }
        let (mut address, mut bytes) = (ptr::null_mut(), 0);
        // SAFETY: the handle is live, the name ends in NUL, and the other pointers are to locals.
        unsafe {
            hip!(hipModuleGetGlobal(
                &mut address,
                &mut bytes,
                self.raw.get(),
                symbol.as_ptr()
            ))
        }?;
        Ok((address, bytes))
    }
}

/// The sole right to one variable. Two buffers on two streams could race.
struct Variable {
    module: Module,
    address: usize,
}

impl Variable {
    fn claim(module: &Module, address: usize) -> Option<Self> {
        let mut claimed = module.0.claimed.lock();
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
        self.module
            .0
            .claimed
            .lock()
            .retain(|&claimed| claimed != self.address);
    }
}

impl Device {
    /// Loads the build in `code` that fits this device.
    ///
    /// If none fits, it compiles the source that an ahead-of-time bundle may carry. Failing that, the
    /// error lists the targets that `code` has. Of a fat binary it loads every source file's kernels.
    #[doc(alias = "hipModuleLoadData")]
    pub fn load(self, code: &Code) -> Result<Module> {
        let builds = code.builds_for(self)?;
        let kernels = builds.iter().flat_map(|build| build.kernels.iter());
        Ok(Module(Arc::new(Loaded {
            device: self,
            code: code.clone(),
            kernels: kernels.cloned().collect(),
            parts: builds
                .into_iter()
                .map(|build| Part::load(self, build))
                .collect::<Result<_>>()?,
            claimed: Mutex::default(),
            with_checks: OnceLock::new(),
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
        &self.0.kernels
    }

    /// A `__device__` or `__constant__` variable, as a buffer on `stream`.
    ///
    /// `name` is a symbol or a name expression. A scalar is a buffer of one element. A variable has
    /// one buffer at a time.
    #[doc(alias = "hipModuleGetGlobal")]
    pub fn global<T: Pod>(&self, stream: &Stream, name: &str) -> Result<Buffer<T>> {
        self.check_device_of(stream)?;
        let symbol = c_string("the variable's name", self.symbol(name))?;
        let _current = self.device().enter()?;
        let mut answers: Vec<_> = (self.0.parts.iter())
            .map(|part| part.variable(&symbol))
            .collect();
        answers.sort_by_key(Result::is_err);
        if answers.get(1).is_some_and(Result::is_ok) {
            return Err(ambiguous("variable", name));
        }
        let (address, bytes) = answers
            .swap_remove(0)
            .map_err(|error| error.during(format_args!("looking up the variable {name}")))?;
        if bytes.checked_rem(size_of::<T>()) != Some(0) || !address.cast::<T>().is_aligned() {
            return Err(Error::invalid_input(format!(
                "the variable {name} has {bytes} bytes, which are not whole, aligned elements of {}",
                std::any::type_name::<T>()
            )));
        }
        let variable = cleanup::retry_on(ErrorKind::InvalidState, || {
            Variable::claim(self, address.addr()).ok_or_else(|| {
                Error::invalid_state(format!("the variable {name} already has a buffer"))
            })
        })?;
        let allocation = Allocation::adopt(stream, address, Owner::Module(Box::new(variable)));
        Ok(Buffer::new(allocation, bytes / size_of::<T>()))
    }

    /// The handle, valid while a clone of this module lives.
    ///
    /// A fat binary has a handle for each source file, and this is the first.
    pub fn as_raw(&self) -> hipModule_t {
        self.0.parts[0].raw.get()
    }

    /// A second build with the back end's checks, if this one lacks them and can be replaced.
    pub(crate) fn with_checks(&self) -> Result<Option<Self>> {
        let build = || {
            let option = checks::offered().and_then(|checks| checks.option_for(self.as_raw()));
            let (Some(compiler), Some(option)) = (self.0.code.unchecked_source(), option) else {
                return Ok(None);
            };
            let code = compiler
                .clone()
                .checked_by(option)
                .compile_for(self.device());
            let code = code.map_err(|error| error.during("adding the checks to a module"))?;
            self.device().load(&code).map(Some)
        };
        self.0.with_checks.get_or_init(build).clone()
    }

    fn symbol<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.code.lowered_name(name).unwrap_or(name)
    }

    /// A kernel's description, and the handle of the part that holds it.
    pub(crate) fn describe(&self, name: &str) -> Result<(&amdgpu_abi::Kernel, hipModule_t)> {
        let symbol = self.symbol(name);
        let mut found = self.0.parts.iter().filter_map(|part| {
            let mut kernels = part.build.kernels.iter();
            let kernel = kernels.find(|kernel| kernel.name() == symbol)?;
            Some((kernel, part.raw.get()))
        });
        let first = found.next().ok_or_else(|| self.no_kernel(name))?;
        if found.next().is_some() && !has_one_definition(symbol) {
            return Err(ambiguous("kernel", name));
        }
        Ok(first)
    }

    fn no_kernel(&self, name: &str) -> Error {
        let code = &self.0.code;
        let elsewhere = code.targets_with(self.symbol(name)).join(", ");
        let names: Vec<_> = (self.kernels().iter())
            .map(|kernel| code.readable_name(kernel.name()))
            .collect();
        let mut message = format!(
            "the module has no kernel {name}; it has [{}]",
            names.join(", ")
        );
        if !elsewhere.is_empty() {
            message += &format!(". That kernel was compiled only for {elsewhere}");
        } else if names.iter().any(|known| known.starts_with("_Z")) {
            message += ". Declare the kernel extern \"C\", or compile with a name expression";
        }
        Error::new(ErrorKind::NotFound, message)
    }

    /// Keeps the module loaded for the launch that is being added.
    #[inline]
    pub(crate) fn keep_loaded(&self, queue: &mut Queue<'_>) {
        queue.keep(&self.0);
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

fn ambiguous(what: &str, name: &str) -> Error {
    Error::invalid_input(format!(
        "several source files of this binary each have a {what} {name} of their own"
    ))
}

/// Whether C++ makes all functions of this symbol the same, as it does for a template's instances.
/// It does not for those that are `static` or in an unnamed namespace.
fn has_one_definition(symbol: &str) -> bool {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return false;
    };
    let mut rest = mangled.trim_start_matches('N');
    // Each namespace is a length and a name. An L after them means `static`.
    loop {
        let name = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let length = rest[..rest.len() - name.len()].parse::<usize>().ok();
        match length.and_then(|length| name.get(length..)) {
            Some(after) => rest = after,
            None => return !rest.starts_with('L') && !symbol.contains("_GLOBAL__N"),
        }
    }
}

impl Drop for Part {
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
            .field("raw", &self.as_raw())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::has_one_definition;

    #[test]
    fn only_functions_with_external_cpp_linkage_are_the_same_in_every_file() {
        for shared in ["_Z5scaleIfEvPT_", "_ZN2ns4fillILi3EEEvPi", "_Z4LoopPi"] {
            assert!(has_one_definition(shared), "{shared}");
        }
        for own in [
            "scale",
            "_ZL5scalePf",
            "_ZN2nsL5scaleEPf",
            "_ZN12_GLOBAL__N_11kEPf",
        ] {
            assert!(!has_one_definition(own), "{own}");
        }
    }
}
