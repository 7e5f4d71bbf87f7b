// A 16-bit float and its pair. fp16.h and bf16.h each include this, once they have defined:
//
//   __ONE, __TWO               the two types
//   __ONE_RAW, __TWO_RAW       their bits
//   __NAME(before, after)      a name with the format's in the middle
//   __FORMAT                   a struct with the widths, `__widen`, `__nearest` and `__fma`
//   __HAS_OPERATORS            whether the source leaves the operators on
//   __ATOMICS_FROM             the architecture before which sources bring their own `atomicAdd`
//
// Arithmetic is done on floats, which are wide enough that rounding twice does no harm.

struct alignas(2) __ONE_RAW { unsigned short x; };
struct alignas(4) __TWO_RAW { unsigned short x, y; };

struct alignas(2) __ONE {
    __ONE() = default;
    __host__ __device__ constexpr __ONE(const __ONE_RAW& __raw) : __x(__raw.x) {}
    __CUDA_ANYWHERE __ONE(float __a) : __x(__FORMAT::__nearest(__a)) {}
    __CUDA_ANYWHERE __ONE(double __a) : __x(__cuda::__narrow<__FORMAT::__exponent, __FORMAT::__fraction>(__a, __cuda::__rn)) {}
    // For the other 16-bit format.
    template <class _T, class = typename _T::__Format> __CUDA_ANYWHERE explicit __ONE(_T __a) : __ONE((float)__a) {}
    __CUDA_ANYWHERE operator __ONE_RAW() const { return {__x}; }
    __CUDA_ANYWHERE operator __ONE_RAW() const volatile { return {__x}; }
    __CUDA_ANYWHERE operator float() const { return __FORMAT::__widen(__x); }
    __CUDA_ANYWHERE operator bool() const { return __x & 0x7fff; }
    // Templates, so that the type stays trivial and keeps its own assignment.
    template <class = void> __CUDA_ANYWHERE __ONE& operator=(const __ONE_RAW& __raw) { return __x = __raw.x, *this; }
    template <class = void> __CUDA_ANYWHERE void operator=(const __ONE_RAW& __raw) volatile { __x = __raw.x; }
    template <class = void> __CUDA_ANYWHERE void operator=(const volatile __ONE_RAW& __raw) volatile { __x = __raw.x; }

#define __CUDA_TO(_T) __CUDA_ANYWHERE operator _T() const { return __cuda::__to_integer<_T>((float)*this, __cuda::__rz); }
#define __CUDA_FROM_AND_TO(_T) __CUDA_ANYWHERE __ONE(_T __a) : __ONE(__cuda::__integer_to_odd<float>(__a)) {} __CUDA_TO(_T)
    __CUDA_TO(char) __CUDA_TO(signed char) __CUDA_TO(unsigned char)
    __CUDA_FROM_AND_TO(short) __CUDA_FROM_AND_TO(unsigned short) __CUDA_FROM_AND_TO(int) __CUDA_FROM_AND_TO(unsigned)
    __CUDA_FROM_AND_TO(long) __CUDA_FROM_AND_TO(unsigned long)
    __CUDA_FROM_AND_TO(long long) __CUDA_FROM_AND_TO(unsigned long long)

    typedef __FORMAT __Format;
    unsigned short __x;
};

struct alignas(4) __TWO {
    __ONE x, y;

    __TWO() = default;
    __host__ __device__ constexpr __TWO(const __ONE& __low, const __ONE& __high) : x(__low), y(__high) {}
    __CUDA_ANYWHERE __TWO(const __TWO_RAW& __raw) : x(__ONE_RAW{__raw.x}), y(__ONE_RAW{__raw.y}) {}
    __CUDA_ANYWHERE operator __TWO_RAW() const { return {x.__x, y.__x}; }
};

__CUDA_ANYWHERE __ONE __NAME(__ushort_as_, )(unsigned short __a) { return __ONE_RAW{__a}; }
__CUDA_ANYWHERE __ONE __NAME(__short_as_, )(short __a) { return __ONE_RAW{(unsigned short)__a}; }
__CUDA_ANYWHERE unsigned short __NAME(__, _as_ushort)(__ONE __a) { return __a.__x; }
__CUDA_ANYWHERE short __NAME(__, _as_short)(__ONE __a) { return __a.__x; }

