//! A library's handle or plan, which streams and graphs keep for as long as they need it.

use std::sync::{Arc, Mutex};
use std::{mem, ptr};

use hip_safe::Device;

use crate::Result;
use crate::turn::lock;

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
    /// Takes over what `create` stores, which runs with `device` current.
    ///
    /// # Safety
    /// `destroy` is the way to end what `create` makes.
    pub unsafe fn new(
        device: Device,
        create: impl FnOnce(&mut *mut T) -> Result<()>,
        destroy: unsafe fn(*mut T),
    ) -> Result<Arc<Self>> {
        let mut raw = ptr::null_mut();
        device.with_current(|| create(&mut raw))??;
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

/// Ends of handles that had to wait. The next handle to go takes them along.
static POSTPONED: Mutex<Vec<End>> = Mutex::new(Vec::new());

type End = (Device, Box<dyn Fn() + Send>);

/// Ending a handle may wait for the whole device, which a host callback must not do, and which would
/// spoil any capture.
impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        let (raw, destroy) = (self.raw.expose_provenance(), self.destroy);
        // SAFETY: this was the last owner, and work that used the handle was one. It runs once.
        let end = move || unsafe { destroy(ptr::with_exposed_provenance_mut(raw)) };
        let mut ends = mem::take(&mut *lock(&POSTPONED));
        ends.push((self.device, Box::new(end)));
        ends.retain(|(device, end)| !matches!(device.unless_any_capture(end), Ok(Some(()))));
        lock(&POSTPONED).append(&mut ends);
    }
}
