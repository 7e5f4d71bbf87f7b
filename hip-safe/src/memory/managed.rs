//! Memory that both the host and the device address.

use super::slice::{Span, device_slice_of};
use super::{Allocation, Owner, byte_size, slice_start};
use crate::error::hip;
use crate::{Pod, Result, Stream};

/// Memory that kernels use like a [`Buffer`](super::Buffer), and the host like a slice.
pub struct ManagedBuffer<T> {
    span: Span<T>,
}

device_slice_of!(mut ManagedBuffer<T>);

impl Stream {
    /// Managed memory for `len` elements with all bytes zero (`hipMallocManaged`).
    pub fn managed_zeros<T: Pod>(&self, len: usize) -> Result<ManagedBuffer<T>> {
        let bytes = byte_size::<T>(len)?;
        // SAFETY: `address` points to a local.
        let allocation = Allocation::with(self, bytes, Owner::Managed, |address, _| unsafe {
            hip!(hipMallocManaged(
                address,
                bytes,
                hip_sys::hipMemAttachGlobal
            ))
        })?;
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
}
