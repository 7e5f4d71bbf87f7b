// The codes of the 8-bit floats, and AMD's builtins that convert them.

namespace __hipcpu {
struct Fp8Format {
    // FNUZ has no infinity and no negative zero, whose code is its NaN.
    bool is_fnuz, has_infinity;
    int fraction, least_exponent;
    unsigned largest_code;

    // The kinds are numbered as in `__hip_fp8_interpretation_t`.
    constexpr Fp8Format(int kind)
        : is_fnuz(kind >= 2), has_infinity(kind == 1), fraction(kind & 1 ? 2 : 3),
          least_exponent((kind & 1 ? -14 : -6) - is_fnuz), largest_code(is_fnuz ? 0x7f : has_infinity ? 0x7b : 0x7e) {}

    float largest() const { return decode(largest_code); }

    float decode(unsigned code) const {
        const unsigned magnitude = code & 0x7f, stored = magnitude >> fraction, binade = stored ? stored - 1 : 0;
        float value = ldexpf(magnitude - (binade << fraction), least_exponent + (int)binade - fraction);
        if (magnitude > largest_code) value = has_infinity && magnitude == 0x7c ? __builtin_inff() : __builtin_nanf("");
        return is_fnuz && code == 0x80 ? __builtin_nanf("") : code & 0x80 ? -value : value;
    }

    // Rounds to nearest even. Saturation leaves an infinity alone.
    unsigned encode(double value, bool saturates) const {
        const unsigned sign = signbit(value) << 7, nan = is_fnuz ? 0x80 : sign | 0x7f;
        const unsigned overflow = has_infinity ? sign | 0x7c : nan;
        if (!isfinite(value)) return isnan(value) ? nan : overflow;
        const int exponent = value ? max(ilogb(value), least_exponent) : least_exponent;
        const unsigned steps = rint(ldexp(fabs(value), fraction - exponent));
        const unsigned code = ((exponent - least_exponent) << fraction) + steps;
        if (code > largest_code) return saturates ? sign | largest_code : overflow;
        return is_fnuz && code == 0 ? 0 : sign | code;
    }
};

template <bool IsE5M2> struct Fp8Instructions {
#ifdef __gfx942__
    static constexpr int kind = 2 + IsE5M2;
#else
    static constexpr int kind = IsE5M2;
#endif
    static float widen(unsigned codes, int byte) { return Fp8Format(kind).decode(codes >> 8 * (byte & 3) & 0xff); }
    static Vector<float, 2> widen_pair(unsigned codes, bool high) {
        return Vector<float, 2>{widen(codes, 2 * high), widen(codes, 2 * high + 1)};
    }
    static int narrow_pair(float x, float y, unsigned old, bool high) {
        const unsigned pair = Fp8Format(kind).encode(x, false) | Fp8Format(kind).encode(y, false) << 8;
        return high ? pair << 16 | (old & 0xffff) : (old & 0xffff0000) | pair;
    }
};
}  // namespace __hipcpu

#define __builtin_amdgcn_cvt_f32_fp8(...) __hipcpu::Fp8Instructions<false>::widen(__VA_ARGS__)
#define __builtin_amdgcn_cvt_f32_bf8(...) __hipcpu::Fp8Instructions<true>::widen(__VA_ARGS__)
#define __builtin_amdgcn_cvt_pk_f32_fp8(...) __hipcpu::Fp8Instructions<false>::widen_pair(__VA_ARGS__)
#define __builtin_amdgcn_cvt_pk_f32_bf8(...) __hipcpu::Fp8Instructions<true>::widen_pair(__VA_ARGS__)
#define __builtin_amdgcn_cvt_pk_fp8_f32(...) __hipcpu::Fp8Instructions<false>::narrow_pair(__VA_ARGS__)
#define __builtin_amdgcn_cvt_pk_bf8_f32(...) __hipcpu::Fp8Instructions<true>::narrow_pair(__VA_ARGS__)
