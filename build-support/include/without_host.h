// HIP for hipcc with __HIPCC_RTC__ defined, when its headers need no C++ library. They then leave
// it to hiprtc to include their parts, in this order.
#include <__hip_rs/limits.h>
#include <hip/hip_runtime.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_common.h>
#include <hip/amd_detail/device_library_decls.h>
#if __has_include(<hip/amd_detail/hip_assert.h>)
#include <hip/amd_detail/hip_assert.h>
#endif
#include <hip/amd_detail/math_fwd.h>
#include <hip/amd_detail/amd_warp_functions.h>
#include <hip/amd_detail/amd_device_functions.h>
#if __has_include(<hip/amd_detail/amd_warp_sync_functions.h>)
#include <hip/amd_detail/amd_warp_sync_functions.h>
#endif
#include <hip/amd_detail/amd_hip_unsafe_atomics.h>
#include <hip/amd_detail/amd_hip_atomic.h>
#include <hip/amd_detail/hip_fp16_math_fwd.h>
#include <hip/hip_fp16.h>
#include <hip/amd_detail/amd_math_functions.h>
#include <hip/hip_complex.h>
#include <hip/hip_math_constants.h>
#include <hip/amd_detail/hip_cooperative_groups_helper.h>
#include <hip/hip_cooperative_groups.h>
