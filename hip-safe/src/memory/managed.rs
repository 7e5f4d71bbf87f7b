//! Memory that both the host and the device address.

use std::ffi::c_int;
use std::{iter, ptr};

use super::slice::{Span, device_slice_of};
use super::{Allocation, Owner, byte_size, slice_start};
use crate::error::hip;
use crate::stream::Job;
use crate::{Device, Pod, Result, Stream};

/// Memory that kernels use like a [`Buffer`](super::Buffer), and the host like a slice.
pub struct ManagedBuffer<T> {
    span: Span<T>,
}

device_slice_of!(mut ManagedBuffer<T>);

impl Stream {
    /// Managed memory for `len` elements with all bytes zero.
    ///
    /// On a device that cannot share such memory while kernels run, as NVIDIA's cannot under Windows,
    /// WSL2 and on Jetson, it is pinned host memory and never moves.
    #[doc(alias = "hipMallocManaged")]
    pub fn managed_zeros<T: Pod>(&self, len: usize) -> Result<ManagedBuffer<T>> {
        let bytes = byte_size::<T>(len)?;
        let (queue, _current) = self.immediate_queue("allocating managed memory")?;
        drop(queue);
        let (mut address, flags) = (ptr::null_mut(), hip_sys::hipMemAttachGlobal);
        if bytes > 0 {
            // SAFETY: the pointer is to a local.
            let allocate = || unsafe { hip!(hipMallocManaged(&mut address, bytes, flags)) };
            self.device().allocating(bytes, allocate)?;
        }
        let allocation = Allocation::adopt(self, address, Owner::Managed);
        let mut buffer = ManagedBuffer {
            span: Span::whole(allocation, len),
        };
        buffer.zero()?;
        Ok(buffer)
    }
}

impl<T: Pod> ManagedBuffer<T> {
    fn host_start(&self) -> Result<*mut T> {
        self.stream().drain()?;
        self.stream().take_panic()?;
        Ok(slice_start(self.allocation().address()))
    }

    /// Waits for the stream, then lends the elements to the host.
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: the memory is initialised and idle, and new writes need `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(self.host_start()?, self.len()) })
    }

    /// Waits for the stream, then lends the elements to the host for writing.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        // SAFETY: the memory is initialised and idle, and any new work needs to borrow `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.host_start()?, self.len()) })
    }

    /// Starts moving the memory to `device`, in stream order, so that kernels there need not
    /// fetch it page by page. It changes no element. On HIP 6 the host waits for the stream.
    ///
    /// ```
    /// # let device = hip_safe::Device::new(0)?;
    /// let mut values = device.stream()?.managed_zeros::<u32>(1024)?;
    /// values.as_mut_slice()?.fill(7);
    /// values.prefetch_to(device)?;
    /// // Kernels run here.
    /// values.prefetch_to_host()?;
    /// assert_eq!(values.as_slice()?[1023], 7);
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "hipMemPrefetchAsync")]
    pub fn prefetch_to(&self, device: Device) -> Result<()> {
        self.prefetch(device.as_raw())
    }

    /// Starts moving the memory to the host, as [`prefetch_to`](Self::prefetch_to) does to a device.
    #[doc(alias = "hipMemPrefetchAsync")]
    pub fn prefetch_to_host(&self) -> Result<()> {
        self.prefetch(hip_sys::hipCpuDeviceId)
    }

    fn prefetch(&self, place: c_int) -> Result<()> {
        let (start, bytes) = (self.as_ptr().cast(), self.bytes());
        if bytes == 0 {
            return Ok(());
        }
        let (job, uses) = (Job::immediate("prefetching"), iter::once(self.reading()));
        self.stream().enqueue(job, uses, |queue| {
            // SAFETY: the range is one managed allocation, and freeing it waits for the stream.
            unsafe { hip!(hipMemPrefetchAsync(start, bytes, place, queue.raw())) }?;
            // With AMD_DIRECT_DISPATCH=0, a stream that ends in a prefetch which the runtime skips
            // counts as finished while its earlier kernels run. So an event goes after it.
            queue.mark().map(drop)
        })
    }
}
