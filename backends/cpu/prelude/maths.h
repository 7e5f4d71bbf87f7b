// Device maths, on the C library's functions.
#pragma GCC system_header

#define __HIPCPU_UNARY(name)                                                  \
    extern "C" float name##f(float) noexcept;                                 \
    extern "C" double name(double) noexcept;                                  \
    inline float name(float x) { return name##f(x); }                         \
    template <class T> __hipcpu::If<__hipcpu::is_integer<T>, double> name(T x) { return name((double)x); }
#define __HIPCPU_BINARY(name)                                                 \
    extern "C" float name##f(float, float) noexcept;                          \
    extern "C" double name(double, double) noexcept;                          \
    __HIPCPU_OVERLOADS(name)
#define __HIPCPU_OVERLOADS(name)                                              \
    inline float name(float x, float y) { return name##f(x, y); }             \
    template <class A, class B>                                               \
    __hipcpu::If<__hipcpu::is_number<A> && __hipcpu::is_number<B>, double> name(A x, B y) { \
        return name((double)x, (double)y);                                    \
    }
#define __HIPCPU_TO_INTEGER(Result, prefix, name)                          \
    inline Result prefix##name##f(float x) noexcept { return name##f(x); } \
    inline Result prefix##name(double x) noexcept { return name(x); }

__HIPCPU_UNARY(acos) __HIPCPU_UNARY(acosh) __HIPCPU_UNARY(asin) __HIPCPU_UNARY(asinh)
__HIPCPU_UNARY(atan) __HIPCPU_UNARY(atanh) __HIPCPU_UNARY(cbrt) __HIPCPU_UNARY(ceil)
__HIPCPU_UNARY(cos) __HIPCPU_UNARY(cosh) __HIPCPU_UNARY(erf) __HIPCPU_UNARY(erfc)
__HIPCPU_UNARY(exp) __HIPCPU_UNARY(exp2) __HIPCPU_UNARY(exp10) __HIPCPU_UNARY(expm1)
__HIPCPU_UNARY(fabs) __HIPCPU_UNARY(floor) __HIPCPU_UNARY(lgamma) __HIPCPU_UNARY(log)
__HIPCPU_UNARY(log2) __HIPCPU_UNARY(log10) __HIPCPU_UNARY(log1p) __HIPCPU_UNARY(logb)
__HIPCPU_UNARY(nearbyint) __HIPCPU_UNARY(rint) __HIPCPU_UNARY(round) __HIPCPU_UNARY(sin)
__HIPCPU_UNARY(sinh) __HIPCPU_UNARY(sqrt) __HIPCPU_UNARY(tan) __HIPCPU_UNARY(tanh)
__HIPCPU_UNARY(tgamma) __HIPCPU_UNARY(trunc)
__HIPCPU_BINARY(atan2) __HIPCPU_BINARY(copysign) __HIPCPU_BINARY(fdim) __HIPCPU_BINARY(fmod)
__HIPCPU_BINARY(hypot) __HIPCPU_BINARY(nextafter) __HIPCPU_BINARY(pow) __HIPCPU_BINARY(remainder)
__HIPCPU_TO_INTEGER(long, l, rint) __HIPCPU_TO_INTEGER(long, l, round)
__HIPCPU_TO_INTEGER(long long, ll, rint) __HIPCPU_TO_INTEGER(long long, ll, round)

namespace __hipcpu {
// In other forms g++ does not vectorise a clamp.
constexpr bool is_zero(float x, unsigned sign) { return __builtin_bit_cast(unsigned, x) == sign << 31; }
constexpr bool is_zero(double x, u64 sign) { return __builtin_bit_cast(u64, x) == sign << 63; }
template <class T> constexpr T max_of(T x, T y) { return x > y || y != y || (is_zero(y, 1) && x == 0) ? x : y; }
template <class T> constexpr T min_of(T x, T y) { return x < y || y != y || (is_zero(y, 0) && x == 0) ? x : y; }
}  // namespace __hipcpu
// C leaves the order of the two zeros open, and `ilogb` of NaN. These are AMD's.
#define __HIPCPU_AS_ON_AMD(T, f)                                                                       \
    inline T fmax##f(T x, T y) noexcept { return __hipcpu::max_of(x, y); }                             \
    inline T fmin##f(T x, T y) noexcept { return __hipcpu::min_of(x, y); }                             \
    inline int ilogb##f(T x) noexcept { return x != x ? __INT_MAX__ : x ? __builtin_ilogb(x) : ~__INT_MAX__; }
__HIPCPU_AS_ON_AMD(float, f) __HIPCPU_AS_ON_AMD(double, )
__HIPCPU_OVERLOADS(fmax) __HIPCPU_OVERLOADS(fmin)

#define __HIPCPU_PRECISION(T, f)                                                    \
    extern "C" T fma##f(T, T, T) noexcept;                                          \
    extern "C" T frexp##f(T, int*) noexcept;                                        \
    extern "C" T ldexp##f(T, int) noexcept;                                         \
    extern "C" T scalbn##f(T, int) noexcept;                                        \
    extern "C" T modf##f(T, T*) noexcept;                                           \
    inline T remquo##f(T x, T y, int* quotient) noexcept { return __hipcpu::with_quotient(x, y, quotient); } \
    extern "C" T nan##f(const char*) noexcept;                                      \
    extern "C" void sincos##f(T, T*, T*) noexcept;                                  \
    inline T rsqrt##f(T x) { return 1 / sqrt##f(x); }                               \
    inline T rcbrt##f(T x) { return 1 / cbrt##f(x); }                               \
    inline T rhypot##f(T x, T y) { return 1 / hypot##f(x, y); }                     \
    inline T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); }       \
    inline T normcdf##f(T x) { return erfc(x * -0.70710678118654752) / 2; }         \
    inline T sinpi##f(T x) { return __hipcpu::sine_of_half_turns(x); }              \
    inline T cospi##f(T x) { return __hipcpu::sine_of_half_turns(0.5 - fabs(remainder(x, 2))); } \
    inline void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); } \
    inline bool isnan(T x) { return __builtin_isnan(x); }                           \
    inline bool isinf(T x) { return __builtin_isinf(x); }                           \
    inline bool isfinite(T x) { return __builtin_isfinite(x); }                     \
    inline bool signbit(T x) { return __builtin_signbit(x); }                       \
    inline T abs(T x) { return fabs##f(x); }

namespace __hipcpu {
// The reduction is exact, so whole numbers give exactly zero.
inline double sine_of_half_turns(double x) {
    x = remainder(x, 2.0);
    return sin((fabs(x) > 0.5 ? copysign(1.0, x) - x : x) * 3.14159265358979323846);
}

// AMD gives seven bits of the quotient, and C promises three.
template <class T> T with_quotient(T x, T y, int* quotient) {
    const T rest = remainder(x, y), steps = rint((fmod(x, 128 * y) - rest) / y);
    *quotient = steps == steps ? (int)steps % 128 : 0;
    return rest;
}

// The instructions for roots, powers and logarithms know no subnormal numbers.
inline float flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }

// A GPU saturates where C++ leaves the result undefined.
template <class T> inline T saturate(double x) {
    constexpr T lowest = T(-1) < 0 ? T(1ull << (8 * sizeof(T) - 1)) : 0, highest = ~lowest;
    return x != x ? 0 : x <= (double)lowest ? lowest : x >= (double)highest ? highest : (T)x;
}
}  // namespace __hipcpu

