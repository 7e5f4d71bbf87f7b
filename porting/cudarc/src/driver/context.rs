//! A device, and the errors that wait to be reported on it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_safe::Device;
use parking_lot::Mutex;

use super::queue::Queue;
use super::sys::{CUdevice, CUdevice_attribute};
use super::{DriverError, Result, result};
use crate::poison;

/// One device. All contexts of a device share its memory and its default stream.
pub struct CudaContext {
    pub(super) device: Device,
    pub(super) default_queue: Arc<Queue>,
    pub(super) has_made_streams: AtomicBool,
    is_event_tracking: AtomicBool,
    /// Whether `recorded` may hold an error, so that a launch need not lock it.
    has_recorded: AtomicBool,
    recorded: Mutex<Option<DriverError>>,
}

// No panic leaves what is under its locks half changed.
impl std::panic::RefUnwindSafe for CudaContext {}

impl CudaContext {
    /// Opens the device with this number, counted from 0.
    pub fn new(ordinal: usize) -> Result<Arc<Self>> {
        let device = Device::new(ordinal)?;
        Ok(Arc::new(Self {
            device,
            default_queue: Queue::default_of(device)?,
            has_made_streams: AtomicBool::new(false),
            is_event_tracking: AtomicBool::new(true),
            has_recorded: AtomicBool::new(false),
            recorded: Mutex::new(None),
        }))
    }

    /// How many devices there are.
    pub fn device_count() -> Result<i32> {
        result::device::get_count()
    }

    /// The device's number.
    pub fn ordinal(&self) -> usize {
        self.device.ordinal()
    }

    /// The same number, as [`result::device`] takes it.
    pub fn cu_device(&self) -> CUdevice {
        self.device.as_raw()
    }

    /// The product's name.
    pub fn name(&self) -> Result<String> {
        result::device::get_name(self.cu_device())
    }

    /// The capability that kernels are compiled as: 8.9 on every device.
    pub fn compute_capability(&self) -> Result<(i32, i32)> {
        Ok((
            self.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            self.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ))
    }

    /// A fact about the device. A warp has 32 lanes on every device.
    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<i32> {
        Ok(result::device::attribute_of(self.device, attribute))
    }

    /// The size of the device's memory in bytes.
    pub fn total_mem(&self) -> Result<usize> {
        Ok(self.device.properties().total_memory)
    }

    /// The free bytes and all bytes. Memory that dropped slices have left counts as free.
    pub fn mem_get_info(&self) -> Result<(usize, usize)> {
        let memory = self.device.memory()?;
        Ok((memory.free, memory.total))
    }

    /// Always true.
    pub fn is_primary(&self) -> bool {
        true
    }

    /// Always true: dropping a slice does not wait.
    pub fn has_async_alloc(&self) -> bool {
        true
    }

    /// Only reports a waiting error, since every call selects its own device.
    pub fn bind_to_thread(&self) -> Result<()> {
        self.check_err()
    }

    /// Waits for all streams of the device.
    pub fn synchronize(&self) -> Result<()> {
        self.check_err()?;
        Ok(self.device.synchronize()?)
    }

    /// Whether this context has made a stream with [`new_stream`](Self::new_stream) or its kin.
    pub fn is_in_multi_stream_mode(&self) -> bool {
        self.has_made_streams.load(Ordering::Relaxed)
    }

    /// What was last asked for. Streams are ordered either way, since that costs one stream nothing.
    pub fn is_event_tracking(&self) -> bool {
        self.is_event_tracking.load(Ordering::Relaxed)
    }

    /// Whether both of the two functions above give true.
    pub fn is_managing_stream_synchronization(&self) -> bool {
        self.is_in_multi_stream_mode() && self.is_event_tracking()
    }

    /// Makes [`is_event_tracking`](Self::is_event_tracking) give true.
    ///
    /// # Safety
    /// There is no condition. The function is unsafe because the original is.
    pub unsafe fn enable_event_tracking(&self) {
        self.is_event_tracking.store(true, Ordering::Relaxed);
    }

    /// Makes [`is_event_tracking`](Self::is_event_tracking) give false.
    ///
    /// # Safety
    /// There is no condition. The function is unsafe because the original is.
    pub unsafe fn disable_event_tracking(&self) {
        self.is_event_tracking.store(false, Ordering::Relaxed);
    }

    /// Takes the error that [`record_err`](Self::record_err) left. Launches, products, waits and copies
    /// to the host begin with this.
    #[inline]
    pub fn check_err(&self) -> Result<()> {
        poison::check()?;
        if !self.has_recorded.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut recorded = self.recorded.lock();
        self.has_recorded.store(false, Ordering::Relaxed);
        recorded.take().map_or(Ok(()), Err)
    }

    /// Leaves an error for a later call to report, unless one is waiting already.
    pub fn record_err<T>(&self, result: Result<T>) {
        if let Err(error) = result {
            let mut recorded = self.recorded.lock();
            recorded.get_or_insert(error);
            self.has_recorded.store(true, Ordering::Relaxed);
        }
    }
}

impl PartialEq for CudaContext {
    fn eq(&self, other: &Self) -> bool {
        self.device == other.device
    }
}

impl Eq for CudaContext {}

impl fmt::Debug for CudaContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaContext").field(&self.device).finish()
    }
}
