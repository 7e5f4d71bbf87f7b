// Step 1 of the comparison for two tensors of one 8-bit type, on whole words.
//
// Defines: SAME_TYPES, whether both sides have one type.

constexpr bool BYTES = sizeof(Result) == 1 && sizeof(Reference) == 1 && SAME_TYPES;

// A bit for each lane in which two packs of bytes differ.
template <class T> INLINE u32 unequal_bytes(const Pack<T>& a, const Pack<T>& b) {
    u32 lanes = 0;
#pragma unroll
    for (u32 at = 0; at < Pack<T>::WORDS; ++at) {
        const u32 bits = a.words[at] ^ b.words[at];
        lanes |= signs_of_bytes(bits | ((bits & 0x7f7f7f7fu) + 0x7f7f7f7fu)) << 4 * at;
    }
    return lanes;
}

// A filter for RELATIVE in pairs of f16, which hold any 8-bit float. In f32 the arithmetic would take
// longer than the loads.
constexpr bool HAS_PAIRED_FILTER = BYTES && IS_F8<Result> && MEASURE == RELATIVE && LANES % 4 == 0;

// A pair is cleared if slope * distance < scale / 4. The quarter keeps the scale finite. The margin
// exceeds four roundings to f16, and a slope that is cut to the largest f16 clears only equal values.
INLINE u32 paired_slope(f32 threshold) {
    f16 slope;
    narrow(fminf(0.25f * (1 + 0x1p-8f) / fminf(threshold, 2), 65504), slope);
    return slope.bits * 0x10001u;
}

INLINE __half2 halves(u32 word) { return __halves2half2(__ushort_as_half(u16(word)), __ushort_as_half(u16(word >> 16))); }
INLINE u32 word_of(__half2 pair) { return __half_as_ushort(__low2half(pair)) | u32(__half_as_ushort(__high2half(pair))) << 16; }

// The sign bit of each byte says whether its lane is cleared, unless f16 takes a code for not finite.
template <int FRACTION, int BIAS, u32 TOP> INLINE void paired_verdicts(f8<FRACTION, BIAS, TOP>, u32 a, u32 b, u32 slope, u32 (&verdicts)[2]) {
    constexpr u32 MAGNITUDES = 0x007f007fu << (10 - FRACTION), SIGNS = 0x80008000u;
    // As f16, the codes are 2^(BIAS - 15) times their values.
    const __half2 quarter = halves(0x34003400u), quarter_of_one = halves((BIAS - 2) * 0x04000400u);
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {
        const u32 x = (odd ? a >> (FRACTION - 2) : a << (10 - FRACTION)) & MAGNITUDES;
        const u32 y = (odd ? b >> (FRACTION - 2) : b << (10 - FRACTION)) & MAGNITUDES;
        const u32 opposite = (odd ? a ^ b : (a ^ b) << 8) & SIGNS;
        const __half2 distance = __habs2(__hsub2(halves(x), halves(y | opposite)));
        const __half2 scale = __hfma2(halves(x), quarter, __hfma2(halves(y), quarter, quarter_of_one));
        verdicts[odd] = word_of(__hfma2(distance, halves(slope), __hneg2(scale)));
    }
}

// Whether a code is finite, but would not be as f16.
template <int FRACTION, int BIAS, u32 TOP> INLINE bool overflows_f16(const Pack<f8<FRACTION, BIAS, TOP>>& pack) {
    return FRACTION == 2 && TOP == 0x7f && hides_non_finite(reinterpret<Pack<f8e5m2>>(pack));
}

// A bit for each lane that the paired filter does not clear. The whole wavefront takes part.
template <class T> INLINE u32 paired_doubtful(const Pack<T>& a, const Pack<T>& b, u32 slope) {
    u32 verdicts[Pack<T>::WORDS][2], all = ~0u, lanes = 0;
#pragma unroll
    for (u32 at = 0; at < Pack<T>::WORDS; ++at) {
        paired_verdicts(T{}, a.words[at], b.words[at], slope, verdicts[at]);
        all &= verdicts[at][0] & verdicts[at][1];
    }
    if (overflows_f16(a) || overflows_f16(b)) return unequal_bytes(a, b);
    if ((~all & 0x80008000u) == 0) return 0;
#pragma unroll
    for (u32 at = 0; at < Pack<T>::WORDS; ++at) {
        lanes |= signs_of_bytes(~((verdicts[at][0] >> 8 & 0x00ff00ffu) | (verdicts[at][1] & 0xff00ff00u))) << 4 * at;
    }
    return lanes;
}

// A bit for each lane that is still in doubt. Equal bytes never are.
template <class T> INLINE u32 doubtful_bytes(const Pack<T>& a, const Values& values, const Filter& filter, u32 slope, u32 few) {
    const Pack<T> b = reinterpret<Pack<T>>(values.b);
    if constexpr (HAS_PAIRED_FILTER && IS_F8<T>) {
        return paired_doubtful(a, b, slope);
    } else {
        const u32 unequal = unequal_bytes(a, b);
        return vote(__popc(unequal) > few) == 0 ? unequal : values.doubtful(filter);
    }
}
