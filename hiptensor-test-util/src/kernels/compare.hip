// Compares two tensors in one pass. Each block writes a record, and the host merges them.

constexpr int MAX_WAVES = BLOCK / 32;

constexpr int VALUE_WORDS = WIDE && PARTS == 2 ? 2 : 1;

struct Entry {
    u64 index;
    // The result, the reference, and the reference's bound if it has one.
    u64 values[MEASURE == BOUNDED ? 3 : 2][VALUE_WORDS];
};

// What a block hands to the host. The list of mismatches is left unwritten if there are none.
struct Record {
    f64 max_error;
    u64 counts[COUNTERS];
    BlockSpread spread;
    // The worst element, then the first mismatches.
    Entry entries[1 + LISTED];
};

// What the wavefronts of a block hand to its first threads.
struct Shared {
    Worst worst[MAX_WAVES];
    Count counts[MAX_WAVES][COUNTERS];
    Count lists[MAX_WAVES * LISTED];
    Record record;
    // Each thread's own. In registers they would leave room for fewer wavefronts.
    Spread spreads[BLOCK];
    // As arguments, several modes would take more scalar registers than AMD's GPUs have.
    Modes modes;
    Grid grid;
    Axes axes;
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
    const u32 wave = threadIdx.x / warpSize, me = threadIdx.x % warpSize;
    const Worst worst = worst_of_wavefront(thread.worst);
    if (me == 0) shared.worst[wave] = worst;
    if (me < LISTED) shared.lists[wave * LISTED + me] = thread.listed;
#pragma unroll
    for (int counter = 0; counter < COUNTERS; ++counter) {
        Count sum = thread.counts[counter];
        if (counter != WITNESSES && vote(sum != 0) != 0) {
            FOR_EACH_PARTNER(partner) sum += from_partner(sum, partner);
            if (counter == MISMATCHES) shared.spreads[threadIdx.x].finish(shared.record.spread, thread.listed);
        }
        if (me == 0) shared.counts[wave][counter] = sum;
    }
}

// Fills in the record, but for the values of its entries.
INLINE void merge_block(Shared& shared) {
    const u32 waves = BLOCK / warpSize, me = threadIdx.x;
    if (me == 0) {
        Worst worst = shared.worst[0];
        for (u32 wave = 1; wave < waves; ++wave) worst = worse(worst, shared.worst[wave]);
        shared.record.max_error = worst.error;
        shared.record.entries[0].index = worst.index;
    }
    if (me < COUNTERS) {
        Count sum = 0;
        for (u32 wave = 0; wave < waves; ++wave) sum += shared.counts[wave][me];
        shared.record.counts[me] = sum;
    }
    if (me < waves * LISTED && shared.lists[me] != UNLISTED) {
        u32 rank = 0;
        for (u32 other = 0; other < waves * LISTED; ++other) rank += shared.lists[other] < shared.lists[me];
        if (rank < LISTED) shared.record.entries[1 + rank].index = shared.lists[me];
    }
}

template <class T, int N> INLINE void copy_each(T (&to)[N], const T (&from)[N]) {
#pragma unroll
    for (int at = 0; at < N; ++at) to[at] = from[at];
}

// Bounds for more threads than a block has make the compiler leave registers for that many. These
// variants gain from it, and others would spill.
constexpr bool IS_LIGHT = ORDER == DENSE && MAX_RANK == 1 && MEASURE == RELATIVE && UNROLL == 2 && LANES <= 8 && !WIDE;

extern "C" __global__ void __launch_bounds__(IS_LIGHT ? 4 * BLOCK : BLOCK)
compare(const Result* result, const Reference* reference, const Reference* bounds, u64* records, Rule rule,
        Walk walk, Modes given_modes, Grid given_grid, Axes given_axes) {
    constexpr u32 WORDS = sizeof(Record) / 8;
    static_assert(WORDS <= BLOCK && MAX_WAVES * LISTED <= BLOCK, "a thread for each word");
    // Records start on lines of the host's cache.
    constexpr u32 RECORD_WORDS = (WORDS + 7) / 8 * 8;
    __shared__ Shared shared;
    if (threadIdx.x < WORDS) ((u64*)&shared.record)[threadIdx.x] = threadIdx.x < WORDS - sizeof(Record::entries) / 8 ? 0 : NONE;
    if (ORDER != DENSE && threadIdx.x == 0) copy_each(shared.modes.at, given_modes.at);
    if (MAX_RANK > 1 && threadIdx.x == 64) shared.grid = given_grid, copy_each(shared.axes.at, given_axes.at);
    __syncthreads();
    const Modes& modes = shared.modes;
    const Grid& grid = MAX_RANK > 1 ? shared.grid : given_grid;

    const Sides sides = {result, reference, bounds};
    Thread thread = {{sample(sides, rule, walk, modes), NONE}, {}, UNLISTED, UNLISTED, {}, 0, false};
    shared.spreads[threadIdx.x] = {};
    share_worst(thread, rule);

    constexpr Index TILE = BLOCK * UNROLL;
    for (Index tile = blockIdx.x * TILE; tile < Index(walk.packs); tile += gridDim.x * TILE) {
        Values values[UNROLL];
        const Packs packs = load_tile(sides, walk, modes, tile, values);
        if (thread.counts[WITNESSES] == 0) thread.counts[WITNESSES] = vote(has_witness(rule, values)) != 0;
        // The mismatches of all steps.
        u32 wrong = 0;
        u32 troubled = false;
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) {
            // Mismatches and NaNs come in runs, which would only waste the filter.
            if (!thread.troubled && !needs_inspection(thread, rule, values[step], packs.first(step))) continue;
            wrong |= inspect(thread, rule, values[step], packs.first(step)) << step * ELEMENTS;
            troubled |= thread.troubled;
        }
        if (!troubled) continue;
        thread.counts[MISMATCHES] += __popc(wrong);
        shared.spreads[threadIdx.x].add(wrong, packs, grid, shared.axes, shared.record.spread);
        list_mismatches(thread, wrong, packs);
    }

    merge_wavefront(thread, shared);
    __syncthreads();
    merge_block(shared);
    __syncthreads();
    if (threadIdx.x <= LISTED && shared.record.entries[threadIdx.x].index != NONE) {
        Entry& entry = shared.record.entries[threadIdx.x];
        const u64 offset = offset_of(walk, modes, 1, entry.index);
        copy_element(entry.values[0], result, offset_of(walk, modes, 0, entry.index));
        copy_element(entry.values[1], reference, offset);
        if (MEASURE == BOUNDED) copy_element(entry.values[MEASURE == BOUNDED ? 2 : 0], bounds, offset);
    }
    __syncthreads();
    // This goes over the bus to the host, where one wide write beats many narrow ones.
    const bool failed = shared.record.counts[MISMATCHES] != 0;
    if (threadIdx.x < WORDS - (failed ? 0 : LISTED * sizeof(Entry) / 8)) {
        records[blockIdx.x * RECORD_WORDS + threadIdx.x] = ((u64*)&shared.record)[threadIdx.x];
    }
}
