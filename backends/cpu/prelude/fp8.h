// The 8-bit floats, as on the GPUs that convert them in hardware: gfx942 for FNUZ, gfx950 for OCP.

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned __hip_fp8x4_storage_t;

#define __HIPCPU_FP8_RULES __hip_saturation_t saturation, __hip_fp8_interpretation_t kind

inline __hip_fp8_storage_t __hip_cvt_float_to_fp8(float x, __HIPCPU_FP8_RULES) {
    return __hipcpu::Fp8Format(kind).encode(x, saturation);
}
// From a double, all that is above the largest value overflows, even if it would round down.
inline __hip_fp8_storage_t __hip_cvt_double_to_fp8(double x, __HIPCPU_FP8_RULES) {
    const __hipcpu::Fp8Format format(kind);
    return format.encode(!saturation && fabs(x) > format.largest() ? x * 2 : x, saturation);
}
inline __hip_fp8_storage_t __hip_cvt_halfraw_to_fp8(__half_raw x, __HIPCPU_FP8_RULES) {
    return __hip_cvt_float_to_fp8(__half(x), saturation, kind);
}
inline __hip_fp8_storage_t __hip_cvt_bfloat16raw_to_fp8(__hipcpu::NarrowRaw<7> x, __HIPCPU_FP8_RULES) {
    return __hip_cvt_float_to_fp8(__hipcpu::Narrow<7>(x), saturation, kind);
}

// AMD's header never saturates a pair of floats.
inline __hip_fp8x2_storage_t
__hip_cvt_float2_to_fp8x2(float2 pair, __hip_saturation_t, __hip_fp8_interpretation_t kind) {
    return __hip_cvt_float_to_fp8(pair.x, __HIP_NOSAT, kind) | __hip_cvt_float_to_fp8(pair.y, __HIP_NOSAT, kind) << 8;
}
inline __hip_fp8x2_storage_t __hip_cvt_double2_to_fp8x2(double2 pair, __HIPCPU_FP8_RULES) {
    return __hip_cvt_double_to_fp8(pair.x, saturation, kind) | __hip_cvt_double_to_fp8(pair.y, saturation, kind) << 8;
}
inline __hip_fp8x2_storage_t __hip_cvt_halfraw2_to_fp8x2(__half2_raw pair, __HIPCPU_FP8_RULES) {
    return __hip_cvt_float2_to_fp8x2(__half22float2(pair), saturation, kind);
}
inline __hip_fp8x2_storage_t __hip_cvt_bfloat16raw2_to_fp8x2(__hip_bfloat162_raw pair, __HIPCPU_FP8_RULES) {
    return __hip_cvt_float2_to_fp8x2(__hipcpu::BrainPair(pair), saturation, kind);
}

inline __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t code, __hip_fp8_interpretation_t kind) {
    return __half(__hipcpu::Fp8Format(kind).decode(code));
}
inline __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t codes, __hip_fp8_interpretation_t kind) {
    return {__hip_cvt_fp8_to_halfraw(codes, kind), __hip_cvt_fp8_to_halfraw(codes >> 8, kind)};
}

namespace __hipcpu {
template <__hip_fp8_interpretation_t Kind> struct Fp8Traits {
    static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
    static constexpr __hip_fp8_interpretation_t __default_interpret = Kind;
    static constexpr unsigned __wm = Fp8Format(Kind).fraction, __we = 7 - __wm;
};

template <__hip_fp8_interpretation_t Kind> struct Fp8 : Fp8Traits<Kind> {
    __hip_fp8_storage_t __x;

    Fp8() = default;
    Fp8(float value) : __x(__hip_cvt_float_to_fp8(value, __HIP_SATFINITE, Kind)) {}
    Fp8(double value) : __x(__hip_cvt_double_to_fp8(value, __HIP_SATFINITE, Kind)) {}
    template <class T, If<is_integer<T>> = 0> Fp8(T value) : Fp8((float)value) {}
    template <int F> Fp8(Narrow<F> value) : Fp8((float)value) {}

    operator float() const { return Fp8Format(Kind).decode(__x); }
    // AMD's header saturates an infinity on the way to a double.
    operator double() const {
        const float value = operator float();
        return isinf(value) ? copysignf(Fp8Format(Kind).largest(), value) : value;
    }
    operator bool() const { return operator float() != 0; }
    template <int F> operator Narrow<F>() const { return operator float(); }
    template <class T, If<is_integer<T>> = 0> operator T() const { return saturate<T>(operator float()); }
};

template <__hip_fp8_interpretation_t Kind> struct Fp8x2 : Fp8Traits<Kind> {
    __hip_fp8x2_storage_t __x;

    Fp8x2() = default;
    Fp8x2(float2 pair) : __x(__hip_cvt_float2_to_fp8x2(pair, __HIP_SATFINITE, Kind)) {}
    Fp8x2(double2 pair) : __x(__hip_cvt_double2_to_fp8x2(pair, __HIP_SATFINITE, Kind)) {}
    template <int F> Fp8x2(NarrowPair<F> pair) : Fp8x2(float2((float)pair.x, (float)pair.y)) {}

    operator float2() const { return {Fp8Format(Kind).decode(__x & 0xff), Fp8Format(Kind).decode(__x >> 8)}; }
    operator __half2() const { return __hip_cvt_fp8x2_to_halfraw2(__x, Kind); }
};

template <__hip_fp8_interpretation_t Kind> struct Fp8x4 : Fp8Traits<Kind> {
    __hip_fp8x4_storage_t __x;

    Fp8x4() = default;
    template <class T, If<has_fractions<T>> = 0> Fp8x4(HIP_vector_type<T, 4> values) : __x(0) {
        for (unsigned i = 0; i < 4; ++i) __x |= (unsigned)Fp8<Kind>(values[i]).__x << 8 * i;
    }
    // As in AMD's header, the first pair goes into the upper bytes.
    template <int F> Fp8x4(NarrowPair<F> first, NarrowPair<F> second)
        : __x((unsigned)Fp8x2<Kind>(first).__x << 16 | Fp8x2<Kind>(second).__x) {}

    operator float4() const {
        float4 values;
        for (unsigned i = 0; i < 4; ++i) values[i] = Fp8Format(Kind).decode(__x >> 8 * i & 0xff);
        return values;
    }
};
}  // namespace __hipcpu

#define __HIPCPU_FP8_TYPES(name, kind)                  \
    typedef __hipcpu::Fp8<kind> __hip_fp8_##name;       \
    typedef __hipcpu::Fp8x2<kind> __hip_fp8x2_##name;   \
    typedef __hipcpu::Fp8x4<kind> __hip_fp8x4_##name;
__HIPCPU_FP8_TYPES(e4m3, __HIP_E4M3) __HIPCPU_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ)
__HIPCPU_FP8_TYPES(e5m2, __HIP_E5M2) __HIPCPU_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ)
