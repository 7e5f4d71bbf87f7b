// The arithmetic of both 16-bit floats. A `Format` only converts to and from its bits.
//
// A float holds more than twice their digits, so a sum, product or quotient that is computed as a
// float and rounded again is still the nearest.
#pragma once

namespace __hip {
template <class Format> struct Raw16 { unsigned short x; };

template <class Format> struct Float16 {
    unsigned short __x;

    Float16() = default;
    constexpr Float16(Raw16<Format> raw) : __x(raw.x) {}
    Float16(float value) : __x(Format::nearest(value)) {}
    template <class Number, class = decltype(double(Number() % 1))>
    Float16(Number integer) : Float16(double(integer)) {}
    // Rounding to an odd float first keeps the second rounding from seeing a false tie.
    Float16(double value) {
        const float inner = __double2float_rz(value);
        __x = Format::nearest(__uint_as_float(__float_as_uint(inner) | (inner != value)));
    }

    operator float() const { return Format::widen(__x); }
    operator Raw16<Format>() const { return {__x}; }
    Float16 operator-() const { return Raw16<Format>{(unsigned short)(__x ^ 0x8000)}; }
    Float16& operator++() { return *this += Float16(1.0f); }
    Float16& operator--() { return *this -= Float16(1.0f); }
};

template <class Format> struct alignas(4) Float16x2 {
    Float16<Format> x, y;

    Float16x2() = default;
    Float16x2(Float16<Format> low, Float16<Format> high) : x(low), y(high) {}
    Float16x2 operator-() const { return {-x, -y}; }
    bool operator==(Float16x2 other) const { return x == other.x && y == other.y; }
    bool operator!=(Float16x2 other) const { return !(*this == other); }
};
}  // namespace __hip

#define __hip_any_format template <class Format> inline
#define __hip_one __hip::Float16<Format>
#define __hip_two __hip::Float16x2<Format>

#define __hip_arithmetic(op, name, paired_name)                                                    \
    namespace __hip {                                                                              \
    __hip_any_format __hip_one operator op(__hip_one a, __hip_one b) { return float(a) op float(b); } \
    __hip_any_format __hip_two operator op(__hip_two a, __hip_two b) { return {a.x op b.x, a.y op b.y}; } \
    __hip_any_format __hip_one& operator op##=(__hip_one& a, Same<__hip_one> b) { return a = a op b; } \
    __hip_any_format __hip_two& operator op##=(__hip_two& a, __hip_two b) { return a = a op b; }   \
    }                                                                                              \
    __hip_any_format __hip_one name(__hip_one a, __hip::Same<__hip_one> b) { return a op b; }      \
    __hip_any_format __hip_two paired_name(__hip_two a, __hip_two b) { return a op b; }
__hip_arithmetic(+, __hadd, __hadd2)
__hip_arithmetic(-, __hsub, __hsub2)
__hip_arithmetic(*, __hmul, __hmul2)
__hip_arithmetic(/, __hdiv, __h2div)

#define __hip_unary(name, paired_name, result)                                   \
    __hip_any_format __hip_one name(__hip_one value) { return result(float(value)); } \
    __hip_any_format __hip_two paired_name(__hip_two pair) { return {name(pair.x), name(pair.y)}; }
__hip_unary(__hneg, __hneg2, -)
__hip_unary(__habs, __habs2, fabsf)
__hip_unary(hrcp, h2rcp, 1.0f /)
#define __hip_maths(name) __hip_unary(h##name, h2##name, name##f)
__hip_maths(sqrt) __hip_maths(rsqrt) __hip_maths(sin) __hip_maths(cos) __hip_maths(exp)
__hip_maths(exp2) __hip_maths(exp10) __hip_maths(log) __hip_maths(log2) __hip_maths(log10)
__hip_maths(floor) __hip_maths(ceil) __hip_maths(trunc) __hip_maths(rint)

#define __hip_binary(Result, name, result)                                          \
    __hip_any_format Result name(__hip_one left, __hip::Same<__hip_one> right) {    \
        const float a = left, b = right;                                            \
        return result;                                                              \
    }
