#ifndef __HIP_RS_NUMERIC_LIMITS
#define __HIP_RS_NUMERIC_LIMITS

#include <__hip_rs/base.h>
#include <__hip_rs/float.h>

// The brackets keep a source's own `min` and `max` macros out.
#define __HIP_RS_LIMIT(__type, __name, __value) \
    static __HIP_RS_FUNCTION __type(__name)() noexcept { return __value; }

namespace std {

// Unlike the standard's, it has no functions: they would give 0 as the largest `__half`.
template <class _T> struct numeric_limits {
    static constexpr bool is_specialized = false, is_signed = false, is_integer = false, is_exact = false,
                          is_iec559 = false, has_infinity = false, has_quiet_NaN = false;
};
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<volatile _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<const volatile _T> : numeric_limits<_T> {};

template <class _T, int __bits = 8 * sizeof(_T)> struct __hip_integer_limits {
    static constexpr bool is_specialized = true, is_signed = !(_T(-1) > _T(0)), is_integer = true, is_exact = true,
                          is_bounded = true, is_modulo = !is_signed && __bits > 1, is_iec559 = false,
                          has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
    static constexpr int radix = 2, digits = __bits - is_signed, digits10 = digits * 301 / 1000, max_digits10 = 0,
                         min_exponent = 0, min_exponent10 = 0, max_exponent = 0, max_exponent10 = 0;
    __HIP_RS_LIMIT(_T, max, _T(~__hip_unsigned_widest() >> (8 * sizeof(__hip_widest) - digits)))
    __HIP_RS_LIMIT(_T, min, _T(is_signed ? ~__hip_widest((max)()) : 0))
    __HIP_RS_LIMIT(_T, lowest, (min)())
    __HIP_RS_LIMIT(_T, epsilon, 0)
    __HIP_RS_LIMIT(_T, round_error, 0)
    __HIP_RS_LIMIT(_T, denorm_min, 0)
    __HIP_RS_LIMIT(_T, infinity, 0)
    __HIP_RS_LIMIT(_T, quiet_NaN, 0)
    __HIP_RS_LIMIT(_T, signaling_NaN, 0)
};
#define __HIP_RS_INTEGER(__type) template <> struct numeric_limits<__type> : __hip_integer_limits<__type> {};
__HIP_RS_INTEGER(char) __HIP_RS_INTEGER(signed char) __HIP_RS_INTEGER(unsigned char)
__HIP_RS_INTEGER(wchar_t) __HIP_RS_INTEGER(char16_t) __HIP_RS_INTEGER(char32_t)
__HIP_RS_INTEGER(short) __HIP_RS_INTEGER(unsigned short) __HIP_RS_INTEGER(int) __HIP_RS_INTEGER(unsigned)
__HIP_RS_INTEGER(long) __HIP_RS_INTEGER(unsigned long)
__HIP_RS_INTEGER(long long) __HIP_RS_INTEGER(unsigned long long)
__HIP_RS_IF_INT128(__HIP_RS_INTEGER(__hip_widest) __HIP_RS_INTEGER(__hip_unsigned_widest))
template <> struct numeric_limits<bool> : __hip_integer_limits<bool, 1> {};

#define __HIP_RS_FLOATING(__type, __prefix)                                                                   \
    template <> struct numeric_limits<__type> {                                                               \
        static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false,  \
                              is_bounded = true, is_modulo = false, is_iec559 = true, has_infinity = true,    \
                              has_quiet_NaN = true, has_signaling_NaN = true;                                 \
        static constexpr int radix = 2, digits = __prefix##_MANT_DIG, digits10 = __prefix##_DIG,              \
                             max_digits10 = __prefix##_DECIMAL_DIG, min_exponent = __prefix##_MIN_EXP,        \
                             min_exponent10 = __prefix##_MIN_10_EXP, max_exponent = __prefix##_MAX_EXP,       \
                             max_exponent10 = __prefix##_MAX_10_EXP;                                          \
        __HIP_RS_LIMIT(__type, max, __prefix##_MAX)                                                           \
        __HIP_RS_LIMIT(__type, min, __prefix##_MIN)                                                           \
        __HIP_RS_LIMIT(__type, lowest, -__prefix##_MAX)                                                       \
        __HIP_RS_LIMIT(__type, epsilon, __prefix##_EPSILON)                                                   \
        __HIP_RS_LIMIT(__type, round_error, 0.5)                                                              \
        __HIP_RS_LIMIT(__type, denorm_min, __prefix##_TRUE_MIN)                                               \
        __HIP_RS_LIMIT(__type, infinity, __HIP_RS_##__prefix##_INFINITY)                                      \
        __HIP_RS_LIMIT(__type, quiet_NaN, __HIP_RS_##__prefix##_QUIET)                                        \
        __HIP_RS_LIMIT(__type, signaling_NaN, __HIP_RS_##__prefix##_SIGNALING)                                \
    };
__HIP_RS_FLOATING(float, FLT)
__HIP_RS_FLOATING(double, DBL)
// It differs between the devices.
template <> struct numeric_limits<long double>;

}  // namespace std

#endif
