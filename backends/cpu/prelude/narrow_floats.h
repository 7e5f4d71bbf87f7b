// What half and bfloat16 share. Each operation works in a wider type and rounds once.
#pragma GCC system_header

namespace __hipcpu {
// A 16-bit float with `Fraction` stored bits, from a float or a double, rounded to nearest even.
template <int Fraction, class Wide, class Bits> constexpr unsigned short narrow(Wide wide) {
    constexpr int width = 8 * sizeof(Wide), wide_fraction = width == 32 ? 23 : 52;
    constexpr int wide_bias = width == 32 ? 127 : 1023, bias = (1 << (14 - Fraction)) - 1;
    constexpr unsigned infinity = 0x7fff >> Fraction << Fraction;
    const Bits bits = __builtin_bit_cast(Bits, wide), one = 1;
    const unsigned sign = bits >> (width - 1) << 15;
    if (wide != wide) return sign | infinity | 1 << (Fraction - 1);
    const int stored = bits << 1 >> (wide_fraction + 1);
    const int exponent = (stored ? stored : 1) - wide_bias + bias;
    if (exponent > 2 * bias) return sign | infinity;
    const Bits significand = (bits & ((one << wide_fraction) - 1)) | Bits(stored != 0) << wide_fraction;
    const int dropped = wide_fraction - Fraction + (exponent < 1 ? 1 - exponent : 0);
    if (dropped >= width) return sign;
    const Bits rounded = (significand + (one << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    return sign | (rounded + (exponent < 1 ? 0 : (exponent - 1) << Fraction));
}

template <int Fraction> inline float widen(unsigned bits) {
    if constexpr (Fraction == 7) return __uint_as_float(bits << 16);
    const unsigned sign = bits >> 15 << 31, magnitude = (bits & 0x7fff) << 13;
    if (magnitude >= 0x7c00 << 13) return __uint_as_float(sign | 0x7f800000 | magnitude);
    return __uint_as_float(sign | magnitude) * 0x1p112f;
}

// The compiler's own 16-bit floats.
template <class T> constexpr bool is_short_float = false;
#ifdef __FLT16_MAX__
template <> inline constexpr bool is_short_float<_Float16> = true;
#endif

template <int Fraction> struct NarrowRaw {
    unsigned short x;
    constexpr unsigned short __bits() const { return x; }
};
template <> struct NarrowRaw<10>;

template <int Fraction> struct Narrow {
    unsigned short __x;

    Narrow() = default;
    constexpr Narrow(const NarrowRaw<Fraction>& raw) : __x(raw.__bits()) {}
    constexpr Narrow(float value) : __x(narrow<Fraction, float, unsigned>(value)) {}
    constexpr Narrow(double value) : __x(narrow<Fraction, double, u64>(value)) {}
    // AMD takes an integer to a float first, and so may round twice.
    template <class T, If<is_integer<T> || is_short_float<T>> = 0>
    constexpr Narrow(T value) : Narrow((float)value) {}
    operator float() const { return widen<Fraction>(__x); }
    // A half has instructions of its own, which saturate at 16 or at 32 bits.
    template <class T, If<Fraction == 10 && is_integer<T> && !__is_same(T, bool)> = 0> explicit operator T() const {
        const float value = *this;
        if constexpr (sizeof(T) > 2) return T(-1) < 0 ? (T)saturate<int>(value) : (T)saturate<unsigned>(value);
        return __is_same(T, unsigned short) ? (T)saturate<unsigned short>(value) : (T)saturate<short>(value);
    }
    operator NarrowRaw<Fraction>() const { return bits_as<NarrowRaw<Fraction>>(__x); }
    operator NarrowRaw<Fraction>() const volatile { return bits_as<NarrowRaw<Fraction>, unsigned short>(__x); }
    // A template, so that the type stays trivial and a non-volatile one keeps its own assignment.
    template <class = void> void operator=(const NarrowRaw<Fraction>& raw) volatile { __x = raw.__bits(); }

    Narrow operator+() const { return *this; }
    Narrow operator-() const { return bits_as<Narrow, unsigned short>(__x ^ 0x8000); }
#define __HIPCPU_ARITHMETIC(op)                                                           \
    friend Narrow operator op(Narrow a, Narrow b) { return (float)a op(float) b; }        \
    Narrow& operator op##=(Narrow other) { return *this = *this op other; }
    __HIPCPU_ARITHMETIC(+) __HIPCPU_ARITHMETIC(-) __HIPCPU_ARITHMETIC(*) __HIPCPU_ARITHMETIC(/)
};

// A value in braces is a number, not bits, as on AMD.
template <> struct NarrowRaw<10> {
    union {
        Narrow<10> data;
        unsigned short x;
    };
    // A constant expression may read only the member that was set.
    constexpr unsigned short __bits() const { return __builtin_constant_p(x) ? x : data.__x; }
};

// What else a pair converts `from` and `to`; see narrow_functions.h.
template <int Fraction, class T, class = int> struct PairConversion {};

template <int Fraction> struct alignas(4) NarrowPair {
    Narrow<Fraction> x, y;

    NarrowPair() = default;
    constexpr NarrowPair(Narrow<Fraction> x, Narrow<Fraction> y) : x(x), y(y) {}
    template <class T, class = decltype(PairConversion<Fraction, T>::from)>
    NarrowPair(T other) : NarrowPair(PairConversion<Fraction, T>::from(other)) {}
    template <class T, class = decltype(PairConversion<Fraction, T>::to)>
    operator T() const { return PairConversion<Fraction, T>::to(*this); }

    NarrowPair operator+() const { return *this; }
    NarrowPair operator-() const { return {-x, -y}; }
    friend bool operator==(NarrowPair a, NarrowPair b) { return a.x == b.x && a.y == b.y; }
    friend bool operator!=(NarrowPair a, NarrowPair b) { return !(a == b); }
#define __HIPCPU_PAIRWISE(op)                                                                      \
    friend NarrowPair operator op(NarrowPair a, NarrowPair b) { return {a.x op b.x, a.y op b.y}; } \
    NarrowPair& operator op##=(NarrowPair other) { return *this = *this op other; }
    __HIPCPU_PAIRWISE(+) __HIPCPU_PAIRWISE(-) __HIPCPU_PAIRWISE(*) __HIPCPU_PAIRWISE(/)
};
}  // namespace __hipcpu

#define __HIPCPU_ONE __hipcpu::Narrow<F>
#define __HIPCPU_TWO __hipcpu::NarrowPair<F>

#define __HIPCPU_NARROW_OPERATION(name, op)                                                      \
    template <int F> __HIPCPU_ONE name(__HIPCPU_ONE a, __hipcpu::Exactly<__HIPCPU_ONE> b) { return a op b; } \
    template <int F> __HIPCPU_TWO name##2(__HIPCPU_TWO a, __hipcpu::Exactly<__HIPCPU_TWO> b) { return a op b; }
__HIPCPU_NARROW_OPERATION(__hadd, +) __HIPCPU_NARROW_OPERATION(__hsub, -) __HIPCPU_NARROW_OPERATION(__hmul, *)
template <int F> __HIPCPU_ONE __hdiv(__HIPCPU_ONE a, __hipcpu::Exactly<__HIPCPU_ONE> b) { return a / b; }
template <int F> __HIPCPU_TWO __h2div(__HIPCPU_TWO a, __hipcpu::Exactly<__HIPCPU_TWO> b) { return a / b; }
template <int F> __HIPCPU_ONE __hneg(__HIPCPU_ONE a) { return -a; }
template <int F> __HIPCPU_TWO __hneg2(__HIPCPU_TWO a) { return -a; }
template <int F> __HIPCPU_ONE __habs(__HIPCPU_ONE a) { return a.__x >> 15 ? -a : a; }
template <int F> __HIPCPU_TWO __habs2(__HIPCPU_TWO a) { return {__habs(a.x), __habs(a.y)}; }
// Between zeros of both signs, these pick as AMD's do.
template <int F> __HIPCPU_ONE __hmax(__HIPCPU_ONE a, __hipcpu::Exactly<__HIPCPU_ONE> b) {
    return a > b || b != b ? a : b;
}
template <int F> __HIPCPU_ONE __hmin(__HIPCPU_ONE a, __hipcpu::Exactly<__HIPCPU_ONE> b) {
    return a < b || b != b || (F == 10 && a == b) ? a : b;
}
template <int F>
__HIPCPU_ONE __hfma(__HIPCPU_ONE a, __hipcpu::Exactly<__HIPCPU_ONE> b, __hipcpu::Exactly<__HIPCPU_ONE> c) {
    // AMD has no such instruction for bfloat16, and rounds to a float on the way.
    if constexpr (F == 7) return fmaf(a, b, c);
    return (double)a * (double)b + (double)c;
}
template <int F>
__HIPCPU_TWO __hfma2(__HIPCPU_TWO a, __hipcpu::Exactly<__HIPCPU_TWO> b, __hipcpu::Exactly<__HIPCPU_TWO> c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <int F> bool __hisnan(__HIPCPU_ONE a) { return isnan((float)a); }
template <int F> bool __hisinf(__HIPCPU_ONE a) { return isinf((float)a); }
template <int F> float __low2float(__HIPCPU_TWO a) { return a.x; }
template <int F> float __high2float(__HIPCPU_TWO a) { return a.y; }
template <int F> __HIPCPU_TWO __lowhigh2highlow(__HIPCPU_TWO a) { return {a.y, a.x}; }

#define __HIPCPU_NARROW_TEST(name, ...) \
    template <int F> bool name(__HIPCPU_ONE a, __hipcpu::Exactly<__HIPCPU_ONE> b) { return __VA_ARGS__; }
__HIPCPU_NARROW_TEST(__heq, a == b) __HIPCPU_NARROW_TEST(__hne, a != b)
__HIPCPU_NARROW_TEST(__hlt, a < b) __HIPCPU_NARROW_TEST(__hle, a < b || a == b)
__HIPCPU_NARROW_TEST(__hgt, a > b) __HIPCPU_NARROW_TEST(__hge, a > b || a == b)

#define __HIPCPU_NARROW_MATHS(name)                                                       \
    template <int F> __HIPCPU_ONE h##name(__HIPCPU_ONE a) { return name##f(a); }          \
    template <int F> __HIPCPU_TWO h2##name(__HIPCPU_TWO a) { return {h##name(a.x), h##name(a.y)}; }
__HIPCPU_NARROW_MATHS(ceil) __HIPCPU_NARROW_MATHS(floor) __HIPCPU_NARROW_MATHS(rint)
__HIPCPU_NARROW_MATHS(trunc) __HIPCPU_NARROW_MATHS(sin) __HIPCPU_NARROW_MATHS(cos)
__HIPCPU_NARROW_MATHS(exp) __HIPCPU_NARROW_MATHS(exp2) __HIPCPU_NARROW_MATHS(exp10)
__HIPCPU_NARROW_MATHS(log) __HIPCPU_NARROW_MATHS(log2) __HIPCPU_NARROW_MATHS(log10)
__HIPCPU_NARROW_MATHS(sqrt) __HIPCPU_NARROW_MATHS(rsqrt)
template <int F> __HIPCPU_ONE hrcp(__HIPCPU_ONE a) { return 1 / (float)a; }

// The conversions, whose names differ between the two formats.
#define __HIPCPU_NARROW_CONVERSIONS(name, One, Two)                                          \
    inline One __float2##name(float x) { return x; }                                         \
    inline One __double2##name(double x) { return x; }                                       \
    inline float __##name##2float(One x) { return x; }                                       \
    inline short __##name##_as_short(One x) { return x.__x; }                                \
    inline unsigned short __##name##_as_ushort(One x) { return x.__x; }                      \
    inline One __short_as_##name(short x) { return __hipcpu::bits_as<One>(x); }              \
    inline One __ushort_as_##name(unsigned short x) { return __hipcpu::bits_as<One>(x); }    \
    inline Two __halves2##name##2(One x, One y) { return {x, y}; }                           \
    inline Two __##name##2##name##2(One x) { return {x, x}; }                                \
    inline One __low2##name(Two pair) { return pair.x; }                                     \
    inline One __high2##name(Two pair) { return pair.y; }                                    \
    inline Two __float22##name##2_rn(float2 pair) { return {pair.x, pair.y}; }               \
    inline float2 __##name##22float2(Two pair) { return {(float)pair.x, (float)pair.y}; }

typedef __hipcpu::Narrow<10> __half, half;
typedef __hipcpu::NarrowPair<10> __half2, half2;
typedef __hipcpu::NarrowRaw<10> __half_raw;
__HIPCPU_NARROW_CONVERSIONS(half, __half, __half2)
inline __half __float2half_rn(float x) { return x; }
inline __half __float2half_rz(float x) {
    __half nearest = x;
    nearest.__x -= fabsf(nearest) > fabsf(x);
    return nearest;
}
inline __half __float2half_rd(float x) {
    __half inner = __float2half_rz(x);
    inner.__x += (float)inner > x;
    return inner;
}
inline __half __float2half_ru(float x) { return -__float2half_rd(-x); }
inline __half2 __float2half2_rn(float x) { return {x, x}; }
inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
inline __half __int2half_rn(int x) { return x; }
inline __half __uint2half_rn(unsigned x) { return x; }
inline int __half2int_rz(__half x) { return __float2int_rz(x); }
// AMD's header truncates, whatever the name says.
inline int __half2int_rn(__half x) { return __half2int_rz(x); }

// The older bfloat16 type, which AMD's hiprtc has built in.
struct hip_bfloat16 {
    unsigned short data;

    enum truncate_t { truncate };

    hip_bfloat16() = default;
    explicit hip_bfloat16(float value, truncate_t)
        : data(__float_as_uint(value) >> 16 | (value != value && __float_as_uint(value) << 16)) {}
    static hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }
    static hip_bfloat16 round_to_bfloat16(float value, truncate_t) { return hip_bfloat16(value, truncate); }
    explicit hip_bfloat16(float value) : data(__hipcpu::Narrow<7>(value).__x) {}
    hip_bfloat16& operator=(float value) { return *this = hip_bfloat16(value); }
    operator float() const { return __hipcpu::widen<7>(data); }
    hip_bfloat16 operator-() const { return hip_bfloat16(-(float)*this); }
#define __HIPCPU_BFLOAT_ARITHMETIC(op)                                          \
    friend hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) {           \
        return hip_bfloat16((float)a op(float) b);                              \
    }                                                                           \
    hip_bfloat16& operator op##=(hip_bfloat16 other) { return *this = *this op other; }
    __HIPCPU_BFLOAT_ARITHMETIC(+) __HIPCPU_BFLOAT_ARITHMETIC(-)
    __HIPCPU_BFLOAT_ARITHMETIC(*) __HIPCPU_BFLOAT_ARITHMETIC(/)
};
