//! Finding devices and asking about them.

use std::ffi::c_int;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;
use std::{fmt, ptr};

use hip_sys::hipError_t;

use crate::backend::CPU_ADVICE;
use crate::capture_exclusion::{Hazard, outside_captures, unless_any_capture};
use crate::error::hip;
use crate::exit::{self, InRuntime};
use crate::memory::Allocator;
use crate::stream::{WeakStream, panics};
use crate::{Backend, Error, ErrorKind, Properties, Result, backend, cleanup, system};

/// One GPU. It is a plain value that any thread may use.
///
/// Each call makes the device current for its duration and then restores the thread's previous one.
#[derive(Clone, Copy)]
pub struct Device {
    ordinal: c_int,
    /// Whether the process has no other, so that this one is always current.
    pub(crate) is_alone: bool,
    shared: &'static Shared,
}

struct Shared {
    properties: Properties,
    allocator: Allocator,
}

impl Shared {
    fn new(ordinal: c_int) -> Result<Self> {
        Ok(Self {
            properties: Properties::query(ordinal)?,
            allocator: Allocator::default(),
        })
    }
}

/// A device's memory in bytes, across all processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// What can still be allocated. It includes this process's [cache](Device::memory_statistics),
    /// which other code can have only after [`Device::trim_memory`].
    pub free: usize,
    /// All of it.
    pub total: usize,
}

impl MemoryInfo {
    /// What is in use.
    pub fn used(&self) -> usize {
        self.total.saturating_sub(self.free)
    }
}

fn inventory() -> Result<&'static [Shared]> {
    static DEVICES: OnceLock<Result<Vec<Shared>>> = OnceLock::new();
    let query = || {
        let _inside = InRuntime::enter()?;
        backend()?;
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        match unsafe { hip!(hipGetDeviceCount(&mut count)) } {
            Ok(()) => (0..count).map(Shared::new).collect(),
            Err(error) if error.kind() == ErrorKind::NoDevice => Ok(Vec::new()),
            Err(error) if backend()? == Backend::Amd => {
                Err(error.followed_by(&system::hiding_variables()))
            }
            Err(error) => Err(error),
        }
    };
    DEVICES.get_or_init(query).as_deref().map_err(Error::clone)
}

impl Device {
    /// How many devices there are. No GPU is zero; no runtime is an error.
    #[doc(alias = "hipGetDeviceCount")]
    pub fn count() -> Result<usize> {
        Ok(inventory()?.len())
    }

    /// Every device, in order.
    pub fn all() -> Result<Vec<Self>> {
        (0..Self::count()?).map(Self::new).collect()
    }

    /// The device with this number, counted from 0.
    pub fn new(ordinal: usize) -> Result<Self> {
        let devices = inventory()?;
        if let Some(shared) = devices.get(ordinal) {
            return Ok(Self {
                ordinal: ordinal as c_int,
                is_alone: devices.len() == 1,
                shared,
            });
        }
        let message = match (devices.len(), backend()?) {
            (0, Backend::Amd) => format!(
                "no GPU: the HIP runtime found no AMD device{}{CPU_ADVICE}",
                system::advice()
            ),
            (count, backend) => {
                let hidden = (backend == Backend::Amd).then(system::hiding_variables);
                let hidden = hidden.unwrap_or_default();
                format!("there is no device {ordinal}: the {backend} back end has {count}{hidden}")
            }
        };
        Err(Error::new(ErrorKind::NoDevice, message))
    }

    /// The device's number.
    pub fn ordinal(self) -> usize {
        self.ordinal as usize
    }

    /// The number as HIP's functions take it.
    pub fn as_raw(self) -> c_int {
        self.ordinal
    }

