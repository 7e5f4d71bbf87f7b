//! The C++ that stands in for HIP's headers.

pub(super) const PRELUDE: &str = concat!(
    include_str!("../../prelude/core.h"),
    include_str!("../../prelude/launch.h"),
    include_str!("../../prelude/waiting.h"),
    include_str!("../../prelude/cooperation.h"),
    include_str!("../../prelude/atomics.h"),
    include_str!("../../prelude/maths.h"),
    include_str!("../../prelude/vectors.h"),
    include_str!("../../prelude/narrow_floats.h"),
);
/// It depends on `NDEBUG`, so it follows the options' macros.
pub(super) const ASSERT: &str = include_str!("../../prelude/assert.h");
/// Ends the prelude, which needs no rewriting.
pub(super) const PRELUDE_END: &str = "typedef void __hipcpu_end_of_prelude;";
/// The headers under `hip/`. The prelude or an addition has what the empty ones declare.
pub(super) const HIP_HEADERS: [(&str, &str); 12] = [
    ("device_functions.h", ""),
    ("hip_bf16.h", include_str!("../../prelude/bfloat16.h")),
    ("hip_bfloat16.h", ""),
    ("hip_common.h", ""),
    ("hip_complex.h", ""),
    ("hip_cooperative_groups.h", ""),
    ("hip_fp16.h", ""),
    ("hip_fp8.h", include_str!("../../prelude/hip_fp8.h")),
    ("hip_math_constants.h", ""),
    ("hip_runtime.h", ""),
    ("hip_vector_types.h", ""),
    ("math_functions.h", ""),
];