__HIPCPU_PRECISION(float, f)
__HIPCPU_PRECISION(double, )
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
template <class A, class B, class C>
__hipcpu::If<__hipcpu::is_number<A> && __hipcpu::is_number<B> && __hipcpu::is_number<C>, double> fma(A x, B y, C z) {
    return fma((double)x, (double)y, (double)z);
}
inline float frexp(float x, int* exponent) { return frexpf(x, exponent); }
inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
inline float scalbn(float x, int exponent) { return scalbnf(x, exponent); }
inline float scalbln(float x, long exponent) { return __builtin_scalblnf(x, exponent); }
inline float modf(float x, float* whole) { return modff(x, whole); }
inline float pow(float x, int exponent) { return powf(x, exponent); }

#define __HIPCPU_CLASSIFY(name, for_integers) \
    template <class T> __hipcpu::If<__hipcpu::is_integer<T>, bool> name(T x) { return for_integers; }
__HIPCPU_CLASSIFY(isnan, false) __HIPCPU_CLASSIFY(isinf, false) __HIPCPU_CLASSIFY(isfinite, true)
__HIPCPU_CLASSIFY(signbit, x < 0)

inline int abs(int x) noexcept { return x < 0 ? 0u - x : x; }
inline long abs(long x) { return x < 0 ? 0ul - x : x; }
inline long long abs(long long x) { return x < 0 ? 0ull - x : x; }
inline long labs(long x) noexcept { return abs(x); }
inline long long llabs(long long x) noexcept { return abs(x); }

