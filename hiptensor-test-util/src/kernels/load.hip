// Loads the packs of a comparison.

struct Sides {
    const Result* result;
    const Reference* reference;
    const Reference* bounds;
};

INLINE Values gather_values(const Sides& sides, const Modes& modes, const Place& place) {
    Values values = {gather(sides.result, modes, place, 0), gather(sides.reference, modes, place, 1), {}};
    if (MEASURE == BOUNDED) values.bounds = gather(sides.bounds, modes, place, 1);
    return values;
}

// Loads one side's packs. All lanes load in the same way, or the second way would wait for the first.
template <class T>
INLINE void load_side(const T* tensor, int side, const Modes& modes, const Place (&places)[UNROLL], Pack<T> (&packs)[UNROLL]) {
    bool runs = true;
    u32 address_bits = 0;
#pragma unroll
    for (int step = 0; step < UNROLL; ++step) {
        runs &= is_run(modes, places[step], side);
        address_bits |= u32(u64(start_of(tensor, places[step], side)));
    }
    if (ORDER == DENSE || ELEMENTS == 1 || vote(!runs) != 0) {
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) packs[step] = gather(tensor, modes, places[step], side);
    } else if (vote(address_bits % sizeof(Pack<T>) != 0) != 0) {
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) packs[step] = gather_run(start_of(tensor, places[step], side));
    } else {
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) packs[step] = *(const Pack<T>*)start_of(tensor, places[step], side);
    }
}

// Loads packs of a plain array that are complete and aligned.
template <int STEPS> INLINE void load_whole(const Sides& sides, i64 first, Values (&values)[UNROLL]) {
#pragma unroll
    for (int step = 0; step < UNROLL; ++step) {
        values[step] = {};
        if (step >= STEPS) continue;
        values[step].a = ((const Pack<Result>*)(sides.result + first * PARTS))[step * BLOCK];
        values[step].b = ((const Pack<Reference>*)(sides.reference + first * PARTS))[step * BLOCK];
        if (MEASURE == BOUNDED) values[step].bounds = ((const Pack<Reference>*)(sides.bounds + first * PARTS))[step * BLOCK];
    }
}

// Elements outside the tensor read as zero on both sides, so they count for nothing. So may those
// after the first step of a thin tile.
INLINE Packs load_tile(const Sides& sides, const Walk& walk, const Modes& modes, Count tile, bool is_thin, Values (&values)[UNROLL]) {
    Packs packs = {{dense_index(walk, tile + threadIdx.x)}};
    if (are_whole(walk, tile, BLOCK * UNROLL)) {
        load_whole<UNROLL>(sides, packs.firsts[0], values);
    } else if (is_thin && are_whole(walk, tile, BLOCK)) {
        load_whole<1>(sides, packs.firsts[0], values);
    } else {
        Pack<Result> a[UNROLL];
        Pack<Reference> b[UNROLL], bounds[UNROLL] = {};
        Place places[UNROLL];
        locate(walk, modes, tile + threadIdx.x, places);
        load_side(sides.result, 0, modes, places, a);
        load_side(sides.reference, 1, modes, places, b);
        if (MEASURE == BOUNDED) load_side(sides.bounds, 1, modes, places, bounds);
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) {
            if (ORDER != DENSE) packs.firsts[step] = places[step].index;
            values[step] = {a[step], b[step], bounds[step]};
        }
    }
    return packs;
}
