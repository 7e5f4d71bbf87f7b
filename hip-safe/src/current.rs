//! Entering the runtime: the thread's current device, and the places where it must not be called.

use std::cell::Cell;
use std::ffi::c_int;

use crate::error::hip;
use crate::exit::InRuntime;
use crate::{Device, Error, Result, cleanup};

/// A user's code that runs where a call of ours would wait for that very code.
#[derive(Clone, Copy)]
pub(crate) enum Inside {
    Callback,
    Work,
    /// A drop that must not wait at all.
    Postponing,
}

thread_local! {
    static INSIDE: Cell<Option<Inside>> = const { Cell::new(None) };
}

impl Inside {
    /// Runs `code` with this crate's calls refused and its destructors put off.
    #[inline]
    pub(crate) fn run<R>(self, code: impl FnOnce() -> R) -> R {
        struct Restore(Option<Inside>);
        impl Drop for Restore {
            fn drop(&mut self) {
                INSIDE.set(self.0);
            }
        }
        let _restore = Restore(INSIDE.replace(Some(self)));
        code()
    }

    pub(crate) fn is_callback() -> bool {
        matches!(INSIDE.get(), Some(Self::Callback))
    }

    #[inline]
    fn refuse() -> Result<()> {
        let message = match INSIDE.get() {
            None => return Ok(()),
            Some(Self::Callback) => "a host callback cannot make HIP calls",
            Some(Self::Work) => "the closure of Work::enqueue can make only raw calls",
            Some(Self::Postponing) => "a drop that must not wait cannot make HIP calls",
        };
        Err(Error::invalid_state(message))
    }
}

/// Restores the thread's previous device when dropped.
pub(crate) struct Current {
    previous: Option<c_int>,
    _inside: InRuntime,
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: the function takes any number.
            let _ = unsafe { hip!(hipSetDevice(previous)) };
        }
    }
}

impl Device {
    /// Makes this the thread's current device. Every call into the runtime starts here.
    #[inline]
    pub(crate) fn enter(self) -> Result<Current> {
        Inside::refuse()?;
        let _inside = InRuntime::enter()?;
        let mut current = 0;
        // SAFETY: the pointer is to a local.
        unsafe { hip!(hipGetDevice(&mut current)) }.map_err(|error| match error.code() {
            // As in a forked child, which has no device that could have faulted.
            Some(hip_sys::hipError_t::hipErrorNotInitialized) => error,
            _ => error.into_device_fault(),
        })?;
        let previous = (current != self.as_raw()).then_some(current);
        if previous.is_some() {
            // SAFETY: the function takes any number.
            unsafe { hip!(hipSetDevice(self.as_raw())) }?;
        }
        Ok(Current { previous, _inside })
    }

    /// As [`enter`](Self::enter), for a call that cannot spare the time to learn of a fault first.
    #[inline]
    pub(crate) fn enter_quickly(self) -> Option<Current> {
        if !self.is_alone {
            return self.enter().ok();
        }
        if INSIDE.get().is_some() {
            return None;
        }
        Some(Current {
            previous: None,
            _inside: InRuntime::enter().ok()?,
        })
    }

    /// Runs a destructor's runtime calls. They can only fail on a device that is already lost, and
    /// a destructor has no one to tell.
    pub(crate) fn release(self, destroy: impl FnOnce() -> Result<()> + Send + 'static) {
        let run = move || match self.enter() {
            Ok(_current) => drop(destroy()),
            // After a fault nothing can be waited for, so what pending work uses has to stay.
            Err(_) => std::mem::forget(destroy),
        };
        if INSIDE.get().is_some() {
            cleanup::postpone(run);
        } else {
            run();
        }
    }
}

/// A runtime handle or device address, which HIP lets any thread use.
pub(crate) struct Handle<T>(*mut T);

impl<T> Handle<T> {
    pub(crate) fn new(raw: *mut T) -> Self {
        Self(raw)
    }

    pub(crate) fn get(self) -> *mut T {
        self.0
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> std::fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

// SAFETY: HIP's handles and allocations are not tied to a thread, and this type never follows them.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above; HIP's functions are thread-safe.
unsafe impl<T> Sync for Handle<T> {}
