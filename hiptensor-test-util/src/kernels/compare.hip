// Compares two tensors in one pass. Each block writes a summary, and the host merges them.
//
// A pair of components gets as little arithmetic as gives the exact report:
//   1. `is_quiet` shows that it passes and is not the worst. On good data nearly all end here.
//   2. `estimate` shows whether it passes, and that it is not the worst.
//   3. It is judged in f64, as on the host.
// The lanes of a wavefront share the largest error so far, which makes the later steps rare.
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
    Worst worst;
    u32 counts[COUNTS];
    Fast reached; // An estimate of the largest error that this thread knows of.
    // These are the same across the wavefront.
    Fast quiet; // No error under this is the worst or a mismatch.
    u32 listed;
};

// Estimates under `passes` pass and those over `fails` fail.
struct FastRule {
    Weights<Fast> weights;
    Fast passes;
    Fast fails;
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

INLINE Fast lower_bound(Fast error) { return error < 2 * SMALL ? 0 : error * (1 - 2 * MARGIN); }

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

// One pack of each side. The masks have a bit for each lane of the packs.
struct Case {
    Pack<Result> a;
    Pack<Reference> b;
    u64 first;
    u32 wrong;
    u32 unsettled;
};

// Step 2, for the whole wavefront. Returns whether an estimate was missing.
INLINE bool settle_by_estimates(Thread& thread, const FastRule& fast, Case& packs) {
    Fast estimates[LANES];
    Fast top = thread.reached, sum = 0;
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        estimates[lane] = estimate(pair_of<Fast>(packs.a[lane], packs.b[lane]), fast.weights);
        top = larger(top, estimates[lane]);
        sum += estimates[lane];
    }
    FOR_EACH_PARTNER(partner) top = larger(top, __shfl_xor(top, partner));
    thread.reached = top;
    const Fast floor = lower_bound(top);
    thread.quiet = smaller(floor, fast.passes);
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        const bool wrong = estimates[lane] > fast.fails;
        if (wrong) packs.wrong |= 1u << lane;
        if (!(estimates[lane] < (wrong ? floor : thread.quiet))) packs.unsettled |= 1u << lane;
    }
    return sum != sum;
}

// Counts NaNs and infinities, and settles them. Returns whether one is left, to become the worst.
INLINE bool settle_non_finite(Thread& thread, const Rule& rule, Case& packs) {
    u32 a_special = 0, b_special = 0, a_nan = 0, b_nan = 0, equal = 0;
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        const Pair<Fast> pair = pair_of<Fast>(packs.a[lane], packs.b[lane]);
        if (!is_finite(pair.a)) a_special |= 1u << lane;
        if (!is_finite(pair.b)) b_special |= 1u << lane;
        if (pair.a != pair.a) a_nan |= 1u << lane;
        if (pair.b != pair.b) b_nan |= 1u << lane;
        if (pair.a == pair.b) equal |= 1u << lane;
    }
    thread.counts[RESULT_NAN] += __popc(by_element(a_nan));
    thread.counts[RESULT_INFINITE] += __popc(by_element(a_special & ~a_nan));
    thread.counts[REFERENCE_NAN] += __popc(by_element(b_nan));
    thread.counts[REFERENCE_INFINITE] += __popc(by_element(b_special & ~b_nan));
    const u32 accepted = rule.accepts_non_finite ? equal | (a_nan & b_nan) : 0;
    const u32 failed = (a_special | b_special) & ~accepted;
    packs.wrong |= failed;
    // The first takes its turn with the finite lanes, whose errors can be infinite too.
    const u32 left = thread.worst.error < infinity() ? failed & -failed : 0;
    packs.unsettled = (packs.unsettled & ~(a_special | b_special)) | left;
    return left != 0;
}

// Step 3 for the first lane that is unsettled.
INLINE void settle_first(Thread& thread, const Rule& rule, Case& packs) {
    const u32 lane = lowest_bit(packs.unsettled);
    const Result a = packs.a[lane];
    const Reference b = packs.b[lane];
    const Fraction fraction = fraction_of(a, b, rule.weights);
    const Pair<Fast> pair = pair_of<Fast>(a, b);
    f64 error = infinity();
    if (is_finite(pair.a) && is_finite(pair.b)) error = pair.distance == 0 ? 0 : fraction.distance / fraction.scale;
    if (error > rule.limit) packs.wrong |= 1u << lane;
    if (error > thread.worst.error) {
        thread.worst = {error, packs.first + lane / PARTS};
        thread.reached = larger(thread.reached, Fast(smaller(error, f64(LARGE) * f64(LARGE))));
    }
    packs.unsettled &= packs.unsettled - 1;
}

// Step 3 for all lanes at once, but for those that are a new worst. Ties are common in 16 bits, and
// would otherwise cost a division each.
INLINE void settle_ties(const Thread& thread, const Rule& rule, Case& packs) {
    u32 wrong = 0, worse = 0;
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        const Fraction error = fraction_of(packs.a[lane], packs.b[lane], rule.weights);
        if (exceeds(error, rule.limit)) wrong |= 1u << lane;
        if (exceeds(error, thread.worst.error)) worse |= 1u << lane;
    }
    packs.wrong |= packs.unsettled & wrong;
    packs.unsettled &= worse;
}

// Steps 2 and 3. The whole wavefront takes part.
INLINE void inspect(Thread& thread, const Rule& rule, const FastRule& fast, Case packs, u64* list) {
    const bool unusual = settle_by_estimates(thread, fast, packs);
    // `settle_ties` would drop a NaN that is still waiting for its turn.
    bool may_tie = !WIDE && LANES > 2;
    if (unusual && !IS_INTEGER<Result>) may_tie &= !settle_non_finite(thread, rule, packs);
    while (packs.unsettled != 0) {
        settle_first(thread, rule, packs);
        if (may_tie && __popc(packs.unsettled) > 1) {
            settle_ties(thread, rule, packs);
            may_tie = false;
        }
    }
    const u32 wrong = by_element(packs.wrong);
    thread.counts[MISMATCHES] += __popc(wrong);
    list_mismatches(thread, list, wrong, packs.first);
}

// Elements outside the tensor read as zero on both sides, so they count for nothing.
template <class T> INLINE Pack<T> gather(const T* tensor, const Layout& layout, int side, u64 first) {
    Pack<T> pack = {};
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) {
        const u64 index = first + lane / PARTS;
        if (index < layout.len) pack.put(lane, tensor[offset_of(layout, side, index) + lane % PARTS]);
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

    const Fast limit = Fast(smaller(rule.limit, f64(LARGE) * f64(LARGE)));
    const FastRule fast = {{Fast(rule.fast_weights.factor), Fast(rule.fast_weights.base)},
                           smaller(lower_bound(limit), LARGE),
                           larger(limit * (1 + 2 * MARGIN), SMALL)};
    Thread thread = {{0, NONE}, {}, 0, 0, 0};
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
            bool quiet = true;
#pragma unroll
            for (int lane = 0; lane < LANES; ++lane) {
                quiet &= is_quiet(pair_of<Fast>(a[step][lane], b[step][lane]), fast.weights, thread.quiet);
            }
            if (vote(!quiet) == 0) continue;
            inspect(thread, rule, fast, Case{a[step], b[step], first + step * STEP, 0, 0}, list);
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
