//! Typed kernel handles and checked launches.

mod args;
mod launch;
mod params;

use std::marker::PhantomData;
use std::{fmt, ptr};

use hip_sys::{hipFunction_attribute, hipFunction_t, ihipModuleSymbol_t};

pub use args::{Arg, Args};
pub use launch::{Dims, Launch};
pub use params::{In, Out, Param, Params};

use crate::current::Handle;
use crate::error::{c_string, hip};
use crate::properties::unsigned;
use crate::{Module, Result, Stream};
use launch::Limits;

/// A kernel whose parameters were checked to be the tuple `P`. See [`Module::kernel`].
pub struct Kernel<P> {
    raw: Handle<ihipModuleSymbol_t>,
    module: Module,
    name: String,
    limits: Limits,
    params: PhantomData<fn(P)>,
}

impl Module {
    /// The kernel `name`, which is a symbol or a name expression (`hipModuleGetFunction`).
    ///
    /// `P` is a tuple with one type per parameter: [`In<T>`] for `const T*`, [`Out<T>`] for `T*`, and
    /// any [`Pod`](crate::Pod) type for a value. It is checked here, once, against the compiler's
    /// metadata: the number of parameters, their sizes, and which are pointers. The metadata has no
    /// types, so an `i32` passes for a `float`.
    pub fn kernel<P: Params>(&self, name: &str) -> Result<Kernel<P>> {
        let (description, part) = self.describe(name)?;
        params::check(name, description.args(), P::SHAPES)?;
        let symbol = c_string("the kernel's name", description.name())?;

        let _current = self.device().enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the handle is live, the name ends in NUL, and the other pointer is to a local.
        unsafe { hip!(hipModuleGetFunction(&mut raw, part, symbol.as_ptr())) }?;
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the function was just looked up, and the pointer is to a local.
            unsafe { hip!(hipFuncGetAttribute(&mut value, which, raw)) }.map(|()| unsigned(value))
        };
        let limits = Limits::new(
            self.device().properties(),
            attribute(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            attribute(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
        );
        let (raw, module) = (Handle::new(raw), self.clone());
        Ok(Kernel {
            raw,
            module,
            name: name.to_owned(),
            limits,
            params: PhantomData,
        })
    }
}

impl<P: Params> Kernel<P> {
    /// Adds one run of the kernel to `stream` (`hipModuleLaunchKernel`).
    ///
    /// `args` is a tuple: `&buffer` for an [`In`], `&mut buffer` for an [`Out`], or raw pointers, and
    /// values as they are. Buffers given by reference may be dropped at once; their memory lives until
    /// the kernel has run. An empty or oversized launch is refused.
    ///
    /// # Safety
    /// For this run, and for every replay if the stream is capturing:
    /// - The kernel stays within its buffers, does not write through an [`In`], and has no other
    ///   undefined behaviour with these arguments and this shape.
    /// - Memory behind raw pointers stays valid until the kernel has finished, and the host leaves
    ///   it alone until then.
    /// - For a buffer of another stream, the two streams are ordered with [`Stream::wait_for`] before
    ///   and after, so that no other access overlaps the kernel's.
    #[inline]
    pub unsafe fn launch(&self, stream: &Stream, launch: Launch, args: impl Args<P>) -> Result<()> {
        self.module.check_device_of(stream)?;
        let ([grid_x, grid_y, grid_z], [block_x, block_y, block_z], shared_bytes) = launch
            .checked(&self.limits)
            .map_err(|error| self.name_in(error))?;
        args.with_raw(|pointers, allocations| {
            let mut queue = stream.queue()?;
            for allocation in allocations.iter().flatten() {
                allocation.0.used_by(stream, &mut queue)?;
            }
            queue.keep_loaded(&self.module);
            // SAFETY: the handles are live and there is one pointer of the right size per parameter.
            // The caller vouches for the kernel.
            unsafe {
                hip!(hipModuleLaunchKernel(
                    self.raw.get(),
                    grid_x,
                    grid_y,
                    grid_z,
                    block_x,
                    block_y,
                    block_z,
                    shared_bytes,
                    queue.raw(),
                    pointers.as_mut_ptr(),
                    ptr::null_mut(),
                ))
            }
        })
        .map_err(|error| self.name_in(error))
    }
}

impl<P> Kernel<P> {
    #[cold]
    fn name_in(&self, error: crate::Error) -> crate::Error {
        error.during(format_args!("launching {}", self.name))
    }

    /// The most threads in one block of this kernel, given its registers and launch bounds.
    pub fn max_block_size(&self) -> u32 {
        self.limits.threads
    }

    /// How many blocks of this size one compute unit runs at once
    /// (`hipModuleOccupancyMaxActiveBlocksPerMultiprocessor`).
    pub fn active_blocks_per_compute_unit(
        &self,
        block_size: u32,
        shared_bytes: usize,
    ) -> Result<u32> {
        Launch::new(1, block_size)
            .shared_bytes(shared_bytes)
            .checked(&self.limits)?;
        let _current = self.module.device().enter()?;
        let mut blocks = 0;
        // SAFETY: the handle is live, and the pointer is to a local.
        unsafe {
            hip!(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.as_raw(),
                block_size.cast_signed(),
                shared_bytes,
            ))
        }?;
        Ok(unsigned(blocks))
    }

    /// The block size that keeps the device busiest (`hipModuleOccupancyMaxPotentialBlockSize`).
    pub fn suggested_block_size(&self, shared_bytes: usize) -> Result<u32> {
        Launch::new(1, 1)
            .shared_bytes(shared_bytes)
            .checked(&self.limits)?;
        let _current = self.module.device().enter()?;
        let (mut grid, mut block) = (0, 0);
        // SAFETY: the handle is live, and the pointers are to locals.
        unsafe {
            hip!(hipModuleOccupancyMaxPotentialBlockSize(
                &mut grid,
                &mut block,
                self.as_raw(),
                shared_bytes,
                self.limits.threads.cast_signed(),
            ))
        }?;
        Ok(unsigned(block))
    }

    /// The module that holds this kernel.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The handle, valid while the module lives.
    pub fn as_raw(&self) -> hipFunction_t {
        self.raw.get()
    }
}

impl<P> Clone for Kernel<P> {
    fn clone(&self) -> Self {
        Self {
            module: self.module.clone(),
            name: self.name.clone(),
            ..*self
        }
    }
}

impl<P> fmt::Debug for Kernel<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.name)
            .field("module", &self.module)
            .finish()
    }
}
