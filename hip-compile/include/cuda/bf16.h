// cuda_bf16.h: bfloat16, the upper half of a float.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include <__hip_rs/cuda/fp16.h>

namespace __cuda {
struct __Brain {
    static constexpr int __exponent = 8, __fraction = 7;
    static __CUDA_ANYWHERE float __widen(unsigned __bits) { return __builtin_bit_cast(float, __bits << 16); }
    static __CUDA_ANYWHERE unsigned short __nearest(float __a) {
        return __a != __a ? 0x7fff : (__bits_of(__a) + 0x7fff + (__bits_of(__a) >> 16 & 1)) >> 16;
    }
    // The float rounds to the right bfloat16 unless it lies half way between two.
    static __CUDA_DEVICE float __fma(float __a, float __b, float __c) {
        const float __sum = __builtin_fmaf(__a, __b, __c);
        if ((__bits_of(__sum) & 0xffff) != 0x8000) return __sum;
        return __widen(__narrow<8, 7>(__sum_to_odd((double)__a * __b, __c, __rn), __rn));
    }
};
}  // namespace __cuda

#define __ONE __nv_bfloat16
#define __TWO __nv_bfloat162
#define __ONE_RAW __nv_bfloat16_raw
#define __TWO_RAW __nv_bfloat162_raw
#define __NAME(__before, __after) __before##bfloat16##__after
#define __FORMAT __cuda::__Brain
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define __HAS_OPERATORS 0
#else
#define __HAS_OPERATORS 1
#endif
#define __ATOMICS_FROM 0
#include <__hip_rs/cuda/float16.h>

__CUDA_ANYWHERE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 __a) { return {__a, __a}; }
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
