// hip/hip_bf16.h. Unlike half, it has to be included, as with AMD's hiprtc.
#pragma once
#pragma GCC system_header

typedef __hipcpu::Narrow<7> __hip_bfloat16;
typedef __hipcpu::NarrowPair<7> __hip_bfloat162;
typedef __hipcpu::NarrowRaw<7> __hip_bfloat16_raw;
__HIPCPU_NARROW_CONVERSIONS(bfloat16, __hip_bfloat16, __hip_bfloat162)
