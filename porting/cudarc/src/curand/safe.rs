//! The generator.

use std::sync::{Arc, OnceLock};

use hip_libs::rand::Generator;
use hip_safe::DeviceSlice;

use super::result::{CurandError, NormalFill, UniformFill};
use super::sys::{curandGenerator_t, curandStatus_t};
use crate::driver::{CudaStream, DevicePtrMut};

/// A seeded source of random numbers. Each back end has its own sequence, and none has that of
/// cuRAND's default generator.
#[derive(Debug)]
pub struct CudaRng {
    /// The first draw makes it, so a program that draws nothing does not load the library.
    generator: OnceLock<Generator>,
    seed: u64,
    stream: Arc<CudaStream>,
}

impl CudaRng {
    /// A generator at the start of the sequence of `seed`.
    pub fn new(seed: u64, stream: Arc<CudaStream>) -> Result<Self, CurandError> {
        Ok(Self {
            generator: OnceLock::new(),
            seed,
            stream,
        })
    }

    /// Puts later draws in the order of `stream`. The sequence goes on.
    ///
    /// # Safety
    /// There is no condition. The function is unsafe because the original is.
    pub unsafe fn set_stream(&mut self, stream: Arc<CudaStream>) -> Result<(), CurandError> {
        self.stream = stream;
        Ok(())
    }

    /// Goes to the start of the sequence of `seed`.
    pub fn set_seed(&mut self, seed: u64) -> Result<(), CurandError> {
        if let Some(generator) = self.generator.get() {
            generator.set_seed(seed)?;
        }
        self.seed = seed;
        Ok(())
    }

    /// Goes back to the start of the sequence. Any other offset than 0 is an error.
    pub fn set_offset(&mut self, offset: u64) -> Result<(), CurandError> {
        if offset != 0 {
            let message = format_args!(
                "the stand-in for cudarc serves set_offset only for 0, not for {offset}; use another seed"
            );
            return Err(CurandError::new(
                curandStatus_t::CURAND_STATUS_OUT_OF_RANGE,
                message,
            ));
        }
        self.set_seed(self.seed)
    }

    /// Fills `dst` with uniform numbers that are above 0 and at most 1.
    pub fn fill_with_uniform<T, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
    ) -> Result<(), CurandError>
    where
        curandGenerator_t: UniformFill<T>,
    {
        self.fill(dst, curandGenerator_t::uniform)
    }

    /// Fills `dst`, whose length may be odd, with normal numbers of this `mean` and deviation.
    pub fn fill_with_normal<T, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
        mean: T,
        std: T,
    ) -> Result<(), CurandError>
    where
        curandGenerator_t: NormalFill<T>,
    {
        self.fill(dst, |generator, bytes| {
            curandGenerator_t::normal(generator, bytes, mean, std)
        })
    }

    fn fill<T>(
        &self,
        dst: &mut impl DevicePtrMut<T>,
        draw: impl FnOnce(&Generator, &mut DeviceSlice<u8>) -> hip_libs::Result<()>,
    ) -> Result<(), CurandError> {
        self.stream.context().check_err().map_err(|error| {
            CurandError::new(curandStatus_t::CURAND_STATUS_PREEXISTING_FAILURE, error)
        })?;
        let generator = match self.generator.get() {
            Some(generator) => generator,
            None => {
                let generator = Generator::new(self.stream.hip(), self.seed)?;
                self.generator.get_or_init(|| generator)
            }
        };
        let draw = || draw(generator, &mut dst.memory().view_mut()?);
        Ok(self.stream.through(generator.stream(), draw)?)
    }
}
