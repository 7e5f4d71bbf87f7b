// The intrinsics that HIP lacks, or to which it gives another value or type.

#define __CUDA_TO_INTEGER(mode, Float, name, Integer) \
    __CUDA_DEVICE Integer __##Float##2##name##_##mode(Float x) { return __cuda::__to_integer<Integer>(x, __cuda::__##mode); }
#define __CUDA_TO_FLOAT(mode, name, From, exact) \
    __CUDA_DEVICE float __##name##2float_##mode(From x) { return __cuda::__to_float(exact, __cuda::__##mode); }
#define __CUDA_INTEGER_CONVERSIONS(name, Integer)                  \
    __CUDA_IN_EACH_MODE(__CUDA_TO_INTEGER, float, name, Integer)   \
    __CUDA_IN_EACH_MODE(__CUDA_TO_INTEGER, double, name, Integer)  \
    __CUDA_DIRECTED(__CUDA_TO_FLOAT, name, Integer, __cuda::__integer_to_odd<double>(x))

namespace __cuda {
__device__ inline float __to_float(double value, __Rounding mode) { return __uint_as_float(__narrow<8, 23>(value, mode)); }
__device__ inline double __quotient_to_odd(double a, double b) {
    const double quotient = a / b;
    return __to_odd(quotient, __builtin_fma(-quotient, b, a) / b);
}
__device__ inline double __root_to_odd(double a) {
    const double root = __builtin_sqrt(a);
    return __to_odd(root, __builtin_fma(-root, root, a));
}
}  // namespace __cuda

__CUDA_INTEGER_CONVERSIONS(int, int) __CUDA_INTEGER_CONVERSIONS(uint, unsigned)
__CUDA_INTEGER_CONVERSIONS(ll, long long) __CUDA_INTEGER_CONVERSIONS(ull, unsigned long long)
__CUDA_DIRECTED(__CUDA_TO_FLOAT, double, double, x)

// A double holds the product of two floats exactly.
#define __CUDA_FLOAT_ARITHMETIC(mode, ...)                                                                         \
    __CUDA_DEVICE float __fmaf_##mode(float a, float b, float c) {                                                 \
        return __cuda::__to_float(__cuda::__sum_to_odd((double)a * b, c, __cuda::__##mode), __cuda::__##mode);     \
    }                                                                                                              \
    __CUDA_DEVICE float __fadd_##mode(float a, float b) { return __fmaf_##mode(a, 1, b); }                         \
    __CUDA_DEVICE float __fsub_##mode(float a, float b) { return __fmaf_##mode(a, 1, -b); }                        \
    __CUDA_DEVICE float __fmul_##mode(float a, float b) { return __double2float_##mode((double)a * b); }           \
    __CUDA_DEVICE float __fdiv_##mode(float a, float b) { return __double2float_##mode(__cuda::__quotient_to_odd(a, b)); } \
    __CUDA_DEVICE float __frcp_##mode(float a) { return __fdiv_##mode(1, a); }                                     \
    __CUDA_DEVICE float __fsqrt_##mode(float a) { return __double2float_##mode(__cuda::__root_to_odd(a)); }
__CUDA_DIRECTED(__CUDA_FLOAT_ARITHMETIC, )

// These are never fused with their neighbours.
#define __CUDA_UNFUSED(prefix, T)                                                                          \
    __CUDA_DEVICE T prefix##add_rn(T a, T b) { return __cuda::__unfused(a) + __cuda::__unfused(b); }       \
    __CUDA_DEVICE T prefix##sub_rn(T a, T b) { return __cuda::__unfused(a) - __cuda::__unfused(b); }       \
    __CUDA_DEVICE T prefix##mul_rn(T a, T b) { return __cuda::__unfused(a * b); }
__CUDA_UNFUSED(__f, float) __CUDA_UNFUSED(__d, double)
__CUDA_DEVICE float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
__CUDA_DEVICE float __fdiv_rn(float a, float b) { return a / b; }
__CUDA_DEVICE float __frcp_rn(float a) { return 1 / a; }
__CUDA_DEVICE float __fsqrt_rn(float a) { return __builtin_sqrtf(a); }
__CUDA_DEVICE float __frsqrt_rn(float a) { return 1 / __builtin_sqrt(a); }
__CUDA_DEVICE float __saturatef(float a) { return a >= 1 ? 1 : a > 0 ? a : 0; }

__CUDA_DEVICE int __popc(unsigned a) { return __builtin_popcount(a); }
__CUDA_DEVICE int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
__CUDA_DEVICE int __ffs(int a) { return __builtin_ffs(a); }
__CUDA_DEVICE int __ffsll(long long a) { return __builtin_ffsll(a); }
__CUDA_DEVICE int __hadd(int a, int b) { return (0ll + a + b) >> 1; }
__CUDA_DEVICE int __rhadd(int a, int b) { return (1ll + a + b) >> 1; }
__CUDA_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return (0ull + a + b) >> 1; }
__CUDA_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return (1ull + a + b) >> 1; }
__CUDA_DEVICE unsigned __sad(int a, int b, unsigned c) { return c + (a < b ? 0u + b - a : 0u + a - b); }
__CUDA_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned c) { return c + (a < b ? b - a : a - b); }
__CUDA_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__CUDA_DEVICE int __mul24(int a, int b) { return 1u * ((int)(256u * a) >> 8) * ((int)(256u * b) >> 8); }
__CUDA_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return (1ull * high << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
__CUDA_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return (1ull * high << 32 | low) >> (shift < 32 ? shift : 32);
}
__CUDA_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const auto byte = [=](int i) -> unsigned { return ((1ull * high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i; };
    return byte(0) | byte(1) | byte(2) | byte(3);
}
// The position of the set bit that is `offset` such bits on from `base`, counting that one.
__device__ inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    const int step = offset < 0 ? -1 : 1;
    for (unsigned at = base; at < 32; at += step)
        if (mask >> at & 1 && (offset -= step) == 0) return at;
    return ~0u;
}

