// Looks for a significant element: one for which a result of zero would fail.

// That of EXCESS is not known yet. If the reference raises it, its largest element fails either.
INLINE f64 least_limit(const Rule& rule) { return MEASURE == EXCESS ? rule.weights.base : rule.limit; }

// Rules out references by their size. A weak comparison asks it of every tile, so it goes a word at a
// time: adding to a magnitude that is too large carries into the sign bit.
template <class T> struct SizeScreen {
    typedef typename Either<sizeof(T) == 8, u64, u32>::Type Word;
    static constexpr Word ONES = ~Word(0) / (~Word(0) >> 8 * (sizeof(Word) - sizeof(T)));
    static constexpr Word SIGNS = ONES << (8 * sizeof(T) - 1);
    Word to_carry = 0;

    INLINE void fit(const Rule& rule) {
        if constexpr (!IS_INTEGER<T>) {
            // The filter clears any distance under its base.
            const Fast harmless = MEASURE == ULPS || MEASURE == BOUNDED ? 0 : larger(Filter::under(least_limit(rule), rule).weights.base, Fast(0));
            T least;
            narrow(typename Either<sizeof(T) == 8, f64, f32>::Type(harmless), least);
            to_carry = SIGNS - max(reinterpret<Word>(least), Word(1)) * ONES;
        }
    }

    INLINE bool clears(const Values (&tile)[UNROLL]) const {
        Word marks = 0;
#pragma unroll
        for (const Values& values : tile) {
#pragma unroll
            for (const Word word : values.b.words) marks |= IS_INTEGER<T> ? word : ((word & ~SIGNS) + to_carry) & SIGNS;
            marks |= hides_non_finite(values.b);
        }
        return marks == 0;
    }
};

// The whole wavefront takes part.
INLINE bool finds_significant(const Rule& rule, SizeScreen<Reference> screen, const Values (&tile)[UNROLL]) {
    if (vote(!screen.clears(tile)) == 0) return false;
    // A loop, to keep this out of the way of the code that runs for every tile.
#pragma unroll 1
    for (int step = 0; step < UNROLL; ++step) {
        Values values = {};
#pragma unroll
        for (int other = 0; other < UNROLL; ++other) {
            if (other == step) values.b = tile[other].b, values.bounds = tile[other].bounds;
        }
        const u32 candidates = values.candidates(Filter::under(least_limit(rule), rule));
        if (vote(hides_non_finite(values.b) || any_exceeds(values, candidates, rule, least_limit(rule))) != 0) return true;
    }
    return false;
}

// The same for one component of each lane, which nearly always is enough.
INLINE bool starts_significant(const Rule& rule, const Values& values) {
    return vote(any_exceeds({{}, values.b, values.bounds}, 1, rule, least_limit(rule))) != 0;
}
