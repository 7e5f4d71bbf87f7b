//! Modules, and the kernels and variables in them.

use std::collections::BTreeMap;
use std::sync::Arc;

use amdgpu_abi::{Envelope, Kernel};
use cpp_demangle::{DemangleOptions, Symbol};
use hip_sys::hipError_t;

use super::device::Device;
use super::memory::{self, Region};
use crate::compiler::image::{self, Build};
use crate::compiler::load_time;
use crate::executor::{Entry, Library};
use crate::{MAX_BLOCK_THREADS, MAX_SHARED_BYTES, Result, TARGET, explain};

pub(crate) struct Function {
    pub kernel: Kernel,
    pub entry: Arc<Entry>,
    pub device: &'static Device,
}

impl Function {
    /// Its name as the source has it.
    pub fn readable_name(&self) -> String {
        let name = self.kernel.name();
        let options = DemangleOptions::new().no_params().no_return_type();
        let demangle = || Symbol::new(name).ok()?.demangle_with_options(&options).ok();
        let readable = name.starts_with("_Z").then(demangle).flatten();
        readable.unwrap_or_else(|| name.to_owned())
    }

    pub fn max_threads(&self) -> u32 {
        let bound = self.kernel.max_block_size();
        bound.unwrap_or(u32::MAX).min(MAX_BLOCK_THREADS)
    }

    pub fn max_dynamic_shared_bytes(&self) -> usize {
        MAX_SHARED_BYTES.saturating_sub(self.kernel.shared_bytes() as usize)
    }
}

pub(crate) struct Module {
    pub functions: Vec<Arc<Function>>,
    pub variables: BTreeMap<String, Arc<Region>>,
}

impl Module {
    /// # Safety
    /// An envelope for this target is one that this crate's compiler made.
    pub unsafe fn load(device: &'static Device, envelope: &Envelope<'_>) -> Result<Self> {
        if envelope.target() != TARGET {
            return Err(hipError_t::hipErrorNoBinaryForGpu);
        }
        let (description, bytes) =
            image::unpack(envelope.payload()).ok_or(hipError_t::hipErrorInvalidImage)?;
        // Saved code may come from a compiler that did not check.
        load_time::check_library(bytes).map_err(|message| {
            explain(format_args!("cannot load a module: {message}"));
            hipError_t::hipErrorInvalidImage
        })?;
        image::check_target(bytes).map_err(|message| {
            explain(format_args!("cannot load a module: {message}"));
            hipError_t::hipErrorNoBinaryForGpu
        })?;
        let mut builds = description.kernels.iter().map(|code| code.build);
        if device.settings.is_checking && builds.any(|build| build != Build::Checked) {
            explain("a module was compiled without HIP_CPU_CHECK=1, so it runs without the checks");
        }
        // SAFETY: as the caller promises.
        let library = Arc::new(
            unsafe { Library::load(bytes, &description) }.map_err(|error| {
                let cause = error
                    .source()
                    .map_or_else(|| error.to_string(), ToString::to_string);
                explain(format_args!(
                    "cannot load a module (TMPDIR must be writable and allow programs): {cause}"
                ));
                hipError_t::hipErrorSharedObjectInitFailed
            })?,
        );
        let functions = envelope
            .kernels()
            .iter()
            .zip(description.kernels)
            .map(|(kernel, code)| {
                Arc::new(Function {
                    kernel: kernel.clone(),
                    // SAFETY: both are of one payload.
                    entry: Arc::new(unsafe { Entry::new(Arc::clone(&library), code) }),
                    device,
                })
            });
        let variables = description.variables.into_iter().map(|variable| {
            let (start, bytes) = (library.address(variable.place), variable.place.bytes);
            (
                variable.name,
                memory::add_variable(device, &library, start, bytes, variable.is_writable),
            )
        });
        Ok(Self {
            functions: functions.collect(),
            variables: variables.collect(),
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        for variable in self.variables.values() {
            // Only an allocation has canaries, and so an error to give.
            let _ = variable.release();
        }
    }
}
