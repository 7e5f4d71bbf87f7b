// The rest of what `__half`, `__hip_bfloat16` and their pairs have. Where AMD's headers depart from
// IEEE or from CUDA, so does this, because a kernel must give here what it gives there.

#define __HIPCPU_ALSO(T) __hipcpu::Exactly<T>

namespace __hipcpu {
template <int F> struct alignas(4) NarrowPairRaw { unsigned short x, y; };
template <> struct alignas(4) NarrowPairRaw<10> { NarrowRaw<10> x, y; };

template <int F, class T> struct SameBits {
    static NarrowPair<F> from(T other) { return bits_as<NarrowPair<F>>(other); }
    static T to(NarrowPair<F> pair) { return bits_as<T>(pair); }
};
template <int F> struct PairConversion<F, NarrowPairRaw<F>> : SameBits<F, NarrowPairRaw<F>> {};
template <class T> struct PairConversion<10, T, If<is_number<T> || is_short_float<T>>> {
    static __half2 from(T both) { return {both, both}; }
};

template <class T> constexpr bool is_single = is_among<T, Narrow<10>, Narrow<7>, hip_bfloat16>;
template <class T> using IfSingle = If<is_single<T>, T>;
#define __HIPCPU_STEP(op, sign)                                                                    \
    template <class T> IfSingle<T>& operator op(T& a) { return a sign## = T(1); }                  \
    template <int F> NarrowPair<F>& operator op(NarrowPair<F>& a) { return op a.x, op a.y, a; }    \
    template <class T> IfSingle<T> operator op(T& a, int) {                                       \
        const auto old = a;                                                                        \
        return op a, old;                                                                          \
    }                                                                                              \
    template <int F> NarrowPair<F> operator op(NarrowPair<F>& a, int) { return {a.x op, a.y op}; }
__HIPCPU_STEP(++, +) __HIPCPU_STEP(--, -)

// Being the opposites of `>` and `<`, these hold for NaN.
template <int F> If<F == 10, bool> operator<=(Narrow<F> a, Narrow<F> b) { return !(a > b); }
template <int F> If<F == 10, bool> operator>=(Narrow<F> a, Narrow<F> b) { return !(a < b); }
inline bool operator<(__half2 a, __half2 b) { return a.x < b.x && a.y < b.y; }
inline bool operator>(__half2 a, __half2 b) { return b < a; }
inline bool operator<=(__half2 a, __half2 b) { return !(b < a); }
inline bool operator>=(__half2 a, __half2 b) { return !(a < b); }

inline __half clamped(__half a) { return a < 0.0f ? __half(0) : a > 1.0f ? __half(1) : a; }
inline __half2 clamped(__half2 a) { return {clamped(a.x), clamped(a.y)}; }
}  // namespace __hipcpu

using __hipcpu::operator++, __hipcpu::operator--;
typedef __hipcpu::NarrowPairRaw<10> __half2_raw;

#if defined(__clang__) && defined(__FLT16_MAX__)
typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));
template <> struct __hipcpu::PairConversion<10, _Float16_2> : SameBits<10, _Float16_2> {};
#endif

#define HIPRT_ZERO_FP16 __ushort_as_half(0)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)

// Nothing is fused here, so `_rn` changes nothing.
#define __HIPCPU_NARROW_VARIANTS(name)                                                                       \
    template <int F> __HIPCPU_ONE name##_rn(__HIPCPU_ONE a, __HIPCPU_ALSO(__HIPCPU_ONE) b) { return name(a, b); } \
    template <int F> __HIPCPU_TWO name##2_rn(__HIPCPU_TWO a, __HIPCPU_ALSO(__HIPCPU_TWO) b) { return name##2(a, b); } \
    inline __half name##_sat(__half a, __half b) { return __hipcpu::clamped(name(a, b)); }                   \
    inline __half2 name##2_sat(__half2 a, __half2 b) { return __hipcpu::clamped(name##2(a, b)); }
__HIPCPU_NARROW_VARIANTS(__hadd) __HIPCPU_NARROW_VARIANTS(__hsub) __HIPCPU_NARROW_VARIANTS(__hmul)
inline __half __hfma_sat(__half a, __half b, __half c) { return __hipcpu::clamped(__hfma(a, b, c)); }
inline __half2 __hfma2_sat(__half2 a, __half2 b, __half2 c) { return __hipcpu::clamped(__hfma2(a, b, c)); }
inline __half __hmax_nan(__half a, __half b) { return __hisnan(a) ? a : __hisnan(b) ? b : __hmax(a, b); }
inline __half __hmin_nan(__half a, __half b) { return __hisnan(a) ? a : __hisnan(b) ? b : __hmin(a, b); }
template <int F> __HIPCPU_TWO h2rcp(__HIPCPU_TWO a) { return {hrcp(a.x), hrcp(a.y)}; }
inline __half2 __hisnan2(__half2 a) { return {__hisnan(a.x), __hisnan(a.y)}; }
// AMD's gives -1 for true.
inline __half2 __hisinf2(__half2 a) { return {-__hisinf(a.x), -__hisinf(a.y)}; }

