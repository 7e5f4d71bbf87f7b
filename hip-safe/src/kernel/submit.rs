//! Handing a launch whose arguments are checked to a stream or a graph.

use std::ffi::c_void;
use std::{iter, ptr, slice};

use hip_sys::hipStream_t;
use smallvec::SmallVec;

use super::launch::Checked;
use super::{Kernel, Launch, checks};
use crate::error::hip;
use crate::memory::Use;
use crate::stream::{Foreign, Job};
use crate::{Error, ErrorKind, Graph, KernelNode, Result, Stream};

impl<P> Kernel<P> {
    /// # Safety
    /// There is one pointer to a value of the right size for each parameter, and the rest is as for
    /// [`Kernel::launch`].
    #[inline]
    pub(super) unsafe fn submit<'a>(
        &self,
        stream: &Stream,
        launch: Launch,
        pointers: &mut [*mut c_void],
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) -> Result<()> {
        // The driver's code fills the instruction cache, so each line of ours here costs a miss.
        if !launch.is_cooperative
            && !(self.has_checks && (self.is_checked || checks::finding_for(stream).is_some()))
            && self.module.device() == stream.device()
            && let Some(shape) = launch.within(&self.limits)
            && let Some((mut queue, _current)) = stream.plain_queue(uses.clone())
        {
            self.module.keep_loaded(&mut queue);
            // SAFETY: the stream is open, and the caller vouches for the rest.
            let launched = unsafe { self.call_runtime(queue.raw(), shape, false, pointers) };
            return launched.map_err(|error| self.name_in("launching", error));
        }
        // SAFETY: the contracts are the same.
        unsafe { self.submit_in_order(stream, launch, pointers, uses) }
    }

    /// # Safety
    /// As for [`submit`](Self::submit).
    #[inline(never)]
    unsafe fn submit_in_order<'a>(
        &self,
        stream: &Stream,
        launch: Launch,
        pointers: &mut [*mut c_void],
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) -> Result<()> {
        self.module.check_device_of(stream)?;
        let finding = self
            .has_checks
            .then(|| checks::finding_for(stream))
            .flatten();
        if finding.is_some()
            && let Some(twin) = self.module.with_checks()?
        {
            let kernel = twin.look_up::<P>(&self.signature.name)?;
            // SAFETY: it is the same kernel, from the same source.
            return unsafe { kernel.submit_in_order(stream, launch, pointers, uses) };
        }
        let job = Job {
            // HIP 6 would run it at once and record nothing.
            not_replayable: launch.is_cooperative.then_some("a cooperative launch"),
            foreign: Foreign::Declared,
        };
        let submit = || {
            if launch.is_cooperative {
                self.check_cooperative()?;
            }
            if launch.covers_nothing() {
                return stream.enqueue(job, iter::empty(), |_| Ok(()));
            }
            let shape = launch.checked(&self.limits)?;
            stream.enqueue(job, uses.clone(), |queue| {
                self.module.keep_loaded(queue);
                // SAFETY: the stream is open, and the caller vouches for the rest.
                checks::with_views(uses, finding, || unsafe {
                    self.call_runtime(queue.raw(), shape, launch.is_cooperative, pointers)
                })?;
                if let Some(capture) = queue.capture() {
                    capture.note_launch(self.as_raw());
                }
                Ok(())
            })
        };
        submit().map_err(|error| self.name_in("launching", error))
    }

    /// # Safety
    /// As for [`submit`](Self::submit), and the stream is open.
    #[inline]
    unsafe fn call_runtime(
        &self,
        stream: hipStream_t,
        shape: Checked,
        is_cooperative: bool,
        pointers: &mut [*mut c_void],
    ) -> Result<()> {
        let ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]) = (shape.grid, shape.block);
        macro_rules! launch_with {
            ($function:ident $(, $extra:expr)?) => {
                hip!($function(
                    self.as_raw(), grid_x, grid_y, grid_z, block_x, block_y, block_z,
                    shape.shared_bytes, stream, pointers.as_mut_ptr() $(, $extra)?
                ))
            };
        }
        // SAFETY: the handles are live, and the caller vouches for the arguments and the kernel.
        unsafe {
            match is_cooperative {
                #[cfg(hip_at_least = "5.7")]
                true => launch_with!(hipModuleLaunchCooperativeKernel),
                _ => launch_with!(hipModuleLaunchKernel, ptr::null_mut()),
            }
        }
    }

    /// # Safety
    /// As for [`submit`](Self::submit) and [`Kernel::update`].
    pub(super) unsafe fn resubmit<'a>(
        &self,
        graph: &mut Graph,
        node: KernelNode,
        launch: Launch,
        pointers: &mut [*mut c_void],
        uses: impl Iterator<Item = Use<'a>>,
    ) -> Result<()> {
        let update = || {
            if launch.is_cooperative {
                return Err(Error::invalid_input("a graph has no cooperative launches"));
            }
            let shape = launch.checked(&self.limits)?;
            let values =
                (pointers.iter().zip(self.signature.declared.args())).map(|(value, declared)| {
                    // SAFETY: each pointer is to a value of its parameter's size, which has no padding.
                    unsafe { slice::from_raw_parts(value.cast::<u8>(), declared.size() as usize) }
                });
            let uses: SmallVec<[_; 32]> = uses.collect();
            // SAFETY: the caller vouches for the arguments and the kernel.
            unsafe { graph.update((node, self.as_raw()), shape, values, &uses) }
        };
        update().map_err(|error| self.name_in("updating", error))
    }

    pub(super) fn check_cooperative(&self) -> Result<()> {
        let device = self.module.device();
        if device.properties().cooperative_launch {
            return Ok(());
        }
        let message = format!("cooperative launches are not supported by {device} or its runtime");
        Err(Error::new(ErrorKind::NotSupported, message))
    }

    #[cold]
    fn name_in(&self, action: &str, error: Error) -> Error {
        error.during(format_args!("{action} {}", self.signature.name))
    }
}