namespace __hipcpu {
template <class T> constexpr bool is_float = is_number<T> && !is_integer<T>;
template <class T> constexpr bool is_number_or_enum = is_number<T> || __is_enum(T);
template <class A, class B>
constexpr bool are_comparable = __is_same(A, B) || (is_number_or_enum<A> && is_number_or_enum<B>);

// hiprtc compares numbers of two types as doubles, even integers.
template <class A, class B> auto common_value(A a, B b) {
    if constexpr (__is_same(A, B)) return a;
    else if constexpr (__is_enum(A) || __is_enum(B)) return +a + +b;
    else return 0.0;
}

// kernels.rs passes `warpSize` through this where it is an operand of `min` or `max`. In HIP 7 it is
// of a class. The template is for a source's own constant of that name.
template <class T> constexpr T as_operand(T own) { return own; }
struct WavefrontSize {
    int lanes;
    operator int() const { return lanes; }
};
inline WavefrontSize as_operand(int& lanes) { return {lanes}; }

// AMD's 16-bit floats convert to each number directly, so the other operand picks the overload.
template <int Fraction> struct Narrow;
struct AnyNarrow {
    float value;
    template <int Fraction> AnyNarrow(Narrow<Fraction> narrow) : value(narrow) {}
};
}  // namespace __hipcpu

// With two type parameters they give way to a source's own template.
#define __HIPCPU_EXTREME(name, comparison)                                                     \
    template <class A, class B, __hipcpu::If<__hipcpu::are_comparable<A, B>> = 0>              \
    inline auto name(A a, B b) {                                                               \
        using T = decltype(__hipcpu::common_value(a, b));                                      \
        if constexpr (__hipcpu::is_float<T>) return f##name((T)a, (T)b);                       \
        else return (T)a comparison (T)b ? (T)a : (T)b;                                        \
    }
__HIPCPU_EXTREME(min, <)
__HIPCPU_EXTREME(max, >)

// hiprtc's plain overloads, which classes convert to. As templates they let a source define its own.
#define __HIPCPU_BESIDE_NARROW(name, T)                                                             \
    inline T name(__hipcpu::AnyNarrow a, T b) { return name((T)a.value, b); }                       \
    inline T name(T a, __hipcpu::AnyNarrow b) { return name(a, (T)b.value); }
