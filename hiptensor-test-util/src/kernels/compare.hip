// Compares two tensors in one pass. Each block writes a summary, and the host merges them.
//
// A pair of components gets as little arithmetic as gives the exact report:
//   1. A `Filter` shows that it passes and is not the worst. On good data nearly all end here.
//   2. `exceeds` shows exactly whether it passes and whether it is the worst so far.
//   3. Only then is its error computed.
// A wavefront shares the largest error so far, and starts from a sample of the whole tensor. That
// keeps the last step rare even where errors rise with the index.
//
// Defines, besides those of measure.hip: UNROLL, the packs that a thread loads before it looks at
// them; LISTED, the mismatches that a report lists.

constexpr u64 NONE = ~0ull;
constexpr int MAX_WAVES = BLOCK / 32;

enum Count { MISMATCHES, RESULT_NAN, RESULT_INFINITE, REFERENCE_NAN, REFERENCE_INFINITE, COUNTS };

struct Entry {
    u64 index;
    u64 result[2];
    u64 reference[2];
};

struct Summary {
    f64 max_error;
    u64 counts[COUNTS];
    // The worst element, then the first mismatches.
    Entry entries[1 + LISTED];
};

struct Worst {
    f64 error;
    u64 index;
};

struct Thread {
    // The error is the wavefront's. The index is NONE unless this thread met that error.
    Worst worst;
    u32 counts[COUNTS];
    // These are the same across the wavefront.
    Filter filter;
    u32 listed;
    bool troubled;
};

// `warpSize` is not a constant in HIP 7, so the loop has the length for 64 lanes.
#define FOR_EACH_PARTNER(partner) \
    _Pragma("unroll") for (int partner = 32; partner > 0; partner /= 2) if (partner < int(warpSize))

// A bit for each lane of the wavefront that says yes.
INLINE u64 vote(bool yes) {
#ifdef __CUDACC__
    __syncwarp(); // NVIDIA's lanes need not meet again after a branch, as AMD's do.
#endif
    return __ballot(yes);
}

INLINE Worst worse(Worst a, Worst b) {
    return b.error > a.error || (b.error == a.error && b.index < a.index) ? b : a;
}

INLINE u32 lowest_bit(u32 bits) { return __popc((bits & -bits) - 1); }

// Turns a bit for each component into a bit for each element, at its first component.
INLINE u32 by_element(u32 lanes) { return PARTS == 1 ? lanes : (lanes | lanes >> 1) & 0x55555555u; }

// Appends mismatches to the wavefront's list. It meets them in the order of their indices.
INLINE void list_mismatches(Thread& thread, u64* list, u32 wrong, u64 first) {
    for (; thread.listed < LISTED; ++thread.listed) {
        const u64 lanes = vote(wrong != 0);
        if (lanes == 0) break;
        if ((lanes & -lanes) == 1ull << threadIdx.x % warpSize) {
            list[thread.listed] = first + lowest_bit(wrong) / PARTS;
            wrong &= wrong - 1;
        }
    }
}

INLINE void share_worst(Thread& thread, const Rule& rule) {
    f64 top = thread.worst.error;
    FOR_EACH_PARTNER(partner) {
        const f64 other = __shfl_xor(top, partner);
        if (other > top) top = other;
    }
    if (top > thread.worst.error) thread.worst = {top, NONE};
    thread.filter = Filter::under(fmin(top, rule.limit), rule);
}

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
        typedef typename Pack<T>::Word Word;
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

// Counts the NaNs and infinities. Returns their lanes, and in `failed` those that are mismatches.
INLINE u32 judge_non_finite(Thread& thread, const Rule& rule, Pack<Result> a, Pack<Reference> b, u32& failed) {
    const NonFinite in_a = find_non_finite(a), in_b = find_non_finite(b);
    thread.counts[RESULT_NAN] += __popc(by_element(in_a.nan));
    thread.counts[RESULT_INFINITE] += __popc(by_element(in_a.infinite));
    thread.counts[REFERENCE_NAN] += __popc(by_element(in_b.nan));
    thread.counts[REFERENCE_INFINITE] += __popc(by_element(in_b.infinite));
    const u32 special = in_a.nan | in_a.infinite | in_b.nan | in_b.infinite;
    failed = special;
    if (rule.accepts_non_finite) {
        failed &= ~(in_a.nan & in_b.nan);
        if ((in_a.infinite & in_b.infinite) != 0) {
#pragma unroll
            for (u32 lane = 0; lane < LANES; ++lane) {
                if (Fast(widen(a[lane])) == Fast(widen(b[lane]))) failed &= ~(1u << lane);
            }
        }
    }
    return special;
}

