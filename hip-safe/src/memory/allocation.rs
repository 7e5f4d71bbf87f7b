//! Who owns a piece of device memory, and when it is safe to free.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::{mem, ptr};

use crate::current::{Handle, lock};
use crate::error::hip;
use crate::fence::Fence;
use crate::module::Variable;
use crate::stream::Queue;
use crate::{Error, ErrorKind, Result, Stream};

pub(crate) struct Allocation {
    address: Handle<c_void>,
    stream: Stream,
    owner: Owner,
    /// Other streams that ran kernels on the memory. Freeing does not wait for all of them by itself.
    guests: Mutex<Vec<Arc<Fence>>>,
}

pub(crate) enum Owner {
    Runtime,
    Managed,
    Pool,
    Module(Variable),
    Caller,
}

impl Allocation {
    pub(crate) fn adopt(stream: &Stream, address: *mut c_void, owner: Owner) -> Arc<Self> {
        let (address, stream) = (Handle::new(address), stream.clone());
        Arc::new(Self {
            address,
            stream,
            owner,
            guests: Mutex::default(),
        })
    }

    /// Uninitialised memory, from the pool if the stream uses one.
    pub(super) fn new(stream: &Stream, bytes: usize) -> Result<Arc<Self>> {
        let owner = if stream.is_pooled() {
            Owner::Pool
        } else {
            Owner::Runtime
        };
        // SAFETY: `address` points to a local, and the stream is live.
        Self::with(stream, bytes, owner, |address, queue| unsafe {
            if stream.is_pooled() {
                hip!(hipMallocAsync(address, bytes, queue.raw()))
            } else {
                hip!(hipMalloc(address, bytes))
            }
        })
    }

    /// Takes over what `allocate` stores through its pointer.
    pub(super) fn with(
        stream: &Stream,
        bytes: usize,
        owner: Owner,
        allocate: impl FnOnce(*mut *mut c_void, &Queue<'_>) -> Result<()>,
    ) -> Result<Arc<Self>> {
        let mut address = ptr::null_mut();
        if bytes > 0 {
            allocate(&mut address, &stream.immediate_queue("allocating")?).map_err(|error| {
                error.during(format_args!(
                    "allocating {bytes} bytes on {}",
                    stream.device()
                ))
            })?;
        }
        Ok(Self::adopt(stream, address, owner))
    }

    pub(super) fn address(&self) -> *mut c_void {
        self.address.get()
    }

    pub(super) fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Gives up the duty to free, if `hipFree` is the way to free this memory.
    pub(super) fn disown(&mut self) -> bool {
        let can_free = matches!(self.owner, Owner::Runtime | Owner::Pool);
        if can_free {
            self.owner = Owner::Caller;
        }
        can_free
    }

    /// Keeps the memory valid for work that is being added to `stream` through `queue`.
    #[inline]
    pub(crate) fn used_by(self: &Arc<Self>, stream: &Stream, queue: &mut Queue<'_>) -> Result<()> {
        if let Some(capture) = queue.capture() {
            // A replay could write while safe code holds a reference into the memory.
            if matches!(self.owner, Owner::Managed) {
                let message = "managed memory cannot be captured in a graph";
                return Err(Error::new(ErrorKind::InvalidState, message));
            }
            capture.keep_allocation(self);
        } else if *stream != self.stream {
            let mut guests = lock(&self.guests);
            if !guests
                .iter()
                .any(|guest| Arc::ptr_eq(guest, stream.fence()))
            {
                guests.retain(|guest| !guest.is_retired());
                guests.push(stream.fence().clone());
            }
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let owner = mem::replace(&mut self.owner, Owner::Caller);
        if matches!(owner, Owner::Caller) || self.address().is_null() {
            return;
        }
        let (address, stream) = (self.address, self.stream.clone());
        let guests = mem::take(&mut *lock(&self.guests));
        self.stream.device().release(move || {
            for guest in guests {
                let _ = guest.wait();
            }
            match owner {
                Owner::Module(_claimed_until_idle) => return stream.drain(),
                Owner::Pool => {
                    // A capturing stream is idle, so the plain free below serves.
                    if let Ok(queue) = stream.immediate_queue("freeing") {
                        // SAFETY: this was the last owner, and the free takes its turn on the stream.
                        return unsafe { hip!(hipFreeAsync(address.get(), queue.raw())) };
                    }
                }
                _ => {}
            }
            // SAFETY: this was the last owner, and the call waits for the device's pending work.
            unsafe { hip!(hipFree(address.get())) }
        });
    }
}
