//! Random numbers on the device, through rocRAND. Start at [`Generator`].

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use bytemuck::Pod;
use hip_safe::{Buffer, DeviceSlice, Stream};
use parking_lot::Mutex;
use rocrand_sys::*;

use crate::captures::between_captures;
use crate::error::{check_place, checked, require_library};
use crate::handle::Handle;
use crate::locking::lock_for;
use crate::{Error, Result};

/// The libraries store whole vectors of this size. cuRAND refuses a rest, and rocRAND draws one from
/// beyond the part of the sequence that it then skips.
const VECTOR_BYTES: usize = 16;

/// A seeded source of random numbers on one stream. Each call continues its sequence.
///
/// The same seed and the same calls give the same numbers, if the memory is aligned alike, as whole
/// buffers are. Each back end has its own sequence; on a GPU it is Philox 4x32-10. It is not for secrets.
///
/// The libraries keep their place in the sequence on the host, so every replay of a graph would
/// repeat the same numbers. A call during a capture of the stream is therefore an error.
///
/// ```
/// let stream = hip_safe::Device::new(0)?.stream()?;
/// let generator = hip_libs::rand::Generator::new(&stream, 42)?;
/// let (mut first, mut again) = (stream.zeros::<f32>(101)?, stream.zeros::<f32>(101)?);
/// generator.fill_normal(&mut first, 0.0, 0.02)?;
/// generator.set_seed(42)?;
/// generator.fill_normal(&mut again, 0.0, 0.02)?;
/// assert_eq!(first.to_vec()?, again.to_vec()?);
/// # hip_libs::Result::<()>::Ok(())
/// ```
#[doc(alias("rocrand_generator", "curandGenerator_t", "rng"))]
pub struct Generator {
    stream: Stream,
    handle: Arc<Handle<rocrand_generator_base_type>>,
    /// Two vectors, for the ends of memory that does not fill its own. Its lock is the handle's too.
    ends: Mutex<Buffer<u8>>,
}

// Its lock guards scratch memory, which each call fills anew.
impl RefUnwindSafe for Generator {}

impl Generator {
    /// Loads the library, if this is its first use.
    ///
    /// # Errors
    /// The library is missing. The stream captures, or for 10 s there is no moment at which no stream
    /// of the process does.
    #[doc(alias = "rocrand_create_generator")]
    pub fn new(stream: &Stream, seed: u64) -> Result<Self> {
        let device = stream.device();
        require_library("rocRAND", device, rocrand_sys::provider)?;
        if stream.is_capturing() {
            return Err(Error::not_in_capture("making a Generator"));
        }
        // SAFETY: the output is a local, and that is how a generator ends.
        let handle = unsafe {
            let kind = rocrand_rng_type::ROCRAND_RNG_PSEUDO_PHILOX4_32_10;
            let create = |raw: &mut _| checked!(rocrand_create_generator(raw, kind));
            Handle::new(device, create, |raw| _ = rocrand_destroy_generator(raw))
        }
        .map_err(|error| error.during("making a Generator"))?;
        // SAFETY: the generator is live, and is used only while the stream is.
        device.with_current(|| unsafe {
            checked!(rocrand_set_stream(handle.raw(), stream.as_raw()))
        })??;
        let generator = Self {
            stream: stream.clone(),
            handle,
            ends: Mutex::new(stream.zeros(2 * VECTOR_BYTES)?),
        };
        generator.set_seed(seed)?;
        Ok(generator)
    }

    /// The stream that gets the work.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Starts the sequence of `seed` from its beginning. Work that is already queued is not affected.
    /// On NVIDIA it waits for all work on the device.
    ///
    /// # Errors
    /// The stream captures, or for 10 s there is no moment at which no stream of the process does.
    #[doc(alias = "rocrand_set_seed")]
    pub fn set_seed(&self, seed: u64) -> Result<()> {
        self.refuse_in_capture("setting a seed")?;
        let _turn = lock_for(&self.ends, &self.stream)?;
        // cuRAND waits for the device as it prepares its state, and would otherwise do so in the next call.
        // SAFETY: the generator and its stream are live, and the lock is held.
        between_captures(self.stream.device(), || unsafe {
            checked!(rocrand_set_seed(self.handle.raw(), seed))?;
            checked!(rocrand_set_offset(self.handle.raw(), 0))?;
            checked!(rocrand_initialize_generator(self.handle.raw()))
        })
        .map_err(|error| error.during("setting a seed"))
    }