#define __HIPCPU_PLAIN_EXTREME(name, comparison)                                                    \
    template <int = 0> constexpr int name(int a, int b) { return a comparison b ? a : b; }          \
    template <int = 0> constexpr float name(float a, float b) { return __hipcpu::name##_of(a, b); } \
    template <int = 0> constexpr double name(double a, double b) { return __hipcpu::name##_of(a, b); } \
    __HIPCPU_BESIDE_NARROW(name, int) __HIPCPU_BESIDE_NARROW(name, double)
__HIPCPU_PLAIN_EXTREME(min, <)
__HIPCPU_PLAIN_EXTREME(max, >)

// The fast forms scale their argument as a float for AMD's instructions, which take turns and powers
// of two. glibc reserves some of their names.
#define __HIPCPU_FAST(name, ...)                             \
    inline float __##name(float) __asm__("__hipcpu_" #name); \
    inline float __##name(float x) { return __VA_ARGS__; }
__HIPCPU_FAST(cosf, cospi(2.0 * (x * 0x1.45f306p-3f))) __HIPCPU_FAST(sinf, sinpi(2.0 * (x * 0x1.45f306p-3f)))
__HIPCPU_FAST(expf, __hipcpu::flushed(exp2f(x * 0x1.715476p0f)))
__HIPCPU_FAST(exp10f, __hipcpu::flushed(exp2f(x * 0x1.a934f0p1f)))
__HIPCPU_FAST(log2f, log2f(__hipcpu::flushed(x)))
__HIPCPU_FAST(tanf, __sinf(x) / __cosf(x)) __HIPCPU_FAST(logf, logf(x)) __HIPCPU_FAST(log10f, log10f(x))
inline float __powf(float x, float y) { return powf(x, y); }
inline void __sincosf(float x, float* sine, float* cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
inline float fdividef(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }
inline float __frsqrt_rn(float x) { return rsqrt(__hipcpu::flushed(x)); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

#define __HIPCPU_ROUNDED(T, prefix)                            \
    inline T prefix##add_rn(T x, T y) { return x + y; }        \
    inline T prefix##sub_rn(T x, T y) { return x - y; }        \
    inline T prefix##mul_rn(T x, T y) { return x * y; }        \
    inline T prefix##div_rn(T x, T y) { return x / y; }        \
    inline T prefix##rcp_rn(T x) { return 1 / x; }             \
    inline T prefix##sqrt_rn(T x) { return sqrt(x); }
__HIPCPU_ROUNDED(float, __f)
__HIPCPU_ROUNDED(double, __d)

#define __HIPCPU_CONVERT(From, To, name)                                             \
    inline To __##From##2##name##_rn(From x) { return __hipcpu::saturate<To>(rint(x)); }  \
    inline To __##From##2##name##_rz(From x) { return __hipcpu::saturate<To>(x); }        \
    inline To __##From##2##name##_ru(From x) { return __hipcpu::saturate<To>(ceil(x)); }  \
    inline To __##From##2##name##_rd(From x) { return __hipcpu::saturate<To>(floor(x)); } \
    inline From __##name##2##From##_rn(To x) { return x; }
#define __HIPCPU_CONVERSIONS(From)                                              \
    __HIPCPU_CONVERT(From, int, int) __HIPCPU_CONVERT(From, unsigned, uint)     \
    __HIPCPU_CONVERT(From, long long, ll) __HIPCPU_CONVERT(From, unsigned long long, ull)
__HIPCPU_CONVERSIONS(float)
__HIPCPU_CONVERSIONS(double)
inline float __double2float_rn(double x) { return x; }

inline int __float_as_int(float x) { return __hipcpu::bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return __hipcpu::bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return __hipcpu::bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return __hipcpu::bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return __hipcpu::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return __hipcpu::bits_as<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double((__hipcpu::u64)high << 32 | (unsigned)low);
}

inline unsigned __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int __mulhi(int x, int y) { return (long long)x * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return (__hipcpu::u64)x * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return (unsigned __int128)x * y >> 64;
}
inline int __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
inline int __mul24(unsigned x, unsigned y) { return (long long)((int)(x << 8) >> 8) * ((int)(y << 8) >> 8); }
inline unsigned __sad(int x, int y, unsigned z) { return z + (x > y ? 0u + x - y : 0u + y - x); }
inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return z + (x > y ? x - y : y - x); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((__hipcpu::u64)high << 32 | low) << (shift & 31) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((__hipcpu::u64)high << 32 | low) >> (shift & 31);
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
    for (int i = 0; i < 4; ++i)
        result |= (((__hipcpu::u64)high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}
