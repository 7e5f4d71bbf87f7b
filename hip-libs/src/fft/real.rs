//! Transforms of real signals.

use std::fmt;
use std::panic::RefUnwindSafe;

use hip_safe::hip_sys::{hipMemcpyAsync, hipMemcpyKind};
use hip_safe::{Buffer, DeviceSlice, Stream};
use num_complex::Complex;
use parking_lot::Mutex;

use super::Precision;
use super::plan::{Plan, Shape};
use crate::Result;
use crate::error::checked;
use crate::locking::lock_for;

/// A plan for real signals of one shape, on one stream.
///
/// The spectrum of a real signal is symmetric, so of a last length `n` it keeps `n / 2 + 1` elements,
/// as NumPy's `rfftn` does. The inverse of anything that is not such a spectrum is not defined.
///
/// The libraries may overwrite the input of a real transform. So `forward` and `inverse` work on a
/// copy, for which the plan holds one spectrum's memory, and their `_destroying_input` forms do not.
/// Whatever a transform writes must start at an even element of its buffer, if it is real.
///
/// ```
/// use hip_libs::{Complex, fft::RealFft};
///
/// let stream = hip_safe::Device::new(0)?.stream()?;
/// let fft = RealFft::<f32>::new(&stream, &[4], 1)?;
/// let mut spectrum = stream.zeros(fft.spectrum_len())?;
/// fft.forward(&stream.upload(&[1.0, 0.0, -1.0, 0.0])?, &mut spectrum)?;
/// assert!((spectrum.to_vec()?[1] - Complex::from(2.0)).norm() < 1e-6);
/// # hip_libs::Result::<()>::Ok(())
/// ```
#[doc(alias(
    "rfft",
    "irfft",
    "hipfftExecR2C",
    "hipfftExecC2R",
    "hipfftExecD2Z",
    "hipfftExecZ2D"
))]
pub struct RealFft<T> {
    shape: Shape,
    forward: Plan,
    inverse: Plan,
    copy: Mutex<Buffer<Complex<T>>>,
}

// Its lock guards scratch memory, which each call fills anew.
impl<T> RefUnwindSafe for RealFft<T> {}

impl<T: Precision> RealFft<T> {
    /// The libraries load and store real values in pairs.
    const PAIR: usize = size_of::<Complex<T>>();

    /// Plans for `batch` signals with these `lengths`.
    pub fn new(stream: &Stream, lengths: &[usize], batch: usize) -> Result<Self> {
        let shape = Shape::new(stream, lengths, batch, size_of::<T>())?;
        Ok(Self {
            // SAFETY: each use writes the part that it then reads.
            copy: Mutex::new(unsafe { stream.uninit(shape.half_len()) }?),
            forward: Plan::new(stream, &shape, T::FROM_REAL)?,
            inverse: Plan::new(stream, &shape, T::TO_REAL)?,
            shape,
        })
    }

    /// The number of elements in the signals.
    pub fn signal_len(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements in their spectra.
    pub fn spectrum_len(&self) -> usize {
        self.shape.half_len()
    }

    /// Writes the spectrum of `signal`.
    pub fn forward(
        &self,
        signal: &DeviceSlice<T>,
        spectrum: &mut DeviceSlice<Complex<T>>,
    ) -> Result<()> {
        self.check(signal, spectrum, [1, Self::PAIR])?;
        self.run_on_copy(&self.forward, signal, spectrum)
    }

    /// Writes the signal of `spectrum`.
    pub fn inverse(
        &self,
        spectrum: &DeviceSlice<Complex<T>>,
        signal: &mut DeviceSlice<T>,
    ) -> Result<()> {
        self.check(signal, spectrum, [Self::PAIR, 1])?;
        self.run_on_copy(&self.inverse, spectrum, signal)
    }

    /// As [`forward`](Self::forward), and `signal` may hold anything afterwards.
    pub fn forward_destroying_input(
        &self,
        signal: &mut DeviceSlice<T>,
        spectrum: &mut DeviceSlice<Complex<T>>,
    ) -> Result<()> {
        self.check(signal, spectrum, [Self::PAIR; 2])?;
        self.run(&self.forward, signal, spectrum)
    }

    /// As [`inverse`](Self::inverse), and `spectrum` may hold anything afterwards.
    pub fn inverse_destroying_input(
        &self,
        spectrum: &mut DeviceSlice<Complex<T>>,
        signal: &mut DeviceSlice<T>,
    ) -> Result<()> {
        self.check(signal, spectrum, [Self::PAIR; 2])?;
        self.run(&self.inverse, spectrum, signal)
    }

    fn check(
        &self,
        signal: &DeviceSlice<T>,
        spectrum: &DeviceSlice<Complex<T>>,
        alignments: [usize; 2],
    ) -> Result<()> {
        let (shape, stream) = (&self.shape, &self.forward.stream);
        shape.check("signal", signal, self.signal_len(), stream, alignments[0])?;
        shape.check(
            "spectrum",
            spectrum,
            self.spectrum_len(),
            stream,
            alignments[1],
        )
    }

    fn run<I, O>(
        &self,
        plan: &Plan,
        input: &mut DeviceSlice<I>,
        output: &mut DeviceSlice<O>,
    ) -> Result<()> {
        let (from, to) = (input.as_mut_ptr().cast(), output.as_mut_ptr().cast());
        let work = plan.stream.work("FFT").write(input).write(output);
        // SAFETY: the callers have checked both for this plan.
        unsafe { plan.execute(work, |_| Ok(()), from, to, 0) }
    }

    fn run_on_copy<I, O>(
        &self,
        plan: &Plan,
        input: &DeviceSlice<I>,
        output: &mut DeviceSlice<O>,
    ) -> Result<()> {
        let mut copy = lock_for(&self.copy, &plan.stream)?;
        let (from, to) = (copy.as_mut_ptr().cast(), output.as_mut_ptr().cast());
        let (bytes, any) = (
            input.len() * size_of::<I>(),
            hipMemcpyKind::hipMemcpyDefault,
        );
        let work = plan
            .stream
            .work("FFT")
            .read(input)
            .write(&mut copy)
            .write(output);
        // SAFETY: the callers have checked both for this plan, and the copy has room for either input.
        unsafe {
            let fill = |stream| {
                checked!(hipMemcpyAsync(
                    from,
                    input.as_ptr().cast(),
                    bytes,
                    any,
                    stream
                ))
            };
            plan.execute(work, fill, from, to, 0)
        }
    }
}

impl<T> fmt::Debug for RealFft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RealFft")
            .field(&self.shape)
            .field(&self.forward.stream)
            .finish()
    }
}
