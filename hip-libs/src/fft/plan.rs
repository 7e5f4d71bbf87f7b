//! A hipFFT plan with its scratch memory, and the checks of what it is given.

use std::ffi::{c_int, c_void};
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::{fmt, ptr};

use hip_safe::hip_sys::hipStream_t;
use hip_safe::{Buffer, DeviceSlice, Stream, Work};
use hipfft_sys::*;
use parking_lot::Mutex;

use crate::captures::between_captures;
use crate::error::{check_place, checked, require_library};
use crate::handle::Handle;
use crate::locking::lock_for;
use crate::{Error, Result};

/// The lengths of a signal, and the number of signals. Their product fits in the device's memory.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub lengths: Vec<usize>,
    pub batch: usize,
}

impl Shape {
    pub fn new(
        stream: &Stream,
        lengths: &[usize],
        batch: usize,
        element_bytes: usize,
    ) -> Result<Self> {
        require_library("FFT", stream.device(), hipfft_sys::provider)?;
        if stream.is_capturing() {
            return Err(Error::not_in_capture("planning an FFT"));
        }
        if !(1..=3).contains(&lengths.len()) {
            return Err(Error::invalid_input(format_args!(
                "an FFT has 1 to 3 lengths, not {}",
                lengths.len()
            )));
        }
        let shape = Self {
            lengths: lengths.to_vec(),
            batch,
        };
        if batch == 0 || lengths.contains(&0) {
            return Err(Error::invalid_input(format_args!(
                "{shape} has no elements"
            )));
        }
        let bytes = (lengths.iter().chain([&batch]))
            .try_fold(element_bytes, |bytes, &length| bytes.checked_mul(length));
        let device = stream.device();
        if bytes.is_none_or(|bytes| bytes > device.properties().total_memory) {
            return Err(Error::invalid_input(format_args!(
                "{shape} is larger than the memory of {device}"
            )));
        }
        Ok(shape)
    }

    pub fn len(&self) -> usize {
        self.lengths.iter().product::<usize>() * self.batch
    }

    /// The length of a real signal's spectrum, which keeps about half of the last axis.
    pub fn half_len(&self) -> usize {
        let last = self.lengths[self.lengths.len() - 1];
        self.len() / last * (last / 2 + 1)
    }

    /// Checks that the operand `name` has exactly `len` elements, where the plan can use them.
    pub fn check<T>(
        &self,
        name: &str,
        memory: &DeviceSlice<T>,
        len: usize,
        stream: &Stream,
        alignment: usize,
    ) -> Result<()> {
        if memory.len() != len {
            return Err(Error::invalid_input(format_args!(
                "{name} has {} elements, but {self} needs {len}",
                memory.len()
            )));
        }
        check_place(name, memory, stream, alignment)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "an FFT of {:?} with a batch of {}",
            self.lengths, self.batch
        )
    }
}

pub(super) struct Plan {
    handle: Arc<Handle<hipfftHandle_t>>,
    pub stream: Stream,
    kind: hipfftType,
    /// It is ours, so that streams and graphs know of it. Its lock is the plan's too.
    work_area: Mutex<Buffer<u8>>,
}

// Its lock guards scratch memory, which each call fills anew.
impl RefUnwindSafe for Plan {}

impl Plan {
    pub fn new(stream: &Stream, shape: &Shape, kind: hipfftType) -> Result<Self> {
        Self::make(stream, shape, kind)
            .map_err(|error| error.during(format_args!("planning {shape}")))
    }

    fn make(stream: &Stream, shape: &Shape, kind: hipfftType) -> Result<Self> {
        let device = stream.device();
        // SAFETY: the output is a local, and that is how a plan ends.
        let handle = unsafe {
            Handle::new(
                device,
                |raw| checked!(hipfftCreate(raw)),
                |raw| _ = hipfftDestroy(raw),
            )
        }?;
        let mut lengths: Vec<_> = shape.lengths.iter().map(|&length| length as i64).collect();
        let (raw, rank, dense, mut bytes) =
            (handle.raw(), lengths.len() as c_int, ptr::null_mut(), 0);
        // SAFETY: the plan is live, and there is a length for each axis.
        let plan = || unsafe {
            checked!(hipfftSetAutoAllocation(raw, 0))?;
            checked!(hipfftMakePlanMany64(
                raw,
                rank,
                lengths.as_mut_ptr(),
                dense,
                1,
                0,
                dense,
                1,
                0,
                kind,
                shape.batch as i64,
                &mut bytes,
            ))
        };
        // rocFFT plans with synchronous copies.
        between_captures(device, plan)?;
        // SAFETY: only the library uses it, as scratch memory.
        let mut work_area = unsafe { stream.uninit::<u8>(bytes) }?;
        // SAFETY: the plan is used only while the stream and the work area are live.
        device.with_current(|| unsafe {
            if bytes > 0 {
                checked!(hipfftSetWorkArea(raw, work_area.as_mut_ptr().cast()))?;
            }
            checked!(hipfftSetStream(raw, stream.as_raw()))
        })??;
        Ok(Self {
            handle,
            stream: stream.clone(),
            kind,
            work_area: Mutex::new(work_area),
        })
    }

    /// `prepare` queues what must come just before, with no replay of a graph in between. `sign`
    /// counts only for a complex transform.
    ///
    /// # Safety
    /// `work` is of the plan's stream. `from` and `to` are checked for the plan, and `work` declares
    /// them. Unless the transform is complex, it declares both as written.
    pub unsafe fn execute(
        &self,
        work: Work<'_>,
        prepare: impl FnOnce(hipStream_t) -> Result<()>,
        from: *mut c_void,
        to: *mut c_void,
        sign: c_int,
    ) -> Result<()> {
        let mut work_area = lock_for(&self.work_area, &self.stream)?;
        let plan = self.handle.raw();
        // SAFETY: the caller's promise.
        work.write(&mut work_area)
            .keep(&self.handle)
            .enqueue(|stream| unsafe {
                prepare(stream)?;
                match self.kind {
                    hipfftType::HIPFFT_C2C => {
                        checked!(hipfftExecC2C(plan, from.cast(), to.cast(), sign))
                    }
                    hipfftType::HIPFFT_Z2Z => {
                        checked!(hipfftExecZ2Z(plan, from.cast(), to.cast(), sign))
                    }
                    hipfftType::HIPFFT_R2C => checked!(hipfftExecR2C(plan, from.cast(), to.cast())),
                    hipfftType::HIPFFT_D2Z => checked!(hipfftExecD2Z(plan, from.cast(), to.cast())),
                    hipfftType::HIPFFT_C2R => checked!(hipfftExecC2R(plan, from.cast(), to.cast())),
                    _ => checked!(hipfftExecZ2D(plan, from.cast(), to.cast())),
                }
            })
    }
}