// On a pair of halves, AMD's `__hb..u2` are the ordered tests.
#define __HIPCPU_NARROW_TESTS(test)                                                                          \
    __HIPCPU_NARROW_TEST(__h##test##u, __h##test(a, b) || __hisnan(a) || __hisnan(b))                        \
    inline __half2 __h##test##2(__half2 a, __half2 b) { return {__h##test(a.x, b.x), __h##test(a.y, b.y)}; } \
    inline __half2 __h##test##u2(__half2 a, __half2 b) { return {__h##test##u(a.x, b.x), __h##test##u(a.y, b.y)}; } \
    template <int F> bool __hb##test##2(__HIPCPU_TWO a, __HIPCPU_ALSO(__HIPCPU_TWO) b) {                     \
        return __h##test(a.x, b.x) && __h##test(a.y, b.y);                                                   \
    }                                                                                                        \
    inline bool __hb##test##u2(__half2 a, __half2 b) { return __hb##test##2(a, b); }
__HIPCPU_NARROW_TESTS(eq) __HIPCPU_NARROW_TESTS(ne) __HIPCPU_NARROW_TESTS(lt)
__HIPCPU_NARROW_TESTS(le) __HIPCPU_NARROW_TESTS(gt) __HIPCPU_NARROW_TESTS(ge)

// The templates need a half as their first argument. These take what converts to one.
#define __HIPCPU_ON_ONE(T, name) inline auto name(T a) { return name<10>(a); }
#define __HIPCPU_ON_TWO(T, name) inline auto name(T a, T b) { return name<10>(a, b); }
#define __HIPCPU_ON_BOTH(name) __HIPCPU_ON_TWO(__half, name) __HIPCPU_ON_TWO(__half2, name##2)
__HIPCPU_ON_BOTH(__hadd) __HIPCPU_ON_BOTH(__hsub) __HIPCPU_ON_BOTH(__hmul)
__HIPCPU_ON_TWO(__half, __hdiv) __HIPCPU_ON_TWO(__half, __hmax) __HIPCPU_ON_TWO(__half, __hmin)
__HIPCPU_ON_TWO(__half, __heq) __HIPCPU_ON_TWO(__half, __hne) __HIPCPU_ON_TWO(__half, __hlt)
__HIPCPU_ON_TWO(__half, __hle) __HIPCPU_ON_TWO(__half, __hgt) __HIPCPU_ON_TWO(__half, __hge)
__HIPCPU_ON_ONE(__half, __hneg) __HIPCPU_ON_ONE(__half, __habs) __HIPCPU_ON_ONE(__half, hexp)
__HIPCPU_ON_ONE(__half, hlog) __HIPCPU_ON_ONE(__half, hsqrt) __HIPCPU_ON_ONE(__half, hrsqrt)
__HIPCPU_ON_TWO(__half2, __h2div) __HIPCPU_ON_ONE(__half2, __low2float) __HIPCPU_ON_ONE(__half2, __high2float)
inline __half __hfma(__half a, __half b, __half c) { return __hfma<10>(a, b, c); }
inline __half2 __hfma2(__half2 a, __half2 b, __half2 c) { return __hfma2<10>(a, b, c); }

#define __HIPCPU_NARROW_PICKS(name, Two)                                  \
    inline Two __low2##name##2(Two a) { return {a.x, a.x}; }              \
    inline Two __high2##name##2(Two a) { return {a.y, a.y}; }             \
    inline Two __lows2##name##2(Two a, Two b) { return {a.x, b.x}; }      \
    inline Two __highs2##name##2(Two a, Two b) { return {a.y, b.y}; }
__HIPCPU_NARROW_PICKS(half, __half2)
inline __half2 make_half2(__half x, __half y) { return {x, y}; }

// Whatever the suffix, AMD truncates to an integer, and rounds to the nearest half.
#define __HIPCPU_HALF_INTEGER(name, T, mode)                                      \
    inline T __half2##name##mode(__half x) { return __hipcpu::saturate<T>(x); }   \
    inline __half __##name##2half##mode(T x) { return x; }
#define __HIPCPU_HALF_INTEGERS(mode)                                                                  \
    __HIPCPU_HALF_INTEGER(short, short, mode) __HIPCPU_HALF_INTEGER(ushort, unsigned short, mode)     \
    __HIPCPU_HALF_INTEGER(ll, long long, mode) __HIPCPU_HALF_INTEGER(ull, unsigned long long, mode)
__HIPCPU_HALF_INTEGERS(_rn) __HIPCPU_HALF_INTEGERS(_rz) __HIPCPU_HALF_INTEGERS(_rd) __HIPCPU_HALF_INTEGERS(_ru)
__HIPCPU_HALF_INTEGER(int, int, _rd) __HIPCPU_HALF_INTEGER(int, int, _ru)
__HIPCPU_HALF_INTEGER(uint, unsigned, _rz) __HIPCPU_HALF_INTEGER(uint, unsigned, _rd)
__HIPCPU_HALF_INTEGER(uint, unsigned, _ru)
inline __half __int2half_rz(int x) { return x; }
inline unsigned __half2uint_rn(__half x) { return __half2uint_rz(x); }

#define __HIPCPU_HALF_LOADS(T)                              \
    inline T __ldca(const T* address) { return *address; }  \
    inline T __ldcg(const T* address) { return *address; }  \
    inline T __ldcs(const T* address) { return *address; }
__HIPCPU_HALF_LOADS(__half) __HIPCPU_HALF_LOADS(__half2)

template <int F> __HIPCPU_ONE unsafeAtomicAdd(__HIPCPU_ONE* address, __HIPCPU_ALSO(__HIPCPU_ONE) value) {
    return __hipcpu::update(address, [=](auto old) { return old + value; });
}
template <int F> __HIPCPU_TWO unsafeAtomicAdd(__HIPCPU_TWO* address, __HIPCPU_ALSO(__HIPCPU_TWO) value) {
    return __hipcpu::update(address, [=](auto old) { return old + value; });
}
