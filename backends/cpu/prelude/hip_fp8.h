// hip/hip_fp8.h. A GPU that converts one family in hardware has only that one.
#pragma once
#include <hip/hip_bf16.h>

#if defined(__gfx942__)
#define HIP_FP8_CVT_FAST_PATH 1
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 0
#elif defined(__gfx950__) || defined(__GFX12__)
#define HIP_FP8_CVT_FAST_PATH 1
#define HIP_FP8_TYPE_FNUZ 0
#define HIP_FP8_TYPE_OCP 1
#else
#define HIP_FP8_CVT_FAST_PATH 0
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 1
#endif

// This name brings in fp8.h, ahead of the source's macros.
typedef void __hipcpu_wants_fp8;
