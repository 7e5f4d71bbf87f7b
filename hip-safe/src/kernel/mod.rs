//! Kernel handles and checked launches.

mod args;
mod call;
pub(crate) mod checks;
mod element;
mod launch;
mod params;
mod submit;
mod untyped;

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use hip_sys::{hipFunction_attribute, hipFunction_t, ihipModuleSymbol_t};

pub use args::{Arg, Args};
pub use call::{Call, CallArg, Dynamic, DynamicKernel};
pub(crate) use launch::Checked;
pub use launch::{Dims, Grid, Launch};
pub use params::{In, Out, Param, Params};
pub use untyped::UntypedArg;

use crate::current::Handle;
use crate::error::{c_string, hip};
use crate::properties::unsigned;
use crate::{Graph, KernelNode, Module, Result, Stream};
use launch::Limits;
use params::Signature;

/// A kernel whose parameters were checked to be the tuple `P`. See [`Module::kernel`], and
/// [`DynamicKernel`] for arguments that are chosen at run time.
#[doc(alias = "hipFunction_t")]
pub struct Kernel<P> {
    raw: Handle<ihipModuleSymbol_t>,
    module: Module,
    signature: Arc<Signature>,
    limits: Limits,
    /// Whether the back end wants to know more of each launch.
    is_checked: bool,
    /// Whether it may want to know more of some.
    has_checks: bool,
    params: PhantomData<fn(P)>,
}

impl Module {
    /// The kernel `name`, which is a symbol or a name expression.
    ///
    /// `P` is a tuple with one type per parameter: [`In<T>`] for `const T*`, [`Out<T>`] for `T*`, and
    /// `bool` or any [`Pod`](crate::Pod) type for a value. It is checked here, once: the number of
    /// parameters, their sizes, which are pointers, and the type of each number or of a pointer's elements.
    ///
    /// Signs may differ, and a pointer to bytes or to `void` goes with any pointer. A vector, an array or
    /// a complex number counts as its element, and another struct only by its size. Code from other tools
    /// records no types, so there an `i32` passes for a `float`.
    #[doc(alias = "hipModuleGetFunction")]
    pub fn kernel<P: Params>(&self, name: &str) -> Result<Kernel<P>> {
        let kernel = self.look_up(name)?;
        kernel.signature.check_count(P::SHAPES.len())?;
        for (index, shape) in P::SHAPES.iter().enumerate() {
            kernel.signature.check(index, shape)?;
        }
        Ok(kernel)
    }

    fn look_up<P>(&self, name: &str) -> Result<Kernel<P>> {
        let (description, part) = self.describe(name)?;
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
            signature: Arc::new(Signature::new(name, description)),
            limits,
            is_checked: checks::always_on().is_some(),
            has_checks: checks::offered().is_some(),
            params: PhantomData,
        })
    }
}

impl<P: Params> Kernel<P> {
    /// Adds one run of the kernel to `stream`.
    ///
    /// `args` is a tuple: `&buffer` for an [`In`], `&mut buffer` for an [`Out`], or raw pointers, and
    /// values as they are. Buffers given by reference may be dropped at once; their memory lives until
    /// the kernel has run. They may belong to other streams, and the launch then takes its turn with
    /// the work on them there. An empty or oversized launch is refused.
    ///
    /// # Safety
    /// For this run, and for every replay if the stream is capturing:
    /// - The kernel stays within its buffers, does not write through an [`In`], and has no other
    ///   undefined behaviour with these arguments and this shape.
    /// - Memory behind raw pointers stays valid until the kernel has finished, and the host and
    ///   other streams leave it alone until then.
    #[doc(alias("hipModuleLaunchKernel", "hipLaunchKernel"))]
    #[inline]
    pub unsafe fn launch(&self, stream: &Stream, launch: Launch, args: impl Args<P>) -> Result<()> {
        args.with_raw(|pointers, memory| {
            let uses = memory.iter().flatten().map(|backing| backing.0);
            // SAFETY: the arguments fit the parameters, and the caller vouches for the kernel.
            unsafe { self.submit(stream, launch, pointers, uses) }
        })
    }

    /// Gives a recorded launch of this kernel another shape and other arguments, for the replays
    /// that follow. The graph keeps the new buffers until the node's next update.
    ///
    /// An empty shape is refused, even `Launch::covering(0)`. About once in 30,000 updates the call
    /// waits for the stream, to give back the memory that AMD's runtime takes for each.
    ///
    /// ```
    /// # use hip_safe::{Device, Launch, Out, rtc::Compiler};
    /// # let device = Device::new(0)?;
    /// # let stream = device.stream()?;
    /// let source = r#"extern "C" __global__ void put(int* cache, int at) { cache[at] = at + 1; }"#;
    /// let module = device.load(&Compiler::new(source).compile_for(device)?)?;
    /// let put = module.kernel::<(Out<i32>, i32)>("put")?;
    /// let (mut cache, one) = (stream.zeros(3)?, Launch::new(1, 1));
    ///
    /// let mut node = None;
    /// let mut graph = stream.capture(|| {
    ///     // SAFETY: the position is in the cache.
    ///     unsafe { put.launch(&stream, one, (&mut cache, 0)) }?;
    ///     stream.last_launch().map(|launch| node = Some(launch))
    /// })?;
    /// for position in 0..3 {
    ///     // SAFETY: as above.
    ///     unsafe { put.update(&mut graph, node.unwrap(), one, (&mut cache, position)) }?;
    ///     graph.launch()?;
    /// }
    /// assert_eq!(cache.to_vec()?, [1, 2, 3]);
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    ///
    /// # Safety
    /// As for [`launch`](Self::launch), for every later replay. The graph's order stays as it was
    /// recorded, so the new memory must not conflict with what other streams of the capture use
    /// beside this node.
    #[doc(alias = "hipGraphExecKernelNodeSetParams")]
    pub unsafe fn update(
        &self,
        graph: &mut Graph,
        node: KernelNode,
        launch: Launch,
        args: impl Args<P>,
    ) -> Result<()> {
        args.with_raw(|pointers, memory| {
            let uses = memory.iter().flatten().map(|backing| backing.0);
            // SAFETY: the arguments fit the parameters, and the caller vouches for the kernel.
            unsafe { self.resubmit(graph, node, launch, pointers, uses) }
        })
    }
}

impl<P> Kernel<P> {
    /// The most threads in one block of this kernel, given its registers and launch bounds.
    pub fn max_block_size(&self) -> u32 {
        self.limits.threads
    }

    /// How many blocks of this size one compute unit runs at once.
    #[doc(alias = "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor")]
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

    /// The most blocks of this size in a [cooperative](Launch::cooperative) launch.
    pub fn max_cooperative_blocks(&self, block_size: u32, shared_bytes: usize) -> Result<u32> {
        self.check_cooperative()?;
        let compute_units = self.module.device().properties().compute_units;
        let each = self.active_blocks_per_compute_unit(block_size, shared_bytes)?;
        Ok(each.saturating_mul(compute_units))
    }

    /// The block size that keeps the device busiest.
    #[doc(alias = "hipModuleOccupancyMaxPotentialBlockSize")]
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
            signature: self.signature.clone(),
            ..*self
        }
    }
}

impl<P> fmt::Debug for Kernel<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.signature.name)
            .field("module", &self.module)
            .finish()
    }
}