    /// Fills `values` with uniform numbers that are above 0 and at most 1.
    #[doc(alias("rocrand_generate_uniform", "rand"))]
    pub fn fill_uniform<T: Float>(&self, values: &mut DeviceSlice<T>) -> Result<()> {
        self.fill("fill_uniform", values, None)
    }

    /// Fills `values` with normal numbers of this `mean` and standard `deviation`.
    ///
    /// # Errors
    /// One of the two is not finite, or the deviation is negative.
    #[doc(alias("rocrand_generate_normal", "randn"))]
    pub fn fill_normal<T: Float>(
        &self,
        values: &mut DeviceSlice<T>,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        let wide: [f64; 2] = [mean.into(), deviation.into()];
        if !wide.into_iter().all(f64::is_finite) || wide[1] < 0.0 {
            return Err(Error::invalid_input(format_args!(
                "fill_normal: the mean is {mean} and the deviation is {deviation}, but both must be finite and the deviation at least 0"
            )));
        }
        self.fill("fill_normal", values, Some([mean, deviation]))
    }

    fn fill<T: Float>(
        &self,
        name: &str,
        values: &mut DeviceSlice<T>,
        normal: Option<[T; 2]>,
    ) -> Result<()> {
        self.refuse_in_capture("drawing random numbers")?;
        check_place("values", values, &self.stream, size_of::<T>())
            .map_err(|error| error.during(name))?;
        let draw = |vectors: &mut DeviceSlice<T>| {
            let (start, len) = (vectors.as_mut_ptr(), vectors.len());
            // SAFETY: the generator is live, its lock is held, and it writes only the declared memory.
            let generate = |_| unsafe { T::generate(self.handle.raw(), start, len, normal) };
            let work = self.stream.work(name).keep(&self.handle).not_replayable();
            work.write(vectors).enqueue(generate)
        };
        let mut ends = lock_for(&self.ends, &self.stream)?;

        let (len, width) = (values.len(), VECTOR_BYTES / size_of::<T>());
        let head = (values.as_ptr().addr().wrapping_neg() % VECTOR_BYTES / size_of::<T>()).min(len);
        let tail = len - (len - head) % width;
        if head < tail {
            draw(&mut values.slice_mut(head..tail)?)?;
        }
        if head == 0 && tail == len {
            return Ok(());
        }
        let mut ends = ends.cast_mut::<T>()?;
        draw(&mut ends)?;
        for (end, from) in [(0..head, 0), (tail..len, width)] {
            if !end.is_empty() {
                let drawn = ends.slice(from..from + end.len())?;
                values.slice_mut(end)?.copy_from(&drawn)?;
            }
        }
        Ok(())
    }

    /// The work would be refused anyway, but without the reason.
    fn refuse_in_capture(&self, action: &str) -> Result<()> {
        if self.stream.is_capturing() {
            let reason = ", since every replay would repeat the same numbers. Fill a buffer before each launch of the graph";
            return Err(Error::not_in_capture(action).followed_by(reason));
        }
        Ok(())
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("stream", &self.stream)
            .finish_non_exhaustive()
    }
}

/// A type of random numbers: `f32` or `f64`.
pub trait Float: sealed::Sealed {}

mod sealed {
    use super::*;

    pub trait Sealed: Pod + Into<f64> + fmt::Display {
        /// Draws uniform numbers, or normal ones of a mean and a deviation.
        ///
        /// # Safety
        /// That of rocRAND's functions.
        unsafe fn generate(
            generator: rocrand_generator,
            start: *mut Self,
            len: usize,
            normal: Option<[Self; 2]>,
        ) -> Result<()>;
    }
}

macro_rules! floats {
    ($($type:ty: $uniform:ident, $normal:ident;)*) => {$(
        impl Float for $type {}

        impl sealed::Sealed for $type {
            unsafe fn generate(
                generator: rocrand_generator,
                start: *mut Self,
                len: usize,
                normal: Option<[Self; 2]>,
            ) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe {
                    match normal {
                        None => checked!($uniform(generator, start, len)),
                        Some([mean, deviation]) => checked!($normal(generator, start, len, mean, deviation)),
                    }
                }
            }
        }
    )*};
}

floats! {
    f32: rocrand_generate_uniform, rocrand_generate_normal;
    f64: rocrand_generate_uniform_double, rocrand_generate_normal_double;
}
