// Compares two tensors in one pass. Each block writes a record, and the host merges them.

constexpr int MAX_WAVES = BLOCK / 32;

constexpr int VALUE_WORDS = WIDE && PARTS == 2 ? 2 : 1;

struct Plan {
    Rule rule;
    Grid grid;
    Route route;
    Axes axes;
};

struct Entry {
    u64 index;
    // The result, the reference, and the reference's bound if it has one.
    u64 values[MEASURE == BOUNDED ? 3 : 2][VALUE_WORDS];
};

// What a block hands to the host. Each part fills whole lines of the host's cache, and goes to an array
// of its own. `compare/record.rs` reads them.
struct Record {
    struct alignas(64) {
        f64 max_error;
        u64 worst;
        u64 counts[COUNTERS];
        // The bits of the sum of magnitudes, with `is_significant` for the last. A second line would cost more.
        u64 sum_and_significant;
    } head;
    // This is left unwritten if there are no mismatches.
    struct alignas(64) {
        u64 first;
        BlockSpread spread;
    } trouble;
    // The worst element, then the first mismatches.
    alignas(64) Entry entries[1 + LISTED];
};

// What the wavefronts of a block hand to its first threads.
struct Shared {
    f64 errors[MAX_WAVES];
    f64 magnitudes[MAX_WAVES];
    Count lists[MAX_WAVES * LISTED];
    // The indices of the record's entries.
    Count chosen[1 + LISTED];
    Record record;
    // Each thread's own. In registers they would leave room for fewer wavefronts.
    Spread spreads[BLOCK];
    // With several modes, these arguments would take more scalar registers than AMD's GPUs have.
    Modes modes;
    Grid grid;
    Axes axes;
    u64* records;
};

template <class T> INLINE void copy_element(u64* to, const T* tensor, u64 offset) {
    u64 bits[VALUE_WORDS] = {};
#pragma unroll
    for (int part = 0; part < PARTS; ++part) {
        const int bit = part * 8 * sizeof(T);
        bits[bit / 64] |= reinterpret<u64>(tensor[offset * PARTS + part]) << bit % 64;
    }
#pragma unroll
    for (int word = 0; word < VALUE_WORDS; ++word) to[word] = bits[word];
}

INLINE void merge_wavefront(const Thread& thread, Shared& shared) {
    const u32 wave = threadIdx.x / warpSize;
    const f64 magnitudes = SUMS_MAGNITUDES ? wavefront_sum(thread.magnitudes) : 0;
    if (threadIdx.x % warpSize == 0) {
        shared.errors[wave] = thread.worst.error;
        if (SUMS_MAGNITUDES) shared.magnitudes[wave] = magnitudes;
        atomicOr((u32*)&shared.record.head.sum_and_significant, thread.is_significant);
    }
    thread.list.finish(shared.lists + wave * LISTED);
    u32 any = 0;
#pragma unroll
    for (const u32 count : thread.counts) any |= count;
    if (any == 0) return;
    // Where a Count is narrower, it is a word's low half.
    u64* totals = contended(shared.record.head.counts);
#pragma unroll
    for (int counter = 0; counter < COUNTERS; ++counter) {
        if (thread.counts[counter] != 0) atomicAdd((Count*)&totals[counter], Count(thread.counts[counter]));
    }
    shared.spreads[threadIdx.x].finish(shared.record.trouble.spread);
}

// Finds the block's largest error, and chooses its entries.
INLINE void merge_block(const Thread& thread, Shared& shared) {
    const u32 waves = BLOCK / warpSize, me = threadIdx.x;
    // Errors are not negative, so their bits have their order.
    u64 top = 0;
#pragma unroll
    for (u32 wave = 0; wave < MAX_WAVES; ++wave) {
        if (wave < waves) top = max(top, reinterpret<u64>(shared.errors[wave]));
    }
    if (me == 0) shared.record.head.max_error = reinterpret<f64>(top);
    if (SUMS_MAGNITUDES && me == BLOCK - 1) {
        f64 sum = 0;
#pragma unroll
        for (u32 wave = 0; wave < MAX_WAVES; ++wave) sum += wave < waves ? shared.magnitudes[wave] : 0;
        shared.record.head.sum_and_significant |= reinterpret<u64>(sum) & ~1ull;
    }
    if (reinterpret<u64>(thread.worst.error) == top && thread.worst.index != NONE) atomicMin(contended(shared.chosen), thread.worst.index);
    if (me < waves * LISTED && shared.lists[me] != NONE) {
        u32 rank = 0;
        for (u32 other = 0; other < waves * LISTED; ++other) rank += shared.lists[other] < shared.lists[me];
        if (rank < LISTED) shared.chosen[1 + rank] = shared.lists[me];
    }
}

INLINE void fill_entry(const Sides& sides, const Walk& walk, Shared& shared) {
    const Count index = shared.chosen[threadIdx.x];
    Entry& entry = shared.record.entries[threadIdx.x];
    entry.index = index == NONE ? ~0ull : index;
    if (threadIdx.x == 0) shared.record.head.worst = entry.index;
    if (index == NONE) return;
    if (threadIdx.x == 1) {
        shared.record.trouble.first = index;
        if (MAX_RANK == 1) shared.record.trouble.spread.ends[0][0] = ~u64(index);
    }
    const u64 offset = offset_of(walk, shared.modes, 1, index);
    copy_element(entry.values[0], sides.result, offset_of(walk, shared.modes, 0, index));
    copy_element(entry.values[1], sides.reference, offset);
    if (MEASURE == BOUNDED) copy_element(entry.values[MEASURE == BOUNDED ? 2 : 0], sides.bounds, offset);
}

