//! A library's handle or plan, which streams and graphs keep for as long as they need it.

use std::ptr;
use std::sync::Arc;

use hip_safe::Device;

use crate::Result;
use crate::captures::between_captures;

pub(crate) struct Handle<T: 'static> {
    raw: *mut T,
    device: Device,
    destroy: unsafe fn(*mut T),
}

// SAFETY: the libraries tie no handle to a thread, and each is used under its owner's lock.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// Takes over what `create` stores, which runs with `device` current while no stream captures.
    ///
    /// # Safety
    /// `destroy` is the way to end what `create` makes.
    pub unsafe fn new(
        device: Device,
        mut create: impl FnMut(&mut *mut T) -> Result<()>,
        destroy: unsafe fn(*mut T),
    ) -> Result<Arc<Self>> {
        let mut raw = ptr::null_mut();
        between_captures(device, || create(&mut raw))?;
        Ok(Arc::new(Self {
            raw,
            device,
            destroy,
        }))
    }

    #[inline]
    pub fn raw(&self) -> *mut T {
        self.raw
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        let (raw, destroy) = (self.raw.expose_provenance(), self.destroy);
        // SAFETY: this was the last owner, and work that used the handle was one.
        let end = move || unsafe { destroy(ptr::with_exposed_provenance_mut(raw)) };
        self.device.destroy_outside_captures(end);
    }
}
