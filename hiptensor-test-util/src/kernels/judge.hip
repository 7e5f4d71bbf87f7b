// What a wavefront of the comparison does with its packs.
//
// A pair of components gets as little arithmetic as gives the exact report:
//   1. A `Filter` shows that it passes and is not the worst. On good data nearly all end here.
//   2. `exceeds` shows exactly whether it passes and whether it is the worst so far.
//   3. Only then is its error computed.
// A wavefront shares the largest error so far, and starts from a sample of the whole tensor. That
// keeps the last step rare even where errors rise with the index.

// Errors that take few values often tie with the worst, and the filter clears no tie.
constexpr bool OFTEN_TIED = BYTES || (MEASURE == TORCH && sizeof(PROMOTED) == 2);

enum Counter { MISMATCHES, RESULT_NAN, RESULT_INFINITE, REFERENCE_NAN, REFERENCE_INFINITE, COUNTERS };

struct Worst {
    f64 error;
    Count index;
};

struct Thread {
    // The error is the wavefront's. The index is NONE unless this thread met that error, or ORDER is TILES.
    Worst worst;
    u32 counts[COUNTERS];
    List list;
    // These are the same across the wavefront.
    Filter filter;
    u32 paired_weight;
    u32 troubled;
    // Whether the comparison is known not to be weak. Trouble shows that, as a significant element does.
    u32 is_significant;
    f64 magnitudes;
};

INLINE Worst worse(Worst a, Worst b) {
    return b.error > a.error || (b.error == a.error && b.index < a.index) ? b : a;
}

INLINE void share_worst(Thread& thread, const Rule& rule) {
    if (ORDER == TILES) {
        FOR_EACH_PARTNER(partner) {
            thread.worst = worse(thread.worst, {from_partner(thread.worst.error, partner), from_partner(thread.worst.index, partner)});
        }
    } else {
        f64 top = thread.worst.error;
        FOR_EACH_PARTNER(partner) {
            const f64 other = from_partner(top, partner);
            if (other > top) top = other;
        }
        if (top > thread.worst.error) thread.worst = {top, NONE};
    }
    thread.filter = Filter::under(fmin(thread.worst.error, rule.limit), rule);
    if (HAS_PAIRED_FILTER) thread.paired_weight = PairedFilter<Result>::weight(thread.filter.threshold);
}

// What an error must exceed to be the worst. Tiles do not come in the order of their indices, so a tie can win.
INLINE f64 error_to_beat(const Thread& thread, Count first) {
    return ORDER == TILES && first < thread.worst.index ? just_under(thread.worst.error) : thread.worst.error;
}

// Turns a bit for each component into a bit for each element.
INLINE u32 by_element(u32 lanes) {
    if (PARTS == 1) return lanes;
    const u32 apart = (lanes | lanes >> 1) & 0x55, paired = (apart | apart >> 1) & 0x33;
    return (paired | paired >> 2) & 0xf;
}

// Sets the bit of each component whose element has one.
INLINE u32 whole_elements(u32 lanes) { return PARTS == 1 ? lanes : ((lanes | lanes >> 1) & 0x55) * 3; }

// Counts the NaNs and infinities. Returns their lanes, and in `failed` those that are mismatches.
INLINE u32 judge_non_finite(Thread& thread, const Rule& rule, const Values& values, u32& failed) {
    const NonFinite in_a = find_non_finite(values.a), in_b = find_non_finite(values.b);
    thread.counts[RESULT_NAN] += __popc(by_element(in_a.nan));
    thread.counts[RESULT_INFINITE] += __popc(by_element(in_a.infinite));
    thread.counts[REFERENCE_NAN] += __popc(by_element(in_b.nan));
    thread.counts[REFERENCE_INFINITE] += __popc(by_element(in_b.infinite));
    u32 special = in_a.nan | in_a.infinite | in_b.nan | in_b.infinite, unequal = ~0u;
    if ((MEASURE == TORCH || rule.accepts_non_finite) && (in_a.infinite & in_b.infinite) != 0) {
#pragma unroll
        for (u32 lane = 0; lane < LANES; ++lane) {
            if (Fast(widen(values.a[lane])) == Fast(widen(values.b[lane]))) unequal &= ~(1u << lane);
        }
    }
    u32 both_nan = in_a.nan & in_b.nan;
    if (MEASURE == TORCH) {
        special = whole_elements(special), unequal = whole_elements(unequal);
        both_nan = whole_elements(in_a.nan) & whole_elements(in_b.nan);
    }
    failed = special & unequal & (rule.accepts_non_finite ? ~both_nan : ~0u);
    return special;
}

// What step 2 finds, if all is finite. The masks have a bit for each lane.
struct Verdicts {
    u32 wrong;
    u32 rivals;
    // This is the cheapest value that any NaN or infinity spoils.
    Fast products;
};

// Sixteen lanes at once would spill, so the last eight go first, and the others then take their place.
constexpr u32 GROUP = LANES < 8 ? LANES : 8;
template <class T> INLINE void next_group(Pack<T>& pack) {
    if constexpr (LANES > GROUP) pack.words[2] = pack.words[0], pack.words[3] = pack.words[1];
}

// Or else the compiler would keep the halves that the filter has cut out, each in a register.
template <class T> INLINE void forget_halves(Pack<T>& pack) {
    if constexpr (sizeof(T) == 2 && LANES > 1) {
#pragma unroll
        for (u32& word : pack.words) conceal(word);
    }
}

