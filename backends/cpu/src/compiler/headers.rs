//! The C++ that stands in for HIP's headers.

pub(super) const PRELUDE: &str = concat!(
    include_str!("../../prelude/core.h"),
    include_str!("../../prelude/target.h"),
    include_str!("../../prelude/launch.h"),
    include_str!("../../prelude/waiting.h"),
    include_str!("../../prelude/cooperation.h"),
    include_str!("../../prelude/atomics.h"),
    include_str!("../../prelude/maths.h"),
    include_str!("../../prelude/undefined.h"),
    include_str!("../../prelude/vectors.h"),
    include_str!("../../prelude/narrow_floats.h"),
);
/// It depends on `NDEBUG`, so it follows the options' macros.
pub(super) const ASSERT: &str = include_str!("../../prelude/assert.h");
/// Ends the prelude, which needs no rewriting.
pub(super) const PRELUDE_END: &str = "typedef void __hipcpu_end_of_prelude;";
const ROCWMMA: &str = include_str!("../../prelude/rocwmma.h");
/// ROCm's headers. The prelude or an addition has what the empty ones declare.
pub(super) const HIP_HEADERS: [(&str, &str); 15] = [
    ("hip/device_functions.h", ""),
    ("hip/hip_bf16.h", include_str!("../../prelude/bfloat16.h")),
    ("hip/hip_bfloat16.h", ""),
    ("hip/hip_common.h", ""),
    ("hip/hip_complex.h", ""),
    ("hip/hip_cooperative_groups.h", ""),
    ("hip/hip_fp16.h", ""),
    ("hip/hip_fp8.h", include_str!("../../prelude/hip_fp8.h")),
    ("hip/hip_math_constants.h", ""),
    ("hip/hip_runtime.h", ""),
    ("hip/hip_vector_types.h", ""),
    ("hip/math_functions.h", ""),
    ("rocwmma/rocwmma.hpp", ROCWMMA),
    ("rocwmma/rocwmma_coop.hpp", ROCWMMA),
    ("rocwmma/rocwmma_transforms.hpp", ROCWMMA),
];