// This goes over the bus, where one wide write beats many narrow ones. A thread takes one word.
INLINE void hand_over(const Record& record, u64* records) {
    constexpr u32 TROUBLE = sizeof record.head / 8, ENTRIES = TROUBLE + sizeof record.trouble / 8, END = sizeof record / 8;
    const u32 me = threadIdx.x;
    const u32 begin = me < TROUBLE ? 0 : me < ENTRIES ? TROUBLE : ENTRIES, end = me < TROUBLE ? TROUBLE : me < ENTRIES ? ENTRIES : END;
    // The first line of the entries has the worst element.
    const bool is_wanted = record.head.counts[MISMATCHES] != 0 ? me < END : me < TROUBLE || me - ENTRIES < 8;
    if (is_wanted) records[gridDim.x * begin + blockIdx.x * (end - begin) + me - begin] = ((const u64*)&record)[me];
}

template <class T, int N> INLINE void copy_each(T (&to)[N], const T (&from)[N]) {
#pragma unroll
    for (int at = 0; at < N; ++at) to[at] = from[at];
}

// Bounds for more threads than a block has make the compiler leave registers for that many. These
// variants gain from it, and others would spill.
constexpr bool IS_LIGHT = ORDER == DENSE && MAX_RANK == 1 && (MEASURE == RELATIVE || MEASURE == EXCESS) && UNROLL == 2 && LANES <= 8 && !WIDE;

extern "C" __global__ void __launch_bounds__(IS_LIGHT ? 4 * BLOCK : BLOCK)
compare(const Result* result, const Reference* reference, const Reference* bounds, u64* records, Plan plan) {
    static_assert(sizeof(Record) / 8 <= BLOCK && MAX_WAVES * LISTED <= BLOCK && sizeof(Entry) <= 64, "what threads share out");
    __shared__ Shared shared;
    if (threadIdx.x < sizeof(Record) / 8) ((u64*)&shared.record)[threadIdx.x] = 0;
    if (threadIdx.x < MAX_WAVES * LISTED) shared.lists[threadIdx.x] = NONE;
    if (threadIdx.x <= LISTED) shared.chosen[threadIdx.x] = NONE;
    if (ORDER != DENSE && threadIdx.x == 0) copy_each(shared.modes.at, plan.route.modes.at);
    if (MAX_RANK > 1 && threadIdx.x == 64) shared.grid = plan.grid, copy_each(shared.axes.at, plan.axes.at), shared.records = records;
    __syncthreads();
    const Rule& rule = plan.rule;
    const Walk& walk = plan.route.walk;
    const Modes& modes = shared.modes;
    const Grid& grid = MAX_RANK > 1 ? shared.grid : plan.grid;

    const Sides sides = {result, reference, bounds};
    const Values sampled = sample(sides, walk, modes);
    const f64 to_beat = non_finite_lanes(sampled) != 0 ? 0 : just_under(sampled.error(0, rule));
    Thread thread = {{to_beat, NONE}, {}, {}, {}, 0, false, starts_significant(rule, sampled), 0};
    shared.spreads[threadIdx.x] = {};
    share_worst(thread, rule);
    SizeScreen<Reference> screen;
    if (!thread.is_significant) screen.fit(rule);

    constexpr Count TILE = BLOCK * UNROLL;
    // A small array is done soonest with one pack for each thread. The host then gives enough blocks.
    const bool is_thin = ORDER == DENSE && walk.packs <= gridDim.x * BLOCK;
    for (Count tile = blockIdx.x * (is_thin ? BLOCK : TILE); tile < Count(walk.packs); tile += gridDim.x * TILE) {
        Values values[UNROLL];
        const Packs packs = load_tile(sides, walk, modes, tile, is_thin, values);
        if (!thread.is_significant) thread.is_significant = finds_significant(rule, screen, values);
        // The mismatches of all steps.
        u32 wrong = 0;
        u32 troubled = false;
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) {
            if (step == 1 && is_thin) break;
            if (SUMS_MAGNITUDES) thread.magnitudes += sum_of_magnitudes(values[step].b);
            // Mismatches and NaNs come in runs, which would only waste the filter.
            if (!thread.troubled && !needs_inspection(thread, rule, values[step], packs.first(step))) continue;
            wrong |= inspect(thread, rule, values[step], packs.first(step)) << step * ELEMENTS;
            troubled |= thread.troubled;
        }
        if (!troubled) continue;
        thread.is_significant = true;
        thread.counts[MISMATCHES] += __popc(wrong);
        shared.spreads[threadIdx.x].add(wrong, packs, grid, shared.axes, shared.record.trouble.spread);
        thread.list.add(wrong, packs, shared.lists + threadIdx.x / warpSize * LISTED);
    }

    merge_wavefront(thread, shared);
    __syncthreads();
    merge_block(thread, shared);
    __syncthreads();
    if (threadIdx.x <= LISTED) fill_entry(sides, walk, shared);
    __syncthreads();
    hand_over(shared.record, MAX_RANK > 1 ? shared.records : records);
}
