//! The generator's error, and the types that it can draw.

use hip_libs::ErrorKind;
use hip_libs::rand::Generator;
use hip_safe::DeviceSlice;

use super::sys::curandGenerator_t;
use super::sys::curandStatus_t::{self, *};

status_error! {
    /// A failure to draw numbers.
    CurandError(curandStatus_t)
}

impl From<hip_libs::Error> for CurandError {
    fn from(error: hip_libs::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Unavailable => CURAND_STATUS_INITIALIZATION_FAILED,
            ErrorKind::InvalidInput => CURAND_STATUS_OUT_OF_RANGE,
            _ => CURAND_STATUS_LAUNCH_FAILURE,
        };
        Self::new(status, error)
    }
}

/// Says that uniform numbers of `T` can be drawn: `f32` and `f64`.
pub trait UniformFill<T> {
    #[doc(hidden)]
    fn uniform(generator: &Generator, bytes: &mut DeviceSlice<u8>) -> hip_libs::Result<()>;
}

/// Says that normal numbers of `T` can be drawn: `f32` and `f64`.
pub trait NormalFill<T> {
    #[doc(hidden)]
    fn normal(
        generator: &Generator,
        bytes: &mut DeviceSlice<u8>,
        mean: T,
        std: T,
    ) -> hip_libs::Result<()>;
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl UniformFill<$type> for curandGenerator_t {
            fn uniform(generator: &Generator, bytes: &mut DeviceSlice<u8>) -> hip_libs::Result<()> {
                generator.fill_uniform(&mut bytes.cast_mut::<$type>()?)
            }
        }

        impl NormalFill<$type> for curandGenerator_t {
            fn normal(generator: &Generator, bytes: &mut DeviceSlice<u8>, mean: $type, std: $type) -> hip_libs::Result<()> {
                // cuRAND takes a negative deviation, which gives the same distribution.
                generator.fill_normal(&mut bytes.cast_mut::<$type>()?, mean, std.abs())
            }
        }
    )*};
}
floats!(f32, f64);