    /// The device's name, target and limits.
    pub fn properties(self) -> &'static Properties {
        &self.shared.properties
    }

    pub(crate) fn allocator(self) -> &'static Allocator {
        &self.shared.allocator
    }

    /// Free and total memory.
    #[doc(alias = "hipMemGetInfo")]
    pub fn memory(self) -> Result<MemoryInfo> {
        let _current = self.enter()?;
        let mut info = MemoryInfo { free: 0, total: 0 };
        // SAFETY: the pointers are to locals.
        unsafe { hip!(hipMemGetInfo(&mut info.free, &mut info.total)) }?;
        info.free = info.total.min(info.free + self.memory_statistics().cached);
        Ok(info)
    }

    /// Waits for all work on all of the device's streams.
    ///
    /// HIP's own call would spoil every [capture](crate::Stream::capture) of the process. So while one
    /// is open, this waits for each of this crate's streams, and for others by freeing a byte. A
    /// capture that begins meanwhile starts no sooner than 200 ms after this call did.
    ///
    /// Reports a [callback](crate::Stream::on_complete) of any of those streams that panicked.
    #[doc(alias = "hipDeviceSynchronize")]
    pub fn synchronize(self) -> Result<()> {
        let _current = self.enter()?;
        let here = WeakStream::all()
            .into_iter()
            .filter(|stream| stream.device() == self);
        let mut ends: Vec<_> = here.map(|stream| (stream.uses(), stream)).collect();
        // SAFETY: the function takes no arguments.
        let whole_device = || unsafe { hip!(hipDeviceSynchronize()) };
        unless_any_capture(Hazard::AtStart, whole_device).unwrap_or_else(|| {
            // The owner of a borrowed stream may be capturing it.
            ends.retain(|(_, stream)| stream.is_owned());
            ends.iter().try_for_each(|(_, stream)| stream.wait())?;
            let mut byte = ptr::null_mut();
            // SAFETY: the pointer is to a local, and then to the allocation just made.
            unsafe { hip!(hipMalloc(&mut byte, 1)).and_then(|()| hip!(hipFree(byte))) }
        })?;
        ends.iter()
            .for_each(|(uses, stream)| stream.release_until(*uses));
        cleanup::wait(cleanup::BRIEFLY);
        panics::take_any_on(self)
    }

    /// Runs `calls` with this as the thread's current device, for libraries that rely on it.
    #[doc(alias("hipSetDevice", "hipGetDevice"))]
    pub fn with_current<R>(self, calls: impl FnOnce() -> R) -> Result<R> {
        let _current = self.enter()?;
        Ok(calls())
    }

    /// As [`with_current`](Self::with_current), for calls that load a library, whose exit handlers
    /// must not run under a thread that is using it.
    pub fn load_library<R>(self, calls: impl FnOnce() -> R) -> Result<R> {
        exit::expect_new_handlers();
        self.with_current(calls)
    }

    /// As [`with_current`](Self::with_current), for calls that would spoil every
    /// [capture](crate::Stream::capture) of the process, as a synchronous copy does on AMD.
    ///
    /// If one is open it runs nothing and gives `None`. Otherwise none begins until `calls` returns.
    pub fn unless_any_capture<R>(self, calls: impl FnOnce() -> R) -> Result<Option<R>> {
        self.load_library(|| unless_any_capture(Hazard::Throughout, calls))
    }

    /// Runs the raw calls of a destructor, such as one that ends a library's handle, with this device
    /// current and no [capture](crate::Stream::capture) open.
    ///
    /// During a capture, and where HIP cannot be called, they run later on another thread. After a
    /// kernel's fault they never run, and what they hold is leaked.
    pub fn destroy_outside_captures(self, calls: impl FnOnce() + Send + 'static) {
        outside_captures(self, Box::new(calls));
    }

    /// Whether kernels here can be given `peer`'s memory.
    #[doc(alias = "hipDeviceCanAccessPeer")]
    pub fn can_access(self, peer: Device) -> Result<bool> {
        if self == peer {
            return Ok(true);
        }
        let _current = self.enter()?;
        let mut answer = 0;
        // SAFETY: the pointer is to a local.
        unsafe {
            hip!(hipDeviceCanAccessPeer(
                &mut answer,
                self.ordinal,
                peer.ordinal
            ))
        }?;
        Ok(answer != 0)
    }

    /// Lets kernels here use `peer`'s memory from now on.
    ///
    /// Copies between devices work without it.
    #[doc(alias = "hipDeviceEnablePeerAccess")]
    pub fn enable_access(self, peer: Device) -> Result<()> {
        if self == peer {
            return Ok(());
        }
        if !self.can_access(peer)? {
            let message = format!("{self} cannot reach the memory of {peer}");
            return Err(Error::new(ErrorKind::NotSupported, message));
        }
        let _current = self.enter()?;
        // SAFETY: the function takes any number.
        match unsafe { hip!(hipDeviceEnablePeerAccess(peer.ordinal, 0)) } {
            Err(error) if error.code() == Some(hipError_t::hipErrorPeerAccessAlreadyEnabled) => {
                Ok(())
            }
            other => other,
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.ordinal == other.ordinal
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ordinal.hash(state);
    }
}

/// Reads like `device 0 (AMD Instinct MI300X, gfx942:sramecc+:xnack-)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Properties { name, target, .. } = self.properties();
        write!(f, "device {} ({name}, {target})", self.ordinal)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.ordinal).finish()
    }
}
