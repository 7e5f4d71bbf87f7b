//! What all [`CudaStream`](super::CudaStream)s with one handle share, and the way back from a handle.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use hip_safe::{Device, Stream};
use parking_lot::{Mutex, RwLock};

use super::sys::{CUresult, CUstream};
use super::upload::Ring;
use super::{DriverError, Result};

pub(crate) struct Queue {
    pub(super) ring: Mutex<Option<Ring>>,
    #[cfg(feature = "cublas")]
    pub(crate) blas: std::sync::OnceLock<hip_libs::blas::Blas>,
    pub(crate) stream: Stream,
}

// No panic leaves what is under its lock half changed.
impl std::panic::RefUnwindSafe for Queue {}

/// By the address of the handle.
static LIVE: RwLock<BTreeMap<usize, Weak<Queue>>> = RwLock::new(BTreeMap::new());
/// By the device's number. They last as long as the process, as CUDA's do.
static DEFAULTS: Mutex<BTreeMap<usize, Arc<Queue>>> = Mutex::new(BTreeMap::new());

thread_local! {
    static OF_THREAD: RefCell<BTreeMap<usize, Weak<Queue>>> = const { RefCell::new(BTreeMap::new()) };
}

impl Queue {
    pub(super) fn new(stream: Stream) -> Arc<Self> {
        let queue = Arc::new(Self {
            ring: Mutex::new(None),
            #[cfg(feature = "cublas")]
            blas: std::sync::OnceLock::new(),
            stream,
        });
        LIVE.write()
            .insert(queue.handle().addr(), Arc::downgrade(&queue));
        queue
    }

    /// It is an ordinary stream, since the null stream can neither capture nor run beside others.
    pub(super) fn default_of(device: Device) -> Result<Arc<Self>> {
        let mut defaults = DEFAULTS.lock();
        if let Some(queue) = defaults.get(&device.ordinal()) {
            return Ok(queue.clone());
        }
        let queue = Self::new(device.stream()?);
        defaults.insert(device.ordinal(), queue.clone());
        Ok(queue)
    }

    pub(super) fn of_this_thread(device: Device) -> Result<Arc<Self>> {
        let known = OF_THREAD.try_with(|queues| queues.borrow().get(&device.ordinal())?.upgrade());
        if let Ok(Some(queue)) = known {
            return Ok(queue);
        }
        let queue = Self::new(device.stream()?);
        let weak = Arc::downgrade(&queue);
        // A thread that is ending does without the entry.
        _ = OF_THREAD.try_with(|queues| queues.borrow_mut().insert(device.ordinal(), weak));
        Ok(queue)
    }

    pub(super) fn handle(&self) -> CUstream {
        self.stream.as_raw().cast()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // The stream still lives, so no other can have its handle yet.
        LIVE.write().remove(&self.handle().addr());
    }
}

/// The live stream whose `cu_stream` is `handle`. Null stands for the default stream of device 0.
pub(crate) fn stream_of(handle: CUstream) -> Result<Stream> {
    if handle.is_null() {
        return Ok(Queue::default_of(Device::new(0)?)?.stream.clone());
    }
    let queue = LIVE.read().get(&handle.addr()).and_then(Weak::upgrade);
    queue.map(|queue| queue.stream.clone()).ok_or_else(|| {
        let message = format_args!("{handle:?} is not the handle of a live stream");
        DriverError::new(CUresult::CUDA_ERROR_INVALID_HANDLE, message)
    })
}

/// Gives `work` the stream of `handle`. Work on the null stream is ordered with all others, as in CUDA.
pub(crate) fn on_stream(handle: CUstream, work: impl FnOnce(&Stream) -> Result<()>) -> Result<()> {
    let stream = stream_of(handle)?;
    if !handle.is_null() {
        return work(&stream);
    }
    let mut others = Vec::from_iter(LIVE.read().values().filter_map(Weak::upgrade));
    others.retain(|other| other.stream.device() == stream.device() && !other.stream.is_capturing());
    others
        .iter()
        .try_for_each(|other| stream.wait_for(&other.stream))?;
    work(&stream)?;
    Ok(others
        .iter()
        .try_for_each(|other| other.stream.wait_for(&stream))?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::CudaContext;

    #[test]
    fn a_handle_leads_back_to_its_stream_while_that_lives() {
        let context = CudaContext::new(0).unwrap();
        let stream = context.new_stream().unwrap();
        // The clone keeps the runtime from giving the handle to another test.
        let (handle, kept) = (stream.cu_stream(), stream.hip().clone());
        assert_eq!(stream_of(handle).as_ref(), Ok(&kept));
        drop(stream);
        assert_eq!(
            stream_of(handle).unwrap_err().0,
            CUresult::CUDA_ERROR_INVALID_HANDLE
        );
        let default = stream_of(std::ptr::null_mut()).unwrap();
        assert_eq!(&default, context.default_stream().hip());
    }
}
