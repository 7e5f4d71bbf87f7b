// cuda_fp8.h: the OCP formats E4M3 and E5M2. They are done in software, as gfx942's instructions know only the FNUZ ones.
#ifndef __CUDA_FP8_H__
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include <__hip_rs/cuda/bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace __cuda {
// One above the largest is a NaN in E4M3, and an infinity in E5M2.
template <class _Wide> __CUDA_ANYWHERE unsigned __to_fp8(_Wide __a, __nv_saturation_t __limit, __nv_fp8_interpretation_t __format) {
    const unsigned __largest = __format == __NV_E4M3 ? 0x7e : 0x7b;
    const unsigned __magnitude = __format == __NV_E4M3 ? __narrow_magnitude<4, 3>(__a, __rn, __largest)
                                                       : __narrow_magnitude<5, 2>(__a, __rn, __largest);
    // Only a double's NaN keeps its sign, and the bits that fit.
    if (__a != __a && sizeof __a == 4) return 0x7f;
    if (__a != __a) return __sign_of(__a) << 7 | 0x7e | (__format == __NV_E4M3) | ((__u64)__bits_of(__a) >> 50 & 1);
    return __sign_of(__a) << 7 | (__limit == __NV_SATFINITE && __magnitude > __largest ? __largest : __magnitude);
}
__CUDA_ANYWHERE float __from_fp8(unsigned char __bits, __nv_fp8_interpretation_t __format) {
    if (__format == __NV_E5M2) return __half_to_float(__bits << 8);
    if ((__bits & 0x7f) == 0x7f) return __builtin_nanf("");
    return 256 * __half_to_float((__bits & 0x80) << 8 | (__bits & 0x7f) << 7);
}
}  // namespace __cuda

#define __CUDA_TO_FP8(__name, _One, _Two, _Wide, _Number, _Pair)                                                          \
    __CUDA_ANYWHERE __nv_fp8_storage_t __nv_cvt_##__name##_to_fp8(_One __a, __nv_saturation_t __limit, __nv_fp8_interpretation_t __format) { \
        return __cuda::__to_fp8<_Wide>(_Number(__a), __limit, __format);                                                  \
    }                                                                                                                     \
    __CUDA_ANYWHERE __nv_fp8x2_storage_t __nv_cvt_##__name##2_to_fp8x2(_Two __a, __nv_saturation_t __limit, __nv_fp8_interpretation_t __format) { \
        const _Pair __pair = __a;                                                                                         \
        return __cuda::__to_fp8<_Wide>(__pair.x, __limit, __format) | __cuda::__to_fp8<_Wide>(__pair.y, __limit, __format) << 8; \
    }
__CUDA_TO_FP8(float, float, float2, float, float, float2)
__CUDA_TO_FP8(double, double, double2, double, double, double2)
__CUDA_TO_FP8(halfraw, __half_raw, __half2_raw, float, __half, __half2)
__CUDA_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw, float, __nv_bfloat16, __nv_bfloat162)

__CUDA_ANYWHERE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t __a, __nv_fp8_interpretation_t __format) {
    return __half(__cuda::__from_fp8(__a, __format));
}
__CUDA_ANYWHERE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t __a, __nv_fp8_interpretation_t __format) {
    return __half2(__cuda::__from_fp8(__a, __format), __cuda::__from_fp8(__a >> 8, __format));
}

#define __CUDA_FP8_TO(_T) __CUDA_ANYWHERE explicit operator _T() const { return (_T)__nv_bfloat16((float)*this); }
#define __CUDA_FP8_FROM_AND_TO(_Fp8, _T) \
    __CUDA_ANYWHERE explicit _Fp8(_T __a) : _Fp8(__cuda::__integer_to_odd<float>(__a)) {} __CUDA_FP8_TO(_T)
