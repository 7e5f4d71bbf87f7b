// Finds the NaNs and infinities of a pack, from its bits.

// Masks with a bit for each lane.
struct NonFinite {
    u32 nan;
    u32 infinite;
};

template <class T> constexpr u64 INFINITY_BITS = sizeof(T) == 8 ? 0x7ffull << 52 : 0xffu << 23;
template <> constexpr u64 INFINITY_BITS<f16> = 0x7c00;
template <> constexpr u64 INFINITY_BITS<bf16> = 0x7f80;

// Shifts a sign into a mask, which takes a third of the instructions of a comparison.
template <class T> INLINE u32 with_sign(u32 lanes, T value) {
    return __funnelshift_l(u32(reinterpret<u64>(value) >> (8 * sizeof(T) - 32)), lanes, 1);
}

// Adding to a magnitude carries into the sign bit. That can test both halves of a word at once.
template <class T> INLINE NonFinite find_non_finite(const Pack<T>& pack) {
    if constexpr (IS_INTEGER<T>) {
        return {0, 0};
    } else if constexpr (sizeof(T) > 2) {
        typedef typename Pack<T>::Word Word;
        constexpr Word SIGN = Word(1) << (8 * sizeof(T) - 1), TO_CARRY = SIGN - Word(INFINITY_BITS<T>);
        u32 all = 0, nan = 0;
#pragma unroll
        for (u32 back = 1; back <= LANES; ++back) {
            const Word carried = (pack.words[LANES - back] & ~SIGN) + TO_CARRY;
            all = with_sign(all, carried), nan = with_sign(nan, carried - 1);
        }
        return {nan, all ^ nan};
    } else {
        constexpr u32 ONES = 0x10001, SIGNS = 0x80008000, TO_CARRY = SIGNS - INFINITY_BITS<T> * ONES;
        // Its bytes gather the even and the odd lanes that are not finite, and then those that are NaN.
        u32 marks = 0;
#pragma unroll
        for (u32 at = 0; at < Pack<T>::WORDS; ++at) {
            const u32 carried = (pack.words[at] & ~SIGNS) + TO_CARRY;
            marks += (__byte_perm(carried, carried - ONES, 0x7531) & 0x80808080u) >> (7 - 2 * at);
        }
        marks |= marks >> 7;
        return {u8(marks >> 16), u8(marks ^ marks >> 16)};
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
