// IEEE half precision.
#pragma once
#include "hip/detail/float16.h"

#define __hip_round_to_half(mode, value, bits) asm("cvt." #mode ".f16.f32 %0, %1;" : "=h"(bits) : "f"(value))

namespace __hip {
struct Ieee {
    static float widen(unsigned short bits) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    static unsigned short nearest(float value) {
        unsigned short bits;
        __hip_round_to_half(rn, value, bits);
        return bits;
    }
};
}  // namespace __hip

__hip_format(__hip::Ieee, __half, half)
using half = __half;
using half2 = __half2;

// Whatever the suffix, AMD truncates to an integer, and rounds an integer to the nearest half.
#define __hip_half_rounding(suffix, mode)                                                          \
    inline __half __float2half_##suffix(float value) {                                             \
        __half result;                                                                             \
        __hip_round_to_half(mode, value, result.__x);                                              \
        return result;                                                                             \
    }                                                                                              \
    inline __half __int2half_##suffix(int value) { return value; }                                 \
    inline __half __uint2half_##suffix(unsigned value) { return value; }                           \
    inline int __half2int_##suffix(__half value) { return __float2int_rz(value); }                 \
    inline unsigned __half2uint_##suffix(__half value) { return __float2uint_rz(value); }      
__hip_half_rounding(rn, rn)
__hip_half_rounding(rz, rz)
__hip_half_rounding(rd, rm)
__hip_half_rounding(ru, rp)

inline __half2 __floats2half2_rn(float low, float high) { return {low, high}; }
inline __half2 __float2half2_rn(float both) { return {both, both}; }
inline __half2 make_half2(__half low, __half high) { return {low, high}; }

// The GPU's own instructions for pairs, which the comparison of 8-bit floats needs for its speed.
#if __CUDA_ARCH__ >= 530
#define __hip_paired(instruction, ...)           \
    unsigned word;                               \
    asm(instruction : "=r"(word) : __VA_ARGS__); \
    return {__ushort_as_half(word), __ushort_as_half(word >> 16)}
#define __hip_operand(pair) "r"(pair.x.__x | unsigned(pair.y.__x) << 16)
namespace __hip {
template <> inline __half2 operator-(__half2 a, __half2 b) {
    __hip_paired("sub.rn.f16x2 %0, %1, %2;", __hip_operand(a), __hip_operand(b));
}
}  // namespace __hip
template <> inline __half2 __habs2(__half2 a) { __hip_paired("abs.f16x2 %0, %1;", __hip_operand(a)); }
template <> inline __half2 __hneg2(__half2 a) { __hip_paired("neg.f16x2 %0, %1;", __hip_operand(a)); }
template <> inline __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
    __hip_paired("fma.rn.f16x2 %0, %1, %2, %3;", __hip_operand(a), __hip_operand(b), __hip_operand(c));
}
#endif
