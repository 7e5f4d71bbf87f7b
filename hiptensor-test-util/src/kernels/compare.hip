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
    // These are the same across the wavefront.
    Fast floor; // No error under this is the worst.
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

// Turns a bit for each component into a bit for each element, at its first component.
INLINE u32 by_element(u32 lanes) { return PARTS == 1 ? lanes : (lanes | lanes >> 1) & 0x55555555u; }

// Appends mismatches to the wavefront's list. It meets them in the order of their indices.
INLINE void list_mismatches(Thread& thread, u64* list, u32 wrong, u64 first) {
    for (; thread.listed < LISTED; ++thread.listed) {
        const u64 lanes = vote(wrong != 0);
        if (lanes == 0) break;
        if ((lanes & -lanes) == 1ull << threadIdx.x % warpSize) {
            list[thread.listed] = first + __popc((wrong & -wrong) - 1) / PARTS;
            wrong &= wrong - 1;
        }
    }
}

// Steps 2 and 3, for one pack of each lane of the wavefront. Returns a bit for each mismatch.
INLINE u32 inspect(Thread& thread, const Rule& rule, const FastRule& fast, const Pack<Result>& a,
                   const Pack<Reference>& b, u64 first) {
    Fast estimates[LANES];
    Fast top = Fast(smaller(thread.worst.error, f64(LARGE) * f64(LARGE)));
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) {
        estimates[lane] = estimate(pair_of<Fast>(a.lane[lane], b.lane[lane]), fast.weights);
        top = larger(top, estimates[lane]);
    }
    FOR_EACH_PARTNER(partner) top = larger(top, __shfl_xor(top, partner));
    thread.floor = larger(thread.floor, lower_bound(top));
    thread.quiet = smaller(thread.floor, fast.passes);

    u32 found[COUNTS] = {};
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) {
        bool wrong = estimates[lane] > fast.fails;
        const Pair<Fast> pair = pair_of<Fast>(a.lane[lane], b.lane[lane]);
        const bool settled = (wrong | (estimates[lane] < fast.passes)) & (estimates[lane] < thread.floor);
        if (!settled & (pair.distance != 0)) {
            f64 error = 0;
            if (is_finite(pair.a) & is_finite(pair.b)) {
                const Fraction fraction = fraction_of(a.lane[lane], b.lane[lane], rule.weights);
                wrong = exceeds(fraction, rule.limit);
                if (exceeds(fraction, thread.worst.error)) error = fraction.distance / fraction.scale;
            } else {
                const bool a_nan = pair.a != pair.a, b_nan = pair.b != pair.b;
                found[RESULT_NAN] |= u32(a_nan) << lane;
                found[RESULT_INFINITE] |= u32(!a_nan & !is_finite(pair.a)) << lane;
                found[REFERENCE_NAN] |= u32(b_nan) << lane;
                found[REFERENCE_INFINITE] |= u32(!b_nan & !is_finite(pair.b)) << lane;
                wrong = !(rule.accepts_non_finite && (pair.a == pair.b || (a_nan && b_nan)));
                if (wrong) error = infinity();
            }
            if (error > thread.worst.error) thread.worst = {error, first + lane / PARTS};
        }
        found[MISMATCHES] |= u32(wrong) << lane;
    }
#pragma unroll
    for (int count = 0; count < COUNTS; ++count) thread.counts[count] += __popc(by_element(found[count]));
    return by_element(found[MISMATCHES]);
}

template <class T> INLINE Pack<T> load_whole(const T* tensor, u64 first) {
    typedef Words<sizeof(Pack<T>) < 4 ? 4 : sizeof(Pack<T>)> Load;
    const Load words = *(const Load*)(tensor + first * PARTS);
    return reinterpret<Pack<T>>(words);
}

// Elements outside the tensor read as zero on both sides, so they count for nothing.
template <class T> INLINE Pack<T> gather(const T* tensor, const Layout& layout, int side, u64 first) {
    Pack<T> pack;
#pragma unroll
    for (int lane = 0; lane < LANES; ++lane) {
        const u64 index = first + lane / PARTS;
        pack.lane[lane] = index < layout.len ? tensor[offset_of(layout, side, index) + lane % PARTS] : T{};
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

    constexpr u64 TILE = BLOCK * UNROLL;
    for (u64 tile = blockIdx.x * TILE; tile * ELEMENTS < layout.len + layout.skipped; tile += gridDim.x * TILE) {
        const u64 first = first_index(layout, tile + threadIdx.x);
        constexpr u64 STEP = BLOCK * ELEMENTS;
        Pack<Result> a[UNROLL];
        Pack<Reference> b[UNROLL];
        if (are_whole(layout, tile, TILE)) {
#pragma unroll
            for (int step = 0; step < UNROLL; ++step) {
                a[step] = load_whole(result, first + step * STEP);
                b[step] = load_whole(reference, first + step * STEP);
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
                quiet &= is_quiet(pair_of<Fast>(a[step].lane[lane], b[step].lane[lane]), fast.weights, thread.quiet);
            }
            if (vote(!quiet) == 0) continue;
            const u32 wrong = inspect(thread, rule, fast, a[step], b[step], first + step * STEP);
            list_mismatches(thread, shared.lists + threadIdx.x / warpSize * LISTED, wrong, first + step * STEP);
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
