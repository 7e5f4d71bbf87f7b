// Compares two tensors of one 8-bit type a word at a time.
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

// A filter for RELATIVE and EXCESS in pairs of f16, which hold any 8-bit float. In f32 the arithmetic
// would take longer than the loads.
constexpr bool HAS_PAIRED_FILTER = BYTES && IS_F8<Result> && (MEASURE == RELATIVE || MEASURE == EXCESS) && (LANES == 16 || LANES == 4);

INLINE __half2 halves(u32 word) { return __halves2half2(__ushort_as_half(u16(word)), __ushort_as_half(u16(word >> 16))); }
INLINE u32 word_of(__half2 pair) { return __half_as_ushort(__low2half(pair)) | u32(__half_as_ushort(__high2half(pair))) << 16; }

// Up to this many lanes are quicker to judge one by one than to put through step 2.
constexpr u32 FEW_LANES = 3;

template <class T> struct PairedFilter {
    INLINE static u32 weight(f32) { return 0; }
    INLINE static bool finds_rival(const Pack<T>&, const Pack<T>&, u32, const Rule&, f64) { return true; }
};

template <int FRACTION, int BIAS, u32 TOP> struct PairedFilter<f8<FRACTION, BIAS, TOP>> {
    typedef Pack<f8<FRACTION, BIAS, TOP>> Codes;
    static constexpr u32 SIGNS = 0x80008000u;

    // The threshold in the form that `clear` takes. Each margin exceeds four roundings to f16.
    INLINE static u32 weight(f32 threshold) {
        // RELATIVE clears a pair if weight * distance < scale / 4. The quarter keeps the scale finite,
        // and a weight that is cut to the largest f16 clears only equal values.
        const f32 slope = 0.25f * (1 + 0x1p-8f) / fminf(threshold, 2);
        // EXCESS clears one whose excess is under the weight. Near 0 that is exact.
        const f32 excess = fmaxf(threshold * power_of_two(BIAS - 15) * (1 - 0x1p-8f), 0x1p-24f);
        f16 half;
        narrow(fminf(MEASURE == EXCESS ? excess : slope, 65504), half);
        return half.bits * 0x10001u;
    }

    // Takes the even or the odd bytes of two words. The sign of each half says whether it is cleared.
    INLINE static u32 clear(u32 a, u32 b, u32 unlike, bool odd, u32 weight) {
        constexpr u32 MAGNITUDES = 0x007f007fu << (10 - FRACTION);
        // As f16, the codes are 2^(BIAS - 15) times their values.
        const __half2 quarter = halves(0x34003400u), quarter_of_one = halves((BIAS - 2) * 0x04000400u);
        const u32 x = (odd ? a >> (FRACTION - 2) : a << (10 - FRACTION)) & MAGNITUDES;
        const u32 y = (odd ? b >> (FRACTION - 2) : b << (10 - FRACTION)) & MAGNITUDES;
        const __half2 distance = __habs2(__hsub2(halves(x), halves(y | ((odd ? unlike : unlike << 8) & SIGNS))));
        // The factor of EXCESS is the type's epsilon.
        const __half2 minus_factor = halves(SIGNS | (15 - FRACTION) * 0x04000400u);
        if (MEASURE == EXCESS) return word_of(__hsub2(__hfma2(halves(y), minus_factor, distance), halves(weight)));
        const __half2 scale = __hfma2(halves(x), quarter, __hfma2(halves(y), quarter, quarter_of_one));
        return word_of(__hfma2(distance, halves(weight), __hneg2(scale)));
    }

    // Whether a code is not finite, or would not be as f16.
    INLINE static bool is_beyond(const Codes& codes) {
        return hides_non_finite(codes) | (FRACTION == 2 && TOP == 0x7f && hides_non_finite(reinterpret<Pack<f8e5m2>>(codes)));
    }

    // The value of the byte that a bit of `candidates` stands for.
    INLINE static f32 value_at(const Codes& codes, u32 bit) {
        u32 word = codes.words[0];
        if constexpr (Codes::WORDS == 4) {
            const u32 one = codes.words[1], two = codes.words[2], three = codes.words[3];
            word = bit & 2 ? (bit & 1 ? word : one) : (bit & 1 ? two : three);
        }
        const u32 bits = i32(word << (~bit & 24)) >> (1 + FRACTION) & (1u << 31 | 0x7f << (23 - FRACTION));
        return reinterpret<f32>(bits) * power_of_two(127 - BIAS);
    }

    // Whether some error of two packs may exceed `bound`, for which `weight` is made.
    INLINE static bool finds_rival(const Codes& a, const Codes& b, u32 weight, const Rule& rule, f64 bound) {
        u32 even[Codes::WORDS], odd[Codes::WORDS], all = ~0u, candidates = 0;
#pragma unroll
        for (u32 at = 0; at < Codes::WORDS; ++at) {
            u32 unlike = a.words[at] ^ b.words[at];
            conceal(unlike);
            even[at] = clear(a.words[at], b.words[at], unlike, false, weight);
            odd[at] = clear(a.words[at], b.words[at], unlike, true, weight);
            all &= even[at] & odd[at];
        }
        const bool beyond = is_beyond(a) | is_beyond(b);
        if (beyond | ((~all & SIGNS) == 0)) return beyond;
#pragma unroll
        for (u32 at = 0; at < Codes::WORDS; ++at) {
            candidates |= (~((even[at] >> 8 & 0x00ff00ffu) | (odd[at] & 0xff00ff00u)) & 0x80808080u) >> at;
        }
        // Most of them tie with the worst error, which only exact arithmetic can show.
        bool found = __popc(candidates) > FEW_LANES;
        while (!found && candidates != 0) {
            const u32 bit = highest_bit(candidates);
            const Pair<f64> pair = pair_of<f64>(value_at(a, bit), value_at(b, bit), 0.0);
            found = Fraction::of(pair, rule.weights).exceeds(bound);
            candidates ^= 1u << bit;
        }
        return found;
    }
};