INLINE Verdicts judge_finite(const Rule& rule, Values values, f64 to_beat) {
    forget_halves(values.a), forget_halves(values.b);
    Verdicts verdicts = {};
    bool extreme = false;
#pragma unroll 1
    for (u32 group = 0; group < LANES / GROUP; ++group, next_group(values.a), next_group(values.b)) {
#pragma unroll
        for (u32 back = 1; back <= GROUP; ++back) {
            const u32 lane = LANES - back;
            verdicts.products = fused(Fast(widen(values.a[lane])), Fast(widen(values.b[lane])), verdicts.products);
            const Fraction error = values.fraction(lane, rule);
            verdicts.wrong = with_sign(verdicts.wrong, error.room_under(rule.limit));
            verdicts.rivals = with_sign(verdicts.rivals, error.room_under(to_beat));
            extreme |= error.is_extreme();
        }
    }
    if (extreme) {
        verdicts.wrong = verdicts.rivals = 0;
#pragma unroll 1
        for (u32 lane = 0; lane < LANES; ++lane) {
            const f64 error = values.error(lane, rule);
            if (error > rule.limit) verdicts.wrong |= 1u << lane;
            if (error > to_beat) verdicts.rivals |= 1u << lane;
        }
    }
    return verdicts;
}

// Steps 2 and 3, for one pack of each thread. The whole wavefront takes part. Returns the mismatches.
INLINE u32 inspect(Thread& thread, const Rule& rule, const Values& values, Count first) {
    const f64 to_beat = error_to_beat(thread, first);
    const Verdicts verdicts = judge_finite(rule, values, to_beat);
    // Masks of the lanes that are not finite, and of those that are mismatches too.
    u32 wrong = verdicts.wrong, rivals = verdicts.rivals, special = 0, failed = 0;
    if (!IS_INTEGER<Result> && !is_finite(verdicts.products)) {
        special = judge_non_finite(thread, rule, values, failed);
        wrong = (wrong & ~special) | failed;
        rivals = to_beat < infinity() ? (rivals & ~special) | failed : 0;
    }
    if (vote(rivals != 0) != 0) {
        for (; rivals != 0; rivals &= rivals - 1) {
            const u32 lane = lowest_bit(rivals);
            const f64 error = failed >> lane & 1 ? infinity() : values.error(lane, rule);
            if (error > to_beat) thread.worst = worse(thread.worst, Worst{error, first + lane / PARTS});
        }
        share_worst(thread, rule);
    }
    thread.troubled = vote((wrong | special) != 0) != 0;
    return by_element(wrong);
}

// It is 0 if the packs have the same bits.
template <class T> INLINE u64 differences(const Pack<T>& a, const Pack<T>& b) {
    typename Pack<T>::Word bits = 0;
#pragma unroll
    for (u32 at = 0; at < Pack<T>::WORDS; ++at) bits |= a.words[at] ^ b.words[at];
    return bits;
}

// Whether one of these lanes is not finite, or has an error over `bound`.
INLINE bool any_exceeds(const Values& values, u32 lanes, const Rule& rule, f64 bound) {
    for (; lanes != 0; lanes &= lanes - 1) {
        const Fraction error = values.fraction(lowest_bit(lanes), rule);
        if (WIDE ? !(values.error(lowest_bit(lanes), rule) <= bound) : !is_finite(error.distance) || error.exceeds(bound)) return true;
    }
    return false;
}

// Step 1, for one pack of each thread. The whole wavefront takes part.
INLINE bool needs_inspection(const Thread& thread, const Rule& rule, const Values& values, Count first) {
    const bool hidden = hides_non_finite(values.a) | hides_non_finite(values.b);
    if (!OFTEN_TIED) return vote(hidden | !values.are_cleared(thread.filter)) != 0;
    const f64 to_beat = error_to_beat(thread, first), bound = to_beat < rule.limit ? to_beat : rule.limit;
    u32 candidates = 0;
    if (BYTES) {
        const Pack<Result> b = reinterpret<Pack<Result>>(values.b);
        if (vote(hidden | (differences(values.a, b) != 0)) == 0) return false;
        if (HAS_PAIRED_FILTER) return vote(PairedFilter<Result>::finds_rival(values.a, b, thread.paired_weight, rule, bound)) != 0;
        candidates = unequal_bytes(values.a, b);
    }
    if (!BYTES || vote(__popc(candidates) > FEW_LANES) != 0) candidates = values.candidates(thread.filter);
    return vote(hidden || __popc(candidates) > FEW_LANES || any_exceeds(values, candidates, rule, bound)) != 0;
}

// One element for each lane, spread over the tensor. A wavefront soon meets the start anyway, so its
// first lane takes the end, where errors that build up are largest.
INLINE Values sample(const Sides& sides, const Walk& walk, const Modes& modes) {
    const u32 me = threadIdx.x % warpSize;
    const u64 stretch = walk.packs / warpSize;
    const u64 shift = u32(blockIdx.x * 0x9e3779b9u) >> 22;
    Place place[1];
    locate(walk, modes, me == 0 ? walk.packs - 1 : me * stretch + (shift * stretch >> 10), place);
    place[0].end = place[0].end != 0;
    return gather_values(sides, modes, place[0]);
}