// Steps 2 and 3, for one pack of each thread. The whole wavefront takes part.
INLINE void inspect(Thread& thread, const Rule& rule, Pack<Result> a, Pack<Reference> b, u64 first, u64* list) {
    // Masks of the lanes that are mismatches, that beat the worst so far, and that are not finite.
    u32 wrong = 0, rivals = 0, special = 0;
    // This is the cheapest value that any NaN or infinity spoils.
    Fast products = 0;
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        products = fused(Fast(widen(a[lane])), Fast(widen(b[lane])), products);
        if (WIDE) {
            const f64 error = finite_error(a[lane], b[lane], rule);
            if (error > rule.limit) wrong |= 1u << lane;
            if (error > thread.worst.error) rivals |= 1u << lane;
        } else {
            const Fraction error = fraction_of(a[lane], b[lane], rule.weights);
            if (exceeds(error, rule.limit)) wrong |= 1u << lane;
            if (exceeds(error, thread.worst.error)) rivals |= 1u << lane;
        }
    }
    if (!IS_INTEGER<Result> && !is_finite(products)) {
        u32 failed;
        special = judge_non_finite(thread, rule, a, b, failed);
        wrong = (wrong & ~special) | failed;
        rivals = (rivals & ~special) | (thread.worst.error < infinity() ? failed : 0);
    }
    if (vote(rivals != 0) != 0) {
        for (; rivals != 0; rivals &= rivals - 1) {
            const u32 lane = lowest_bit(rivals);
            const f64 error = special >> lane & 1 ? infinity() : finite_error(a[lane], b[lane], rule);
            if (error > thread.worst.error) thread.worst = {error, first + lane / PARTS};
        }
        share_worst(thread, rule);
    }
    thread.troubled = vote((wrong | special) != 0) != 0;
    if (!thread.troubled) return;
    wrong = by_element(wrong);
    thread.counts[MISMATCHES] += __popc(wrong);
    list_mismatches(thread, list, wrong, first);
}

// An error just under that of one element. The wavefront's elements are spread over the tensor.
INLINE f64 sample(const Result* result, const Reference* reference, const Rule& rule, const Layout& layout) {
    const u64 stretch = layout.len / warpSize;
    const u64 shift = u32(blockIdx.x * 0x9e3779b9u) >> 22;
    const u64 index = threadIdx.x % warpSize * stretch + (shift * stretch >> 10);
    const Result a = result[offset_of(layout, 0, index)];
    const Reference b = reference[offset_of(layout, 1, index)];
    const Pair<Fast> pair = pair_of<Fast>(a, b);
    const f64 error = is_finite(pair.a) && is_finite(pair.b) ? finite_error(a, b, rule) : 0;
    return error == 0 ? 0 : reinterpret<f64>(reinterpret<u64>(error) - 1);
}

// Elements outside the tensor read as zero on both sides, so they count for nothing.
// Where there are strides, a pack is one element.
template <class T> INLINE Pack<T> gather(const T* tensor, const Layout& layout, int side, u64 first) {
    const i64 before = -i64(first), left = i64(layout.len - first);
    const u32 begin = before > 0 ? before : 0, end = left <= 0 ? 0 : left < ELEMENTS ? left : ELEMENTS;
    const u32 present = ~0u << begin * PARTS & ~(~0u << end * PARTS);
    const T* start = tensor + i64(offset_of(layout, side, first));
    Pack<T> pack = {};
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        if (present >> lane & 1) pack.put(lane, start[lane]);
    }
    return pack;
}

template <class T> INLINE void copy_element(u64* to, const T* from) {
    u64 bits[2] = {};
#pragma unroll
    for (int part = 0; part < PARTS; ++part) {
        const int bit = part * 8 * sizeof(T);
        bits[bit / 64] |= reinterpret<u64>(from[part]) << bit % 64;
    }
    to[0] = bits[0];
    to[1] = bits[1];
}

// What the wavefronts of a block hand to its first threads.
struct Shared {
    Worst worst[MAX_WAVES];
    u64 counts[MAX_WAVES][COUNTS];
    u64 lists[MAX_WAVES * LISTED];
    Summary summary;
};