// HIP compares numbers of two types as doubles, and does not promote short ones. As templates, these give way to
// a source's own.
#define __CUDA_PAIR(name, A, B, Result) \
    template <int = 0> __CUDA_DEVICE Result name(A a, B b) { return name((Result)a, (Result)b); }
#define __CUDA_MIXED_EXTREME(name, A, B, Result) __CUDA_PAIR(name, A, B, Result) __CUDA_PAIR(name, B, A, Result)
#define __CUDA_SHORT_EXTREME(name, Short)                                                                   \
    __CUDA_MIXED_EXTREME(name, Short, int, int) __CUDA_MIXED_EXTREME(name, Short, unsigned, unsigned)       \
    __CUDA_PAIR(name, Short, bool, int) __CUDA_PAIR(name, Short, char, int)                                 \
    __CUDA_PAIR(name, Short, signed char, int) __CUDA_PAIR(name, Short, unsigned char, int)                 \
    __CUDA_PAIR(name, Short, short, int) __CUDA_PAIR(name, Short, unsigned short, int)
#define __CUDA_EXTREME(name)                                                                                \
    __CUDA_MIXED_EXTREME(name, int, unsigned, unsigned)                                                     \
    __CUDA_MIXED_EXTREME(name, long, unsigned long, unsigned long)                                          \
    __CUDA_MIXED_EXTREME(name, long long, unsigned long long, unsigned long long)                           \
    __CUDA_SHORT_EXTREME(name, bool) __CUDA_SHORT_EXTREME(name, char)                                       \
    __CUDA_SHORT_EXTREME(name, signed char) __CUDA_SHORT_EXTREME(name, unsigned char)                       \
    __CUDA_SHORT_EXTREME(name, short) __CUDA_SHORT_EXTREME(name, unsigned short)                            \
    __CUDA_DEVICE unsigned u##name(unsigned a, unsigned b) { return name(a, b); }                           \
    __CUDA_DEVICE long long ll##name(long long a, long long b) { return name(a, b); }                       \
    __CUDA_DEVICE unsigned long long ull##name(unsigned long long a, unsigned long long b) { return name(a, b); }
__CUDA_EXTREME(min) __CUDA_EXTREME(max)

// HIP has these only for doubles, or under the name that ends in `f`.
#define __CUDA_FOR_FLOAT(name) template <int = 0> __CUDA_DEVICE float name(float a) { return name##f(a); }
__CUDA_FOR_FLOAT(rsqrt) __CUDA_FOR_FLOAT(rcbrt) __CUDA_FOR_FLOAT(exp10) __CUDA_FOR_FLOAT(sinpi) __CUDA_FOR_FLOAT(cospi)
__CUDA_FOR_FLOAT(erfinv) __CUDA_FOR_FLOAT(erfcinv) __CUDA_FOR_FLOAT(erfcx) __CUDA_FOR_FLOAT(normcdf) __CUDA_FOR_FLOAT(normcdfinv)
__CUDA_FOR_FLOAT(j0) __CUDA_FOR_FLOAT(j1) __CUDA_FOR_FLOAT(y0) __CUDA_FOR_FLOAT(y1)
__CUDA_FOR_FLOAT(cyl_bessel_i0) __CUDA_FOR_FLOAT(cyl_bessel_i1)
template <int = 0> __CUDA_DEVICE void sincos(float a, float* sine, float* cosine) { sincosf(a, sine, cosine); }
template <int = 0> __CUDA_DEVICE void sincospi(float a, float* sine, float* cosine) { sincospif(a, sine, cosine); }
#define __tanhf(a) tanhf(a)
#define __fmaf_ieee_rn __fmaf_rn

namespace __cuda {
template <class T> struct __Exactly { typedef T __type; };

// A load that passes the caches of the compute unit, to see what other blocks have written.
template <class T> __CUDA_DEVICE T __load_afresh(const T* address) {
    typedef typename __Unsigned<(alignof(T) < 8 ? alignof(T) : 8)>::__type __attribute__((may_alias)) Word;
    struct { Word words[sizeof(T) / sizeof(Word)]; } copy;
    for (unsigned i = 0; i < sizeof(T) / sizeof(Word); ++i) copy.words[i] = ((const volatile Word*)address)[i];
    return __builtin_bit_cast(T, copy);
}
}  // namespace __cuda

#define __CUDA_LOAD(name, ...) template <class T> __CUDA_DEVICE T name(const T* address) { return __VA_ARGS__; }
__CUDA_LOAD(__ldg, *address) __CUDA_LOAD(__ldca, *address) __CUDA_LOAD(__ldcs, *address) __CUDA_LOAD(__ldlu, *address)
__CUDA_LOAD(__ldcg, __cuda::__load_afresh(address)) __CUDA_LOAD(__ldcv, __cuda::__load_afresh(address))
#define __CUDA_STORE(name) \
    template <class T> __CUDA_DEVICE void name(T* address, typename __cuda::__Exactly<T>::__type value) { *address = value; }
__CUDA_STORE(__stwb) __CUDA_STORE(__stcg) __CUDA_STORE(__stcs) __CUDA_STORE(__stwt)

// Host functions call it under `#ifdef __CUDA_ARCH__`, where nvcc does not look at them.
[[noreturn]] __CUDA_ANYWHERE void __trap() { __builtin_trap(); }
// CUDA promises only a sleep of at most twice the time.
__CUDA_DEVICE void __nanosleep(unsigned) { __cuda::__pause(); }
