//! Values of ROCm 7, for code that must also build with the headers of an older HIP.

use hip_sys::hipDataType;

use crate::HIPBLASLT_VERSION_MAJOR;

/// The factor of the major in the number that `hipblasLtGetVersion` gives.
pub const MAJOR_FACTOR: i32 = 100_000;
/// The major version of a library that fits the bindings.
pub const MAJOR: i32 = HIPBLASLT_VERSION_MAJOR as i32;
/// The number that the first release of that version gives.
pub const VERSION: i32 = MAJOR * MAJOR_FACTOR;

/// `i8`.
pub const HIP_R_8I: hipDataType = hipDataType(3);
/// `i32`.
pub const HIP_R_32I: hipDataType = hipDataType(10);
/// `bf16`.
pub const HIP_R_16BF: hipDataType = hipDataType(14);
/// OCP's 8-bit float with 4 bits of exponent.
pub const HIP_R_8F_E4M3: hipDataType = hipDataType(28);
/// OCP's 8-bit float with 5 bits of exponent.
pub const HIP_R_8F_E5M2: hipDataType = hipDataType(29);
/// gfx942's 8-bit float with 4 bits of exponent.
pub const HIP_R_8F_E4M3_FNUZ: hipDataType = hipDataType(1000);
/// gfx942's 8-bit float with 5 bits of exponent.
pub const HIP_R_8F_E5M2_FNUZ: hipDataType = hipDataType(1001);
