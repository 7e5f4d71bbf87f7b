//! Launches: their shape, and their arguments one by one.

use hip_safe::{Launch, UntypedArg};

use super::sys::CUevent_flags;
use super::{
    CudaEvent, CudaFunction, CudaSlice, CudaStream, CudaView, CudaViewMut, DeviceRepr, DeviceSlice,
    Result,
};

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct LaunchConfig {
    /// The blocks in x, y and z.
    pub grid_dim: (u32, u32, u32),
    /// The threads of a block in x, y and z.
    pub block_dim: (u32, u32, u32),
    /// The size of the kernel's `extern __shared__` array.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// At least `n` threads, in blocks of 1024.
    pub fn for_num_elems(n: u32) -> Self {
        Self {
            grid_dim: (n.div_ceil(1024), 1, 1),
            block_dim: (1024, 1, 1),
            shared_mem_bytes: 0,
        }
    }

    fn shape(self) -> Launch {
        Launch::new(self.grid_dim, self.block_dim).shared_bytes(self.shared_mem_bytes as usize)
    }
}

/// A launch that is being put together. Add its arguments with [`PushKernelArg::arg`].
#[derive(Debug)]
pub struct LaunchArgs<'a> {
    stream: &'a CudaStream,
    function: &'a CudaFunction,
    /// Only std's `Vec` lets its borrows end before it is dropped, and callers move their slices that early.
    args: Vec<UntypedArg<'a>>,
    is_timed: bool,
}

impl CudaStream {
    /// Starts a launch of `function` on this stream.
    #[inline]
    pub fn launch_builder<'a>(&'a self, function: &'a CudaFunction) -> LaunchArgs<'a> {
        LaunchArgs {
            stream: self,
            function,
            args: Vec::with_capacity(16),
            is_timed: false,
        }
    }
}

/// The kinds of argument: a reference to a value, a slice or a view.
///
/// # Safety
/// What is added stays valid for as long as the launch can use it.
pub unsafe trait PushKernelArg<T> {
    /// Adds the next argument.
    fn arg(&mut self, arg: T) -> &mut Self;
}

// SAFETY: the launch borrows the value.
unsafe impl<'a, 'b: 'a, T: DeviceRepr> PushKernelArg<&'b T> for LaunchArgs<'a> {
    #[inline]
    fn arg(&mut self, value: &'b T) -> &mut Self {
        self.args.push(UntypedArg::value(value));
        self
    }
}

macro_rules! memory_args {
    ($($arg:ty: $is_mutable:literal;)*) => {$(
        // SAFETY: the launch borrows the memory, and declares it to the stream.
        unsafe impl<'a, 'b: 'a, T> PushKernelArg<$arg> for LaunchArgs<'a> {
            #[inline]
            fn arg(&mut self, elements: $arg) -> &mut Self {
                self.args.push(DeviceSlice::memory(elements).as_arg(self.stream, $is_mutable));
                self
            }
        }
    )*};
}
memory_args! {
    &'b CudaSlice<T>: false;
    &'b mut CudaSlice<T>: true;
    &'b CudaView<'_, T>: false;
    &'b mut CudaViewMut<'_, T>: true;
}

impl LaunchArgs<'_> {
    /// Makes the launch return an event from before the kernel and one from after it.
    pub fn record_kernel_launch(&mut self, _flags: CUevent_flags) -> &mut Self {
        self.is_timed = true;
        self
    }

    /// Checks the number and the sizes of the arguments, and adds one run of the kernel to the stream.
    ///
    /// # Safety
    /// The arguments have the kernel's types. The kernel stays within its memory, leaves valid elements
    /// there, and has no other undefined behaviour. Of another stream's slices it writes only those
    /// that were given with `&mut`.
    #[inline]
    pub unsafe fn launch(
        &mut self,
        config: LaunchConfig,
    ) -> Result<Option<(CudaEvent, CudaEvent)>> {
        // SAFETY: the contracts are the same.
        unsafe { self.submit(config.shape()) }
    }

    /// As [`launch`](Self::launch), with all blocks running at the same time. The CPU device refuses it.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_cooperative(
        &mut self,
        config: LaunchConfig,
    ) -> Result<Option<(CudaEvent, CudaEvent)>> {
        // SAFETY: the contracts are the same.
        unsafe { self.submit(config.shape().cooperative()) }
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn submit(&self, shape: Launch) -> Result<Option<(CudaEvent, CudaEvent)>> {
        self.stream.context().check_err()?;
        let mark = || (self.is_timed.then(|| self.stream.record_event(None))).transpose();
        let start = mark()?;
        // SAFETY: views lie within their buffers, and the caller vouches for the rest.
        unsafe { (self.function.0).launch_untyped(self.stream.hip(), shape, &self.args) }?;
        Ok(start.zip(mark()?))
    }
}
