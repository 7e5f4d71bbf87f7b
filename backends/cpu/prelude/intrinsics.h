// Intrinsics that few kernels use: directed conversions to floats, averages, bit fields and other spellings.

typedef long clock_t;

namespace __hipcpu {
// A long double holds every value of each source type.
template <class To> To rounded_down(long double exact) {
    const To nearest = exact;
    return nearest > exact ? nextafter(nearest, -(To)__builtin_inf()) : nearest;
}
}  // namespace __hipcpu

#define __HIPCPU_DIRECTED(name, From, To)                                                               \
    inline To __##name##2##To##_rd(From x) { return __hipcpu::rounded_down<To>(x); }                    \
    inline To __##name##2##To##_ru(From x) { return -__hipcpu::rounded_down<To>(-(long double)x); }     \
    inline To __##name##2##To##_rz(From x) { return x > 0 ? __##name##2##To##_rd(x) : __##name##2##To##_ru(x); }
__HIPCPU_DIRECTED(int, int, float) __HIPCPU_DIRECTED(uint, unsigned, float) __HIPCPU_DIRECTED(double, double, float)
__HIPCPU_DIRECTED(ll, long long, float) __HIPCPU_DIRECTED(ull, unsigned long long, float)
__HIPCPU_DIRECTED(ll, long long, double) __HIPCPU_DIRECTED(ull, unsigned long long, double)

// A template, so that no half is taken for an integer.
template <class A, class B, __hipcpu::If<__hipcpu::is_integer<A> && __hipcpu::is_integer<B>> = 0>
int __hadd(A x, B y) { return (0ll + (int)x + (int)y) >> 1; }
inline int __rhadd(int x, int y) { return (1ll + x + y) >> 1; }
inline unsigned __uhadd(unsigned x, unsigned y) { return (0ull + x + y) >> 1; }
inline unsigned __urhadd(unsigned x, unsigned y) { return (1ull + x + y) >> 1; }

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

#define __HIPCPU_FIELDS(T, bits)                                                       \
    inline T __bitextract_u##bits(T word, unsigned offset, unsigned width) {           \
        return word >> offset % bits & ((T(1) << width % bits) - 1);                   \
    }                                                                                  \
    inline T __bitinsert_u##bits(T word, T field, unsigned offset, unsigned width) {   \
        const T mask = ((T(1) << width % bits) - 1) << offset % bits;                  \
        return (word & ~mask) | (field << offset % bits & mask);                       \
    }
__HIPCPU_FIELDS(unsigned, 32) __HIPCPU_FIELDS(__hipcpu::u64, 64)

#ifndef __clang__
#define __builtin_bitreverse32 __brev
#define __builtin_bitreverse64 __brevll
#endif
#define __clock clock
#define __clock64 clock64
#define __isnanf(x) isnan((float)(x))
#define __isinff(x) isinf((float)(x))
#define __finitef(x) isfinite((float)(x))
#define __signbitf(x) signbit((float)(x))

inline void atomicAddNoRet(float* address, float value) { atomicAdd(address, value); }
#define __HIPCPU_FLOAT_EXTREMES(safety, T)                                                  \
    inline T safety##AtomicMin(T* address, T value) { return atomicMin(address, value); }   \
    inline T safety##AtomicMax(T* address, T value) { return atomicMax(address, value); }
__HIPCPU_FLOAT_EXTREMES(safe, float) __HIPCPU_FLOAT_EXTREMES(unsafe, float)
__HIPCPU_FLOAT_EXTREMES(safe, double) __HIPCPU_FLOAT_EXTREMES(unsafe, double)
