//! Values of ROCm 7 that older headers lack, for code that must build with either.

use hip_sys::hipDataType;

use crate::{HIPBLASLT_VERSION_MAJOR, hipblasLtEpilogue_t};

/// The major version of a library that has these values and fits the bindings.
pub const MAJOR: i32 = match HIPBLASLT_VERSION_MAJOR {
    0 => 1,
    major => major as i32,
};
/// The factor of the major in the number that `hipblasLtGetVersion` gives.
pub const MAJOR_FACTOR: i32 = 100_000;
/// That number for the first release of [`MAJOR`].
pub const VERSION: i32 = MAJOR * MAJOR_FACTOR;

/// SiLU. As with the other activations, the bit of `HIPBLASLT_EPILOGUE_BIAS` can be added.
pub const HIPBLASLT_EPILOGUE_SWISH_EXT: hipblasLtEpilogue_t = hipblasLtEpilogue_t(1 << 16);

/// OCP's 8-bit float with 4 bits of exponent.
pub const HIP_R_8F_E4M3: hipDataType = hipDataType(28);
/// OCP's 8-bit float with 5 bits of exponent.
pub const HIP_R_8F_E5M2: hipDataType = hipDataType(29);
/// gfx942's 8-bit float with 4 bits of exponent.
pub const HIP_R_8F_E4M3_FNUZ: hipDataType = hipDataType(1000);
/// gfx942's 8-bit float with 5 bits of exponent.
pub const HIP_R_8F_E5M2_FNUZ: hipDataType = hipDataType(1001);
