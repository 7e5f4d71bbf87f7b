// Device maths that few kernels use: norms, and the inverse error and Bessel functions.

namespace __hipcpu {
typedef long double Wide;
constexpr Wide half_root_pi = 0.886226925452758013649L;

// Newton's method on the logarithm, which is nearly a parabola even far out in the tail.
inline Wide inverse_erfc(Wide y) {
    if (y > 1) return -inverse_erfc(2 - y);
    if (!(y > 0)) return y == 0 ? __builtin_inf() : __builtin_nan("");
    Wide x = __builtin_sqrtl(-__builtin_logl(y));
    for (int step = 0; step < 8; ++step) {
        const Wide tail = __builtin_erfcl(x);
        x += __builtin_logl(tail / y) * tail * __builtin_expl(x * x) * half_root_pi;
    }
    return x;
}

inline Wide inverse_erf(Wide y) {
    if (__builtin_fabsl(y) > 0.5) return __builtin_copysignl(inverse_erfc(1 - __builtin_fabsl(y)), y);
    Wide x = y * half_root_pi;
    for (int step = 0; step < 5 && y != 0; ++step) x -= (__builtin_erfl(x) - y) * __builtin_expl(x * x) * half_root_pi;
    return x;
}

inline Wide scaled_erfc(Wide x) {
    if (!(x > 100)) return __builtin_expl(x * x) * __builtin_erfcl(x);
    const Wide u = 0.5 / (x * x);
    return (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))) / (2 * half_root_pi * x);
}

inline Wide modified_bessel(int order, Wide x) {
    Wide term = order ? x / 2 : 1, sum = term;
    for (Wide k = 1; __builtin_fabsl(term) > __builtin_fabsl(sum) * 0x1p-64L; ++k)
        sum += term *= x * x / (4 * k * (k + order));
    return sum;
}
}  // namespace __hipcpu

#define __HIPCPU_SPECIAL(T, f)                                                                     \
    extern "C" T j0##f(T) noexcept, j1##f(T) noexcept, jn##f(int, T) noexcept;                     \
    extern "C" T y0##f(T) noexcept, y1##f(T) noexcept, yn##f(int, T) noexcept;                     \
    extern "C" T scalbln##f(T, long) noexcept;                                                     \
    inline T cyl_bessel_i0##f(T x) { return __hipcpu::modified_bessel(0, x); }                     \
    inline T cyl_bessel_i1##f(T x) { return __hipcpu::modified_bessel(1, x); }                     \
    inline T erfinv##f(T y) { return __hipcpu::inverse_erf(y); }                                   \
    inline T erfcinv##f(T y) { return __hipcpu::inverse_erfc(y); }                                 \
    inline T erfcx##f(T x) { return __hipcpu::scaled_erfc(x); }                                    \
    inline T normcdfinv##f(T p) { return 0 - __builtin_sqrtl(2) * __hipcpu::inverse_erfc(2 * p); } \
    inline T powi##f(T x, int exponent) { return pow((double)x, (double)exponent); }               \
    inline T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }             \
    inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                          \
    inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }                  \
    inline T norm##f(int count, const T* parts) {                                                  \
        T squares = 0;                                                                             \
        for (int i = 0; i < count; ++i) squares += parts[i] * parts[i];                            \
        return sqrt(squares);                                                                      \
    }                                                                                              \
    inline T rnorm##f(int count, const T* parts) { return 1 / norm##f(count, parts); }
__HIPCPU_SPECIAL(float, f)
__HIPCPU_SPECIAL(double, )
