// Finds the NaNs and infinities of a pack, from its bits.

// Masks with a bit for each lane.
struct NonFinite {
    u32 nan;
    u32 infinite;
};

template <class T> constexpr u64 INFINITY_BITS = sizeof(T) == 8 ? 0x7ffull << 52 : 0xffu << 23;
template <> constexpr u64 INFINITY_BITS<f16> = 0x7c00;
template <> constexpr u64 INFINITY_BITS<bf16> = 0x7f80;

// Adding to a magnitude carries into the sign bit. That tests both halves of a word at once.
template <class T> INLINE NonFinite find_non_finite(const Pack<T>& pack) {
    if constexpr (IS_INTEGER<T>) {
        return {0, 0};
    } else {
        typedef typename Either<sizeof(T) == 8, u64, u32>::Type Word;
        constexpr u32 TOP = 8 * sizeof(T) - 1;
        constexpr Word ONES = sizeof(T) == 2 ? 0x10001 : 1, SIGNS = ONES << TOP;
        constexpr Word TO_CARRY = SIGNS - Word(INFINITY_BITS<T>) * ONES;
        u32 all = 0, nan = 0;
#pragma unroll
        for (u32 at = 0; at < Pack<T>::WORDS; ++at) {
            const Word magnitudes = pack.words[at] & ~SIGNS;
            all += ((magnitudes + TO_CARRY) & SIGNS) >> (TOP - at * Pack<T>::PER_WORD);
            nan += ((magnitudes + TO_CARRY - ONES) & SIGNS) >> (TOP - at * Pack<T>::PER_WORD);
        }
        const u32 infinite = all ^ nan;
        return {u16(nan | nan >> 15), u16(infinite | infinite >> 15)};
    }
}

// The sign bit of each of four bytes says whether it is not finite. The other bits mean nothing.
template <u32 TOP> INLINE u32 mark_bytes(u32 word) {
    const u32 codes = word & 0x7f7f7f7fu;
    return TOP == 0x7f ? word & ~(codes + 0x7f7f7f7fu) : codes + (0x7f - TOP) * 0x01010101u;
}

INLINE u32 signs_of_bytes(u32 word) { return (word & 0x80808080u) * 0x00204081u >> 28; }

template <int FRACTION, int BIAS, u32 TOP> INLINE NonFinite find_non_finite(const Pack<f8<FRACTION, BIAS, TOP>>& pack) {
    u32 all = 0, nan = 0;
#pragma unroll
    for (u32 at = 0; at < (LANES + 3) / 4; ++at) {
        all |= signs_of_bytes(mark_bytes<TOP>(pack.words[at])) << 4 * at;
        nan |= signs_of_bytes(mark_bytes<TOP == 0x7b ? 0x7c : TOP>(pack.words[at])) << 4 * at;
    }
    return {nan, all ^ nan};
}

// Whether the pack has a NaN or an infinity that the filter could miss.
template <class T> INLINE bool hides_non_finite(const Pack<T>&) { return false; }
template <int FRACTION, int BIAS, u32 TOP> INLINE bool hides_non_finite(const Pack<f8<FRACTION, BIAS, TOP>>& pack) {
    u32 marks = 0;
#pragma unroll
    for (u32 at = 0; at < (LANES + 3) / 4; ++at) {
        // A code over TOP flips its sign. Only such a code can carry into the next.
        const u32 word = pack.words[at];
        marks |= TOP == 0x7f ? mark_bytes<TOP>(word) : word ^ (word + (0x7f - TOP) * 0x01010101u);
    }
    return (marks & 0x80808080u) != 0;
}

INLINE u32 non_finite_lanes(const Values& values) {
    const NonFinite in_a = find_non_finite(values.a), in_b = find_non_finite(values.b);
    return in_a.nan | in_a.infinite | in_b.nan | in_b.infinite;
}
