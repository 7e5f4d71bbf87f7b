//! Transforms of complex signals.

use std::ffi::c_int;
use std::fmt;
use std::marker::PhantomData;

use hip_safe::{DeviceSlice, Stream};
use num_complex::Complex;

use super::Precision;
use super::plan::{Plan, Shape};
use crate::Result;

const FORWARD: c_int = hipfft_sys::HIPFFT_FORWARD;
const INVERSE: c_int = hipfft_sys::HIPFFT_BACKWARD as c_int;

/// A plan for complex signals of one shape, on one stream.
///
/// ```
/// use hip_libs::{Complex, fft::Fft};
///
/// let stream = hip_safe::Device::new(0)?.stream()?;
/// let fft = Fft::<f32>::new(&stream, &[4], 1)?;
/// let mut signal = stream.upload(&[Complex::ONE; 4])?;
/// fft.forward_in_place(&mut signal)?;
/// assert_eq!(signal.to_vec()?, [4.0, 0.0, 0.0, 0.0].map(Complex::from));
/// # hip_libs::Result::<()>::Ok(())
/// ```
#[doc(alias("hipfftHandle", "hipfftPlanMany", "hipfftExecC2C", "hipfftExecZ2Z"))]
pub struct Fft<T> {
    shape: Shape,
    plan: Plan,
    precision: PhantomData<T>,
}

impl<T: Precision> Fft<T> {
    /// Plans for `batch` signals with these `lengths`.
    pub fn new(stream: &Stream, lengths: &[usize], batch: usize) -> Result<Self> {
        let shape = Shape::new(stream, lengths, batch, size_of::<Complex<T>>())?;
        let plan = Plan::new(stream, &shape, T::COMPLEX)?;
        Ok(Self {
            shape,
            plan,
            precision: PhantomData,
        })
    }

    /// The number of elements in an input, and in an output.
    pub fn signal_len(&self) -> usize {
        self.shape.len()
    }

    /// Writes the transform of `input` to `output`, with the sign -1 in the exponent.
    pub fn forward(
        &self,
        input: &DeviceSlice<Complex<T>>,
        output: &mut DeviceSlice<Complex<T>>,
    ) -> Result<()> {
        self.run(Some(input), output, FORWARD)
    }

    /// Writes the transform of `input` to `output`, with the sign +1 in the exponent.
    pub fn inverse(
        &self,
        input: &DeviceSlice<Complex<T>>,
        output: &mut DeviceSlice<Complex<T>>,
    ) -> Result<()> {
        self.run(Some(input), output, INVERSE)
    }

    /// As [`forward`](Self::forward), in the same memory.
    pub fn forward_in_place(&self, values: &mut DeviceSlice<Complex<T>>) -> Result<()> {
        self.run(None, values, FORWARD)
    }

    /// As [`inverse`](Self::inverse), in the same memory.
    pub fn inverse_in_place(&self, values: &mut DeviceSlice<Complex<T>>) -> Result<()> {
        self.run(None, values, INVERSE)
    }

    fn run(
        &self,
        input: Option<&DeviceSlice<Complex<T>>>,
        output: &mut DeviceSlice<Complex<T>>,
        sign: c_int,
    ) -> Result<()> {
        let check = |name, memory: &DeviceSlice<_>| {
            self.shape.check(
                name,
                memory,
                self.signal_len(),
                &self.plan.stream,
                size_of::<Complex<T>>(),
            )
        };
        input.map_or(Ok(()), |input| check("input", input))?;
        check(input.map_or("values", |_| "output"), output)?;
        let to = output.as_mut_ptr();
        let from = input.map_or(to, |input| input.as_ptr().cast_mut());
        let work = input
            .into_iter()
            .fold(self.plan.stream.work("FFT").write(output), |work, input| {
                work.read(input)
            });
        // SAFETY: both are checked and declared, and a complex transform only reads its input.
        unsafe {
            self.plan
                .execute(work, |_| Ok(()), from.cast(), to.cast(), sign)
        }
    }
}

impl<T> fmt::Debug for Fft<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Fft")
            .field(&self.shape)
            .field(&self.plan.stream)
            .finish()
    }
}