INLINE void merge_wavefront(const Thread& thread, Shared& shared) {
    const u32 wave = threadIdx.x / warpSize;
    const bool leader = threadIdx.x % warpSize == 0;
    Worst worst = thread.worst;
    FOR_EACH_PARTNER(partner) {
        worst = worse(worst, Worst{__shfl_xor(worst.error, partner), __shfl_xor(worst.index, partner)});
    }
    if (leader) shared.worst[wave] = worst;
#pragma unroll
    for (int count = 0; count < COUNTS; ++count) {
        u64 sum = thread.counts[count];
        if (vote(sum != 0) != 0) {
            FOR_EACH_PARTNER(partner) sum += __shfl_xor(sum, partner);
        }
        if (leader) shared.counts[wave][count] = sum;
    }
}

// Fills in the summary, but for the values of its entries.
INLINE void merge_block(Shared& shared) {
    const u32 waves = BLOCK / warpSize, me = threadIdx.x;
    if (me == 0) {
        Worst worst = shared.worst[0];
        for (u32 wave = 1; wave < waves; ++wave) worst = worse(worst, shared.worst[wave]);
        shared.summary.max_error = worst.error;
        shared.summary.entries[0].index = worst.index;
    }
    if (me < COUNTS) {
        u64 sum = 0;
        for (u32 wave = 0; wave < waves; ++wave) sum += shared.counts[wave][me];
        shared.summary.counts[me] = sum;
    }
    if (me < waves * LISTED && shared.lists[me] != NONE) {
        u32 rank = 0;
        for (u32 other = 0; other < waves * LISTED; ++other) rank += shared.lists[other] < shared.lists[me];
        if (rank < LISTED) shared.summary.entries[1 + rank].index = shared.lists[me];
    }
}

extern "C" __global__ void __launch_bounds__(BLOCK)
compare(const Result* result, const Reference* reference, u64* summaries, Rule rule, Layout layout) {
    constexpr u32 WORDS = sizeof(Summary) / 8;
    static_assert(WORDS <= BLOCK && MAX_WAVES * LISTED <= BLOCK, "a thread for each word");
    __shared__ Shared shared;
    if (threadIdx.x < WORDS) ((u64*)&shared.summary)[threadIdx.x] = NONE;
    if (threadIdx.x < MAX_WAVES * LISTED) shared.lists[threadIdx.x] = NONE;
    __syncthreads();

    Thread thread = {{sample(result, reference, rule, layout), NONE}, {}, {}, 0, false};
    share_worst(thread, rule);
    u64* list = shared.lists + threadIdx.x / warpSize * LISTED;

    constexpr u64 TILE = BLOCK * UNROLL;
    for (u64 tile = blockIdx.x * TILE; tile * ELEMENTS < layout.len + layout.skipped; tile += gridDim.x * TILE) {
        const u64 first = first_index(layout, tile + threadIdx.x);
        constexpr u64 STEP = BLOCK * ELEMENTS;
        Pack<Result> a[UNROLL];
        Pack<Reference> b[UNROLL];
        if (are_whole(layout, tile, TILE)) {
#pragma unroll
            for (int step = 0; step < UNROLL; ++step) {
                a[step] = ((const Pack<Result>*)(result + first * PARTS))[step * BLOCK];
                b[step] = ((const Pack<Reference>*)(reference + first * PARTS))[step * BLOCK];
            }
        } else {
#pragma unroll
            for (int step = 0; step < UNROLL; ++step) {
                a[step] = gather(result, layout, 0, first + step * STEP);
                b[step] = gather(reference, layout, 1, first + step * STEP);
            }
        }
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) {
            // Mismatches and NaNs come in runs, which would only waste the filter.
            if (!thread.troubled) {
                bool cleared = true;
#pragma unroll
                for (u32 lane = 0; lane < LANES; ++lane) {
                    cleared &= thread.filter.clears(pair_of<Fast>(a[step][lane], b[step][lane]));
                }
                if (vote(!cleared) == 0) continue;
            }
            inspect(thread, rule, a[step], b[step], first + step * STEP, list);
        }
    }

    merge_wavefront(thread, shared);
    __syncthreads();
    merge_block(shared);
    __syncthreads();
    if (threadIdx.x <= LISTED && shared.summary.entries[threadIdx.x].index != NONE) {
        Entry& entry = shared.summary.entries[threadIdx.x];
        copy_element(entry.result, result + offset_of(layout, 0, entry.index));
        copy_element(entry.reference, reference + offset_of(layout, 1, entry.index));
    }
    __syncthreads();
    // This goes over the bus to the host, where one wide write beats many narrow ones.
    if (threadIdx.x < WORDS) summaries[blockIdx.x * WORDS + threadIdx.x] = ((u64*)&shared.summary)[threadIdx.x];
}