__CUDA_ANYWHERE float __NAME(__, 2float)(__ONE __a) { return __a; }
__CUDA_ANYWHERE __ONE __NAME(__double2, )(double __a) { return __a; }
__CUDA_ANYWHERE __ONE __NAME(__float2, )(float __a) { return __a; }
__CUDA_ANYWHERE __ONE __NAME(__float2, _rn)(float __a) { return __a; }
#define __CUDA_FROM_FLOAT(__mode, ...)                                                                  \
    __CUDA_ANYWHERE __ONE __NAME(__float2, _##__mode)(float __a) {                                      \
        return __NAME(__ushort_as_, )(__cuda::__narrow<__FORMAT::__exponent, __FORMAT::__fraction>(__a, __cuda::__##__mode)); \
    }
__CUDA_DIRECTED(__CUDA_FROM_FLOAT, )
#define __CUDA_WITH_INTEGER(__mode, __from, __to, _T)                                                   \
    __CUDA_ANYWHERE __ONE __NAME(__from, _##__mode)(_T __a) {                                           \
        return __NAME(__float2, _##__mode)(__cuda::__integer_to_odd<float>(__a));                       \
    }                                                                                                   \
    __CUDA_ANYWHERE _T __NAME(__, __to##__mode)(__ONE __a) { return __cuda::__to_integer<_T>((float)__a, __cuda::__##__mode); }
__CUDA_IN_EACH_MODE(__CUDA_WITH_INTEGER, __short2, 2short_, short)
__CUDA_IN_EACH_MODE(__CUDA_WITH_INTEGER, __ushort2, 2ushort_, unsigned short)
__CUDA_IN_EACH_MODE(__CUDA_WITH_INTEGER, __int2, 2int_, int)
__CUDA_IN_EACH_MODE(__CUDA_WITH_INTEGER, __uint2, 2uint_, unsigned)
__CUDA_IN_EACH_MODE(__CUDA_WITH_INTEGER, __ll2, 2ll_, long long)
__CUDA_IN_EACH_MODE(__CUDA_WITH_INTEGER, __ull2, 2ull_, unsigned long long)
__CUDA_ANYWHERE signed char __NAME(__, 2char_rz)(__ONE __a) { return __a; }
__CUDA_ANYWHERE unsigned char __NAME(__, 2uchar_rz)(__ONE __a) { return __a; }

__CUDA_ANYWHERE __TWO __NAME(make_, 2)(__ONE __a, __ONE __b) { return {__a, __b}; }
__CUDA_ANYWHERE __TWO __NAME(__halves2, 2)(__ONE __a, __ONE __b) { return {__a, __b}; }
__CUDA_ANYWHERE __TWO __NAME(__floats2, 2_rn)(float __a, float __b) { return {__a, __b}; }
__CUDA_ANYWHERE __TWO __NAME(__float2, 2_rn)(float __a) { return {__a, __a}; }
__CUDA_ANYWHERE __TWO __NAME(__float22, 2_rn)(float2 __a) { return {__a.x, __a.y}; }
__CUDA_ANYWHERE float2 __NAME(__, 22float2)(__TWO __a) { return {(float)__a.x, (float)__a.y}; }
__CUDA_ANYWHERE float __low2float(__TWO __a) { return __a.x; }
__CUDA_ANYWHERE float __high2float(__TWO __a) { return __a.y; }
__CUDA_ANYWHERE __ONE __NAME(__low2, )(__TWO __a) { return __a.x; }
__CUDA_ANYWHERE __ONE __NAME(__high2, )(__TWO __a) { return __a.y; }
__CUDA_ANYWHERE __TWO __NAME(__low2, 2)(__TWO __a) { return {__a.x, __a.x}; }
__CUDA_ANYWHERE __TWO __NAME(__high2, 2)(__TWO __a) { return {__a.y, __a.y}; }
__CUDA_ANYWHERE __TWO __NAME(__lows2, 2)(__TWO __a, __TWO __b) { return {__a.x, __b.x}; }
__CUDA_ANYWHERE __TWO __NAME(__highs2, 2)(__TWO __a, __TWO __b) { return {__a.y, __b.y}; }
__CUDA_ANYWHERE __TWO __lowhigh2highlow(__TWO __a) { return {__a.y, __a.x}; }

// Each of these defines a function of floats for one value, and for a pair lane by lane.
#define __CUDA_UNARY(__where, __one, __two, ...)                                                       \
    __where __ONE __one(__ONE __p) { const float __a = __p; return __VA_ARGS__; }                      \
    __where __TWO __two(__TWO __p) { return {__one(__p.x), __one(__p.y)}; }
#define __CUDA_BINARY(__where, __one, __two, ...)                                                      \
    __where __ONE __one(__ONE __p, __ONE __q) { const float __a = __p, __b = __q; return __VA_ARGS__; } \
    __where __TWO __two(__TWO __p, __TWO __q) { return {__one(__p.x, __q.x), __one(__p.y, __q.y)}; }
#define __CUDA_TERNARY(__one, __two, ...)                                                              \
    __CUDA_DEVICE __ONE __one(__ONE __p, __ONE __q, __ONE __r) { return __VA_ARGS__; }                 \
    __CUDA_DEVICE __TWO __two(__TWO __p, __TWO __q, __TWO __r) { return {__one(__p.x, __q.x, __r.x), __one(__p.y, __q.y, __r.y)}; }

#define __CUDA_ARITHMETIC(__name, __op)                                                                \
    __CUDA_BINARY(__CUDA_ANYWHERE, __h##__name, __h##__name##2, __a __op __b)                          \
    __CUDA_BINARY(__CUDA_DEVICE, __h##__name##_rn, __h##__name##2_rn, __f##__name##_rn(__a, __b))      \
    __CUDA_BINARY(__CUDA_DEVICE, __h##__name##_sat, __h##__name##2_sat, __saturatef(__a __op __b))
__CUDA_ARITHMETIC(add, +) __CUDA_ARITHMETIC(sub, -) __CUDA_ARITHMETIC(mul, *)
__CUDA_BINARY(__CUDA_ANYWHERE, __hdiv, __h2div, __a / __b)
__CUDA_UNARY(__CUDA_ANYWHERE, __hneg, __hneg2, -__a)
__CUDA_UNARY(__CUDA_ANYWHERE, __habs, __habs2, __builtin_fabsf(__a))
// A negative zero is the lesser.
__CUDA_BINARY(__CUDA_ANYWHERE, __hmax, __hmax2, __a > __b || __b != __b || (__a == __b && __q.__x >> 15) ? __p : __q)
__CUDA_BINARY(__CUDA_ANYWHERE, __hmin, __hmin2, __a < __b || __b != __b || (__a == __b && __p.__x >> 15) ? __p : __q)
__CUDA_BINARY(__CUDA_ANYWHERE, __hmax_nan, __hmax2_nan, __a != __a ? __p : __b != __b ? __q : __hmax(__p, __q))
__CUDA_BINARY(__CUDA_ANYWHERE, __hmin_nan, __hmin2_nan, __a != __a ? __p : __b != __b ? __q : __hmin(__p, __q))
__CUDA_TERNARY(__hfma, __hfma2, __FORMAT::__fma(__p, __q, __r))
__CUDA_TERNARY(__hfma_sat, __hfma2_sat, __saturatef(__hfma(__p, __q, __r)))
__CUDA_TERNARY(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(__p, __q, __r), __ONE(0.0f)))
__CUDA_DEVICE __TWO __hcmadd(__TWO __a, __TWO __b, __TWO __c) {
    return {__hfma(__hneg(__a.y), __b.y, __hfma(__a.x, __b.x, __c.x)), __hfma(__a.y, __b.x, __hfma(__a.x, __b.y, __c.y))};
}

#define __CUDA_MATHS(__one, __two, __function) __CUDA_UNARY(__CUDA_DEVICE, __one, __two, __function(__a))
__CUDA_MATHS(hceil, h2ceil, ceilf) __CUDA_MATHS(hfloor, h2floor, floorf) __CUDA_MATHS(hrint, h2rint, rintf)
__CUDA_MATHS(htrunc, h2trunc, truncf) __CUDA_MATHS(hsin, h2sin, sinf) __CUDA_MATHS(hcos, h2cos, cosf)
__CUDA_MATHS(hexp, h2exp, expf) __CUDA_MATHS(hexp2, h2exp2, exp2f) __CUDA_MATHS(hexp10, h2exp10, exp10f)
__CUDA_MATHS(hlog, h2log, logf) __CUDA_MATHS(hlog2, h2log2, log2f) __CUDA_MATHS(hlog10, h2log10, log10f)
__CUDA_MATHS(hsqrt, h2sqrt, sqrtf) __CUDA_MATHS(hrsqrt, h2rsqrt, rsqrtf) __CUDA_MATHS(hrcp, h2rcp, __frcp_rn)
__CUDA_MATHS(htanh, h2tanh, tanhf) __CUDA_MATHS(htanh_approx, h2tanh_approx, tanhf)

__CUDA_ANYWHERE bool __hisnan(__ONE __a) { return (float)__a != (float)__a; }
__CUDA_ANYWHERE __TWO __hisnan2(__TWO __a) { return {(float)__hisnan(__a.x), (float)__hisnan(__a.y)}; }
__CUDA_ANYWHERE int __hisinf(__ONE __a) { return ((float)__a == __builtin_inff()) - ((float)__a == -__builtin_inff()); }

#define __CUDA_COMPARISON(__name, ...)                                                                                  \
    __CUDA_ANYWHERE bool __h##__name(__ONE __p, __ONE __q) { const float __a = __p, __b = __q; return __VA_ARGS__; }    \
    __CUDA_ANYWHERE bool __hb##__name##2(__TWO __p, __TWO __q) { return __h##__name(__p.x, __q.x) && __h##__name(__p.y, __q.y); } \
    __CUDA_ANYWHERE __TWO __h##__name##2(__TWO __p, __TWO __q) {                                                        \
        return {(float)__h##__name(__p.x, __q.x), (float)__h##__name(__p.y, __q.y)};                                    \
    }                                                                                                                   \
    __CUDA_ANYWHERE unsigned __h##__name##2_mask(__TWO __p, __TWO __q) {                                                \
        return __h##__name(__p.x, __q.x) * 0xffffu | __h##__name(__p.y, __q.y) * 0xffff0000u;                           \
    }
// Those that end in `u` also hold for a NaN.
__CUDA_COMPARISON(eq, __a == __b) __CUDA_COMPARISON(equ, !(__a < __b || __a > __b))
__CUDA_COMPARISON(ne, __a < __b || __a > __b) __CUDA_COMPARISON(neu, __a != __b)
__CUDA_COMPARISON(lt, __a < __b) __CUDA_COMPARISON(ltu, !(__a >= __b))
__CUDA_COMPARISON(le, __a <= __b) __CUDA_COMPARISON(leu, !(__a > __b))
__CUDA_COMPARISON(gt, __a > __b) __CUDA_COMPARISON(gtu, !(__a <= __b))
__CUDA_COMPARISON(ge, __a >= __b) __CUDA_COMPARISON(geu, !(__a < __b))

#define __CUDA_OPERATOR(_T, __op, __function)                                                               \
    __CUDA_ANYWHERE _T operator __op(const _T& __a, const _T& __b) { return __function(__a, __b); }         \
    __CUDA_ANYWHERE _T& operator __op##=(_T& __a, const _T& __b) { return __a = __function(__a, __b); }
#define __CUDA_RELATION(__op, __name)                                                                       \
    __CUDA_ANYWHERE bool operator __op(const __ONE& __a, const __ONE& __b) { return __h##__name(__a, __b); } \
    __CUDA_ANYWHERE bool operator __op(const __TWO& __a, const __TWO& __b) { return __hb##__name##2(__a, __b); }
#define __CUDA_STEP(_T, __op, __sign, __unit)                                                               \
    __CUDA_ANYWHERE _T& operator __op(_T& __a) { return __a __sign##= __unit; }                             \
    __CUDA_ANYWHERE _T operator __op(_T& __a, int) { const _T __old = __a; return __op __a, __old; }
#define __CUDA_OPERATORS(_T, __n, __divide, __unit)                                                         \
    __CUDA_OPERATOR(_T, +, __hadd##__n) __CUDA_OPERATOR(_T, -, __hsub##__n)                                 \
    __CUDA_OPERATOR(_T, *, __hmul##__n) __CUDA_OPERATOR(_T, /, __divide)                                    \
    __CUDA_STEP(_T, ++, +, __unit) __CUDA_STEP(_T, --, -, __unit)                                           \
    __CUDA_ANYWHERE _T operator+(const _T& __a) { return __a; }                                             \
    __CUDA_ANYWHERE _T operator-(const _T& __a) { return __hneg##__n(__a); }
#if __HAS_OPERATORS
__CUDA_OPERATORS(__ONE, , __hdiv, __ONE(1.0f)) __CUDA_OPERATORS(__TWO, 2, __h2div, __TWO(1.0f, 1.0f))
__CUDA_RELATION(==, eq) __CUDA_RELATION(!=, neu) __CUDA_RELATION(<, lt)
__CUDA_RELATION(<=, le) __CUDA_RELATION(>, gt) __CUDA_RELATION(>=, ge)
#endif

__CUDA_SHUFFLES(__ONE, unsigned) __CUDA_SHUFFLES(__TWO, unsigned)
#if __CUDA_ARCH_LIST__ >= __ATOMICS_FROM
__CUDA_DEVICE __ONE atomicAdd(__ONE* __address, __ONE __a) {
    return __cuda::__update(__address, [=](__ONE __old) { return __hadd(__old, __a); });
}
#endif
__CUDA_DEVICE __TWO atomicAdd(__TWO* __address, __TWO __a) {
    return __cuda::__update(__address, [=](__TWO __old) { return __hadd2(__old, __a); });
}

#undef __ONE
#undef __TWO
#undef __ONE_RAW
#undef __TWO_RAW
#undef __NAME
#undef __FORMAT
#undef __HAS_OPERATORS
#undef __ATOMICS_FROM
