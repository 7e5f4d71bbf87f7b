// Conversions in each of IEEE's four rounding modes, in software.

namespace __cuda {
typedef unsigned long long __u64;
// Named as the suffixes of CUDA's functions are: nearest even, toward zero, down and up.
enum __Rounding { __rn, __rz, __rd, __ru };

template <bool> struct __Only {};
template <> struct __Only<true> { typedef int __type; };
template <bool condition> using __If = typename __Only<condition>::__type;

template <int bytes> struct __Unsigned;
template <> struct __Unsigned<1> { typedef unsigned char __type; };
template <> struct __Unsigned<2> { typedef unsigned short __type; };
template <> struct __Unsigned<4> { typedef unsigned __type; };
template <> struct __Unsigned<8> { typedef __u64 __type; };
template <class T> using __Bits = typename __Unsigned<sizeof(T)>::__type;

template <class T> __CUDA_ANYWHERE __Bits<T> __bits_of(T value) { return __builtin_bit_cast(__Bits<T>, value); }
template <class T> __CUDA_ANYWHERE unsigned __sign_of(T value) { return __bits_of(value) >> (8 * sizeof(T) - 1); }

// The bits of a float's or a double's magnitude in a narrower format, whose `largest` finite ones are given.
// One more than those stands for an overflow, an infinity or a NaN.
template <int exponent_bits, int fraction_bits, class Wide>
__CUDA_ANYWHERE unsigned __narrow_magnitude(Wide value, __Rounding mode, unsigned largest) {
    typedef __Bits<Wide> Bits;
    constexpr int wide_fraction = sizeof(Wide) == 4 ? 23 : 52, wide_bias = sizeof(Wide) == 4 ? 127 : 1023;
    const Bits bits = __bits_of(value), hidden = Bits(1) << wide_fraction;
    const int stored = bits << 1 >> (wide_fraction + 1);
    const int exponent = (stored ? stored : 1) - wide_bias + (1 << (exponent_bits - 1)) - 1;
    const Bits significand = (bits & (hidden - 1)) | (stored ? hidden : 0);
    const int wanted = wide_fraction - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    const int dropped = wanted < wide_fraction + 2 ? wanted : wide_fraction + 2;

    const bool is_outward = mode == (__sign_of(value) ? __rd : __ru);
    const Bits unit = Bits(1) << dropped;
    const Bits increment = mode == __rn ? unit / 2 - 1 + (significand >> dropped & 1) : is_outward ? unit - 1 : 0;
    const Bits magnitude = ((significand + increment) >> dropped) + (Bits(exponent < 1 ? 0 : exponent - 1) << fraction_bits);
    return magnitude <= largest ? magnitude : largest + (mode == __rn || is_outward || stored > 2 * wide_bias);
}

// The bits in a format that has infinities. A NaN has all set but the sign, as on NVIDIA's GPUs.
template <int exponent_bits, int fraction_bits, class Wide> __CUDA_ANYWHERE unsigned __narrow(Wide value, __Rounding mode) {
    constexpr unsigned sign = 1u << (exponent_bits + fraction_bits), largest = sign - 1 - (1u << fraction_bits);
    if (value != value) return sign - 1;
    return __sign_of(value) * sign | __narrow_magnitude<exponent_bits, fraction_bits>(value, mode, largest);
}

// Rounding to odd keeps enough that a second rounding, to at least two bits fewer, is as good as the only one.
// `error` has the sign of what `nearest` lacks.
__CUDA_ANYWHERE double __to_odd(double nearest, double error) {
    if (!(error < 0 || error > 0)) return nearest;
    return __builtin_bit_cast(double, (__bits_of(nearest) - (__sign_of(nearest) != __sign_of(error))) | 1);
}
// A sum that is exactly zero is negative when rounding down, unless both terms are positive.
__CUDA_ANYWHERE double __sum_to_odd(double a, double b, __Rounding mode) {
    const double sum = a + b, part = sum - a;
    return sum == 0 && mode == __rd ? -(-a - b) : __to_odd(sum, (a - (sum - part)) + (b - part));
}
template <class Wide, class Integer> __CUDA_ANYWHERE Wide __integer_to_odd(Integer value) {
    const __u64 magnitude = value < 0 ? 0 - (__u64)value : (__u64)value;
    const int excess = 64 - __builtin_clzll(magnitude | 1) - (sizeof(Wide) == 4 ? 24 : 53);
    if (excess <= 0) return value;
    const __u64 kept = magnitude >> excess;
    const Wide odd = (kept | (kept << excess != magnitude)) << excess;
    return value < 0 ? -odd : odd;
}

__CUDA_ANYWHERE float __whole(float x, __Rounding mode) {
    return mode == __rn ? __builtin_rintf(x) : mode == __rd ? __builtin_floorf(x) : mode == __ru ? __builtin_ceilf(x) : __builtin_truncf(x);
}
__CUDA_ANYWHERE double __whole(double x, __Rounding mode) {
    return mode == __rn ? __builtin_rint(x) : mode == __rd ? __builtin_floor(x) : mode == __ru ? __builtin_ceil(x) : __builtin_trunc(x);
}
// It saturates. A NaN gives 0, or only the top bit if either type has 64.
template <class Integer, class Float> __CUDA_ANYWHERE Integer __to_integer(Float value, __Rounding mode) {
    constexpr Integer top = Integer(1ull << (8 * sizeof(Integer) - 1)), lowest = top < 0 ? top : 0, highest = ~lowest;
    const Float whole = __whole(value, mode);
    if (whole != whole) return sizeof(Integer) == 8 || sizeof(Float) == 8 ? top : 0;
    return whole <= (Float)lowest ? lowest : whole >= (Float)highest ? highest : (Integer)whole;
}
}  // namespace __cuda

#define __CUDA_IN_EACH_MODE(define, ...) \
    define(rn, __VA_ARGS__) define(rz, __VA_ARGS__) define(rd, __VA_ARGS__) define(ru, __VA_ARGS__)
#define __CUDA_DIRECTED(define, ...) define(rz, __VA_ARGS__) define(rd, __VA_ARGS__) define(ru, __VA_ARGS__)
