// cuda_fp16.h: IEEE half precision.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

namespace __cuda {
struct __Half {
    static constexpr int __exponent = 5, __fraction = 10;
    static __CUDA_ANYWHERE float __widen(unsigned short __bits) { return __half_to_float(__bits); }
    static __CUDA_ANYWHERE unsigned short __nearest(float __a) { return __float_to_half(__a); }
#ifdef __CUDA_HALF_FMA
    static __CUDA_DEVICE float __fma(float __a, float __b, float __c) { return __CUDA_HALF_FMA(__a, __b, __c); }
#else
    static __CUDA_DEVICE double __fma(float __a, float __b, float __c) { return __sum_to_odd(__a * __b, __c, __rn); }
#endif
};
}  // namespace __cuda

#define __ONE __half
#define __TWO __half2
#define __ONE_RAW __half_raw
#define __TWO_RAW __half2_raw
#define __NAME(__before, __after) __before##half##__after
#define __FORMAT __cuda::__Half
#ifdef __CUDA_NO_HALF_OPERATORS__
#define __HAS_OPERATORS 0
#else
#define __HAS_OPERATORS 1
#endif
#define __ATOMICS_FROM 700
#include <__hip_rs/cuda/float16.h>

__CUDA_ANYWHERE __half2 __half2half2(__half __a) { return {__a, __a}; }
typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
