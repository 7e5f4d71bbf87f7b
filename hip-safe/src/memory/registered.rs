//! Pinning memory that the user allocated.

use std::any::{Any, TypeId};
use std::ffi::c_void;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::PinnedBuffer;
use super::pinned::{Pages, make_room, mapped_address};
use crate::current::Handle;
use crate::error::{error_with_payload, hip};
use crate::{Device, Error, Pod, Result};

/// The boxed owner of registered memory. It is a pointer because the slice that the owner lent is
/// still in use, and it is leaked unless [`into_owner`](Self::into_owner) takes it back.
pub(super) struct Registration {
    owner: NonNull<dyn Any + Send>,
    kind: TypeId,
}

// SAFETY: the owner is `Send`.
unsafe impl Send for Registration {}
// SAFETY: a shared reference gives no access to the owner.
unsafe impl Sync for Registration {}
impl UnwindSafe for Registration {}
impl RefUnwindSafe for Registration {}

impl Registration {
    /// # Safety
    /// The owner is an `M`, and nothing uses the slice that it lent any more.
    unsafe fn into_owner<M>(self) -> M {
        // SAFETY: the pointer came from a box of that type.
        *unsafe { Box::from_raw(self.owner.cast::<M>().as_ptr()) }
    }

    pub(super) fn end(self, device: Device, host: Handle<c_void>) -> Result<()> {
        unregister(device, host.get())?;
        // SAFETY: the pointer came from a box, and the pages that used it are gone.
        drop(unsafe { Box::from_raw(self.owner.as_ptr()) });
        Ok(())
    }
}

/// Returns the address at which the device sees the memory.
///
/// # Safety
/// The range stays valid until it is unregistered.
unsafe fn register(device: Device, host: *mut c_void, bytes: usize) -> Result<*mut c_void> {
    let _current = device.enter()?;
    if host.is_null() {
        return Ok(host);
    }
    make_room();
    // HIP 6 would register it twice, and then lose track of both.
    if mapped_address(device, host).is_ok() {
        return Err(Error::invalid_input("the memory is pinned already"));
    }
    let flags = hip_sys::hipHostRegisterPortable | hip_sys::hipHostRegisterMapped;
    // SAFETY: the caller vouches for the range.
    unsafe { hip!(hipHostRegister(host, bytes, flags)) }?;
    mapped_address(device, host).inspect_err(|_| drop(unregister(device, host)))
}

fn unregister(device: Device, host: *mut c_void) -> Result<()> {
    let _current = device.enter()?;
    if host.is_null() {
        return Ok(());
    }
    // SAFETY: the function only looks the address up.
    unsafe { hip!(hipHostUnregister(host)) }
}

impl Device {
    /// Pins the elements of `memory` where they are: a `Vec`, a boxed slice, a writable mapping of
    /// a file. The result owns `memory`, and [`unpin`](PinnedBuffer::unpin) hands it back.
    ///
    /// ```
    /// # let device = hip_safe::Device::new(0)?;
    /// # let stream = device.stream()?;
    /// let on_device = stream.upload(&[1u32, 2, 3])?;
    /// let pinned = device.pin(vec![0u32; 3])?;
    /// let pinned = on_device.start_download(pinned)?.wait()?;
    /// assert_eq!(pinned.unpin::<Vec<u32>>()?, [1, 2, 3]);
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "hipHostRegister")]
    pub fn pin<T: Pod, M>(self, memory: M) -> Result<PinnedBuffer<T>, PinError<M>>
    where
        M: AsMut<[T]> + Send + 'static,
    {
        let owner = NonNull::from(Box::leak(Box::new(memory)));
        // SAFETY: the box is ours, and is not touched again while the slice is in use.
        let elements = unsafe { &mut *owner.as_ptr() }.as_mut();
        let (len, bytes) = (elements.len(), size_of_val(elements));
        let host = match bytes {
            0 => ptr::null_mut(),
            _ => elements.as_mut_ptr().cast(),
        };
        let kind = TypeId::of::<M>();
        let registration = Registration { owner, kind };
        // SAFETY: the pages keep the owner until they have unregistered the range.
        match unsafe { register(self, host, bytes) } {
            Ok(mapped) => {
                let pages = Pages {
                    host: Handle::new(host),
                    bytes,
                    device: self,
                    registration: Some(registration),
                };
                Ok(PinnedBuffer::new(pages, mapped, len))
            }
            Err(error) => Err(PinError {
                error: error.during(format_args!("pinning {bytes} bytes")),
                // SAFETY: the owner is an `M`, and its slice was not registered.
                memory: unsafe { registration.into_owner() },
            }),
        }
    }
}

impl<T> PinnedBuffer<T> {
    /// Unpins memory that came from [`Device::pin`], and hands back all of its owner.
    ///
    /// # Errors
    /// The owner is not an `M`, or another [part](Self::split_off) or a transfer still uses it.
    #[doc(alias = "hipHostUnregister")]
    pub fn unpin<M: Any>(mut self) -> Result<M, PinError<Self>> {
        let taken = match Arc::get_mut(&mut self.pages) {
            Some(pages) => pages.take_registration::<M>(),
            None => Err(Error::invalid_state(
                "another part or a transfer still uses the pinned memory",
            )),
        };
        match taken {
            // SAFETY: the type was checked, and this buffer was the slice's last user.
            Ok(registration) => Ok(unsafe { registration.into_owner() }),
            Err(error) => Err(PinError {
                error,
                memory: self,
            }),
        }
    }
}

impl Pages {
    /// Leaves these pages empty.
    fn take_registration<M: Any>(&mut self) -> Result<Registration> {
        let found =
            (self.registration).take_if(|registration| registration.kind == TypeId::of::<M>());
        let registration = found.ok_or_else(|| {
            let name = std::any::type_name::<M>();
            Error::invalid_input(format!("the pinned memory did not come from a {name}"))
        })?;
        if let Err(error) = unregister(self.device, self.host.get()) {
            self.registration = Some(registration);
            return Err(error);
        }
        self.host = Handle::new(ptr::null_mut());
        Ok(registration)
    }
}

/// A failure to pin or unpin, with the memory that was given.
pub struct PinError<M> {
    error: Error,
    memory: M,
}

impl<M> PinError<M> {
    /// Why it failed.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The memory, as it was.
    pub fn into_memory(self) -> M {
        self.memory
    }
}

error_with_payload!(PinError);