__hip_binary(bool, __heq, a == b)
__hip_binary(bool, __hne, a != b)
__hip_binary(bool, __hlt, a < b)
__hip_binary(bool, __hle, a <= b)
__hip_binary(bool, __hgt, a > b)
__hip_binary(bool, __hge, a >= b)
__hip_binary(__hip_one, __hmin, fminf(a, b))
__hip_binary(__hip_one, __hmax, fmaxf(a, b))

// Rounded to odd for the same reason as a double is.
__hip_any_format __hip_one __hfma(__hip_one a, __hip::Same<__hip_one> b, __hip::Same<__hip_one> c) {
    const bool inexact = __fmaf_rd(a, b, c) != __fmaf_ru(a, b, c);
    return __uint_as_float(__float_as_uint(__fmaf_rz(a, b, c)) | inexact);
}
__hip_any_format __hip_two __hfma2(__hip_two a, __hip_two b, __hip_two c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
__hip_any_format bool __hisnan(__hip_one value) { return isnan(float(value)); }
__hip_any_format bool __hisinf(__hip_one value) { return isinf(float(value)); }
__hip_any_format float __low2float(__hip_two pair) { return pair.x; }
__hip_any_format float __high2float(__hip_two pair) { return pair.y; }
__hip_any_format __hip_two __lowhigh2highlow(__hip_two pair) { return {pair.y, pair.x}; }

// The types of one format, and the conversions that carry its name.
#define __hip_format(Format, T, name)                                                              \
    using T = __hip::Float16<Format>;                                                              \
    using T##2 = __hip::Float16x2<Format>;                                                         \
    using T##_raw = __hip::Raw16<Format>;                                                          \
    inline T __float2##name(float value) { return value; }                                         \
    inline T __double2##name(double value) { return value; }                                       \
    inline T __ushort_as_##name(unsigned short bits) { return T##_raw{bits}; }                     \
    inline T __short_as_##name(short bits) { return __ushort_as_##name(bits); }                    \
    inline T __low2##name(T##2 pair) { return pair.x; }                                            \
    inline T __high2##name(T##2 pair) { return pair.y; }                                           \
    inline float __##name##2float(T value) { return value; }                                       \
    inline unsigned short __##name##_as_ushort(T value) { return value.__x; }                      \
    inline short __##name##_as_short(T value) { return value.__x; }                                \
    inline T##2 __##name##2##name##2(T both) { return {both, both}; }                              \
    inline T##2 __halves2##name##2(T low, T high) { return {low, high}; }                          \
    inline T##2 __float22##name##2_rn(HIP_vector_type<float, 2> pair) { return {pair.x, pair.y}; } \
    inline HIP_vector_type<float, 2> __##name##22float2(T##2 pair) { return {pair.x, pair.y}; }

namespace __hip {
struct Brain {
    static float widen(unsigned short bits) { return __uint_as_float(unsigned(bits) << 16); }
    static unsigned short nearest(float value) {
        const unsigned bits = __float_as_uint(value);
        return isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
};
}  // namespace __hip

namespace __hip_brain_floats {
__hip_format(__hip::Brain, __hip_bfloat16, bfloat16)
}

// The older bfloat16, which needs no header. It converts from a float only when told to.
struct hip_bfloat16 {
    unsigned short data;

    hip_bfloat16() = default;
    explicit hip_bfloat16(float value) { *this = value; }
    hip_bfloat16& operator=(float value) { return data = __hip::Brain::nearest(value), *this; }
    operator float() const { return __hip::Brain::widen(data); }
    hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
#define __hip_through_float(op)                                                                    \
    hip_bfloat16& operator op##=(hip_bfloat16 right) { return *this = float(*this) op float(right); } \
    hip_bfloat16 operator op(hip_bfloat16 right) const { return hip_bfloat16(*this) op##= right; }
    __hip_through_float(+) __hip_through_float(-) __hip_through_float(*) __hip_through_float(/)
};