#define __CUDA_FP8(_One, _Two, _Four, __format)                                                                           \
    struct _One {                                                                                                         \
        __nv_fp8_storage_t __x;                                                                                           \
        _One() = default;                                                                                                 \
        __CUDA_ANYWHERE explicit _One(float __a) : __x(__cuda::__to_fp8(__a, __NV_SATFINITE, __format)) {}                \
        __CUDA_ANYWHERE explicit _One(double __a) : __x(__cuda::__to_fp8(__a, __NV_SATFINITE, __format)) {}               \
        __CUDA_ANYWHERE explicit _One(__half __a) : _One((float)__a) {}                                                   \
        __CUDA_ANYWHERE explicit _One(__nv_bfloat16 __a) : _One((float)__a) {}                                            \
        __CUDA_ANYWHERE explicit operator float() const { return __cuda::__from_fp8(__x, __format); }                     \
        __CUDA_ANYWHERE explicit operator double() const { return (float)*this; }                                         \
        __CUDA_ANYWHERE explicit operator __half() const { return (float)*this; }                                         \
        __CUDA_ANYWHERE explicit operator __nv_bfloat16() const { return (float)*this; }                                  \
        __CUDA_FP8_TO(bool) __CUDA_FP8_TO(char) __CUDA_FP8_TO(signed char) __CUDA_FP8_TO(unsigned char)                   \
        __CUDA_FP8_FROM_AND_TO(_One, short) __CUDA_FP8_FROM_AND_TO(_One, unsigned short)                                  \
        __CUDA_FP8_FROM_AND_TO(_One, int) __CUDA_FP8_FROM_AND_TO(_One, unsigned)                                          \
        __CUDA_FP8_FROM_AND_TO(_One, long) __CUDA_FP8_FROM_AND_TO(_One, unsigned long)                                    \
        __CUDA_FP8_FROM_AND_TO(_One, long long) __CUDA_FP8_FROM_AND_TO(_One, unsigned long long)                          \
    };                                                                                                                    \
    struct _Two {                                                                                                         \
        __nv_fp8x2_storage_t __x;                                                                                         \
        _Two() = default;                                                                                                 \
        __CUDA_ANYWHERE explicit _Two(float2 __a) : __x(_One(__a.x).__x | _One(__a.y).__x << 8) {}                        \
        __CUDA_ANYWHERE explicit _Two(double2 __a) : __x(_One(__a.x).__x | _One(__a.y).__x << 8) {}                       \
        __CUDA_ANYWHERE explicit _Two(__half2 __a) : _Two(__half22float2(__a)) {}                                         \
        __CUDA_ANYWHERE explicit _Two(__nv_bfloat162 __a) : _Two(__bfloat1622float2(__a)) {}                              \
        __CUDA_ANYWHERE explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, __format); }           \
        __CUDA_ANYWHERE explicit operator float2() const { return __half22float2((__half2) * this); }                     \
    };                                                                                                                    \
    struct _Four {                                                                                                        \
        __nv_fp8x4_storage_t __x;                                                                                         \
        _Four() = default;                                                                                                \
        __CUDA_ANYWHERE explicit _Four(float4 __a) : _Four(_Two(float2{__a.x, __a.y}), _Two(float2{__a.z, __a.w})) {}     \
        __CUDA_ANYWHERE explicit _Four(double4 __a) : _Four(_Two(double2{__a.x, __a.y}), _Two(double2{__a.z, __a.w})) {}  \
        __CUDA_ANYWHERE explicit _Four(__half2 __low, __half2 __high) : _Four(_Two(__low), _Two(__high)) {}               \
        __CUDA_ANYWHERE explicit _Four(__nv_bfloat162 __low, __nv_bfloat162 __high) : _Four(_Two(__low), _Two(__high)) {} \
        __CUDA_ANYWHERE explicit operator float4() const {                                                                \
            return {__cuda::__from_fp8(__x, __format), __cuda::__from_fp8(__x >> 8, __format),                            \
                    __cuda::__from_fp8(__x >> 16, __format), __cuda::__from_fp8(__x >> 24, __format)};                    \
        }                                                                                                                 \
                                                                                                                          \
    private:                                                                                                              \
        __CUDA_ANYWHERE _Four(_Two __low, _Two __high) : __x(__low.__x | (unsigned)__high.__x << 16) {}                   \
    };
__CUDA_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
__CUDA_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)

#endif
