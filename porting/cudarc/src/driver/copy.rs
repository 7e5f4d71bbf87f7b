//! Copies and fills. A destination may be longer than its source, and keeps the rest.

use std::sync::Arc;

use super::memory::Memory;
use super::sys::CUresult;
use super::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr, DriverError, HostSlice, Result,
    ValidAsZeroBits, upload,
};

fn check_room(source: usize, destination: usize) -> Result<()> {
    if source <= destination {
        return Ok(());
    }
    Err(DriverError::invalid_value(format_args!(
        "cannot copy {source} elements into {destination}"
    )))
}

impl CudaStream {
    /// Sets every byte of `dst` to zero.
    pub fn memset_zeros<T: DeviceRepr + ValidAsZeroBits, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        dst: &mut Dst,
    ) -> Result<()> {
        let to = dst.memory();
        Ok(self.through(to.owner(), || to.view_mut()?.zero())?)
    }

    /// A new slice with a copy of `src`.
    pub fn clone_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        // SAFETY: the copy has finished with the elements when it returns.
        let (src, _guard) = unsafe { src.stream_synced_slice(self) };
        // SAFETY: all of it is written before anyone can read it.
        let mut dst = unsafe { self.alloc(src.len()) }?;
        self.memcpy_htod(src, &mut dst).map(|()| dst)
    }

    /// The earlier name of [`clone_htod`](Self::clone_htod).
    #[deprecated = "it is now called clone_htod"]
    pub fn memcpy_stod<T: DeviceRepr, Src: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        self.clone_htod(src)
    }

    /// Copies `src` to the start of `dst`. Only a copy of more than 64 KiB waits for the stream.
    pub fn memcpy_htod<T: DeviceRepr, Src: HostSlice<T> + ?Sized, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        // SAFETY: the copy has finished with the elements when it returns.
        let (src, _guard) = unsafe { src.stream_synced_slice(self) };
        check_room(src.len(), dst.len())?;
        // SAFETY: both sides have this size, and are of one type.
        unsafe { self.upload(src.as_ptr().cast(), dst.memory().part(0..size_of_val(src))) }
    }

    /// # Safety
    /// `from` holds values for all of `to`.
    unsafe fn upload(&self, from: *const u8, to: Memory<'_>) -> Result<()> {
        if to.bytes == 0 {
            return Ok(());
        }
        let mut view = to.view_mut()?;
        let is_here = to.owner().device() == self.hip().device();
        // The other way has the better message for a capture.
        if to.bytes <= upload::LARGEST && is_here && !self.hip().is_capturing() {
            // SAFETY: the size was just checked, and the caller vouches for the source.
            return unsafe { self.queue.upload(from, &mut view) };
        }
        to.owner().wait_for(self.hip())?;
        // SAFETY: the caller's promise.
        Ok(unsafe { view.copy_from_host_raw(from) }?)
    }

    /// # Safety
    /// `to` has room for all of `from`.
    unsafe fn download(&self, from: Memory<'_>, to: *mut u8) -> Result<()> {
        self.context().check_err()?;
        from.owner().wait_for(self.hip())?;
        // SAFETY: the caller's promise.
        Ok(unsafe { from.view()?.copy_to_host_raw(to) }?)
    }

    /// A new vector with a copy of `src`. It waits for the stream.
    pub fn clone_dtoh<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<Vec<T>> {
        let (mut values, len) = (Vec::<T>::new(), src.len());
        values.try_reserve_exact(len).map_err(|_| {
            let message = format_args!("the host has no memory for {len} elements");
            DriverError::new(CUresult::CUDA_ERROR_OUT_OF_MEMORY, message)
        })?;
        // SAFETY: the vector has room, and a copy that succeeds writes every element.
        unsafe {
            self.download(src.memory(), values.as_mut_ptr().cast())?;
            values.set_len(len);
        }
        Ok(values)
    }

    /// The earlier name of [`clone_dtoh`](Self::clone_dtoh).
    #[deprecated = "it is now called clone_dtoh"]
    pub fn memcpy_dtov<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<Vec<T>> {
        self.clone_dtoh(src)
    }

    /// Copies `src` to the start of `dst`. It waits for the stream.
    pub fn memcpy_dtoh<T: DeviceRepr, Src: DevicePtr<T>, Dst: HostSlice<T> + ?Sized>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        // SAFETY: the copy has finished with the elements when it returns.
        let (dst, _guard) = unsafe { dst.stream_synced_mut_slice(self) };
        check_room(src.len(), dst.len())?;
        // SAFETY: the room was just checked.
        unsafe { self.download(src.memory(), dst.as_mut_ptr().cast()) }
    }

    /// Copies `src`, which may be on another device, to the start of `dst`. The host does not wait.
    pub fn memcpy_dtod<T, Src: DevicePtr<T>, Dst: DevicePtrMut<T>>(
        self: &Arc<Self>,
        src: &Src,
        dst: &mut Dst,
    ) -> Result<()> {
        check_room(src.len(), dst.len())?;
        let from = src.memory();
        let to = dst.memory().part(0..from.bytes);
        Ok(self.through(to.owner(), || to.view_mut()?.copy_from(&*from.view()?))?)
    }

    /// A new slice with a copy of `src`, which may be on another device.
    pub fn clone_dtod<T: DeviceRepr, Src: DevicePtr<T>>(
        self: &Arc<Self>,
        src: &Src,
    ) -> Result<CudaSlice<T>> {
        let mut dst = if self.hip().is_capturing() {
            // It can be read before the first replay.
            self.zeroed(src.len())?
        } else {
            // SAFETY: all of it is written before anyone can read it.
            unsafe { self.alloc(src.len()) }?
        };
        self.memcpy_dtod(src, &mut dst).map(|()| dst)
    }
}
