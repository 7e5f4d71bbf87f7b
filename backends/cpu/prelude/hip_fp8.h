// hip/hip_fp8.h. A GPU has one of the two families, and this device has both.
#pragma once
#include <hip/hip_bf16.h>

#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 1

// This name brings in fp8.h, ahead of the source's macros.
typedef void __hipcpu_wants_fp8;
