// Cuts tensors into packs, and finds where a pack lies. `walk.rs` plans the cut.
//
// Defines: LANES, the components that a thread moves at once; ORDER, one of the names below;
// MAX_RANK, the room for modes; BIG, whether an index or an offset needs more than 31 bits.

// ROWS cuts the fastest mode into packs, row by row. TILES goes through small rectangles of that mode
// and the one that is fastest on the other side, so that both sides use all that they fetch.
enum Order { DENSE, ROWS, TILES };

constexpr int ELEMENTS = LANES / PARTS;
typedef Either<BIG, u64, u32>::Type Count;
typedef Either<BIG, i64, i32>::Type Offset;

// Components in as few registers as hold them, aligned so that they move in one load or store.
template <class T> struct alignas(LANES * sizeof(T)) Pack {
    typedef typename Either<LANES * sizeof(T) == 1, u8, u16>::Type Short;
    typedef typename Either<LANES * sizeof(T) < 4, Short, u32>::Type Narrow;
    typedef typename Either<sizeof(T) == 8, u64, Narrow>::Type Word;
    static constexpr u32 PER_WORD = sizeof(Word) / sizeof(T);
    static constexpr u32 WORDS = LANES / PER_WORD;
    Word words[WORDS];

    // Selects, because an array with a variable index would go to memory.
    INLINE T operator[](u32 lane) const {
        Word word = 0;
#pragma unroll
        for (u32 at = 0; at < WORDS; ++at) word |= words[at] & (lane / PER_WORD == at ? Word(~0ull) : Word(0));
        return reinterpret<T>(word >> lane % PER_WORD * 8 * sizeof(T));
    }

    // The lane must still be zero.
    INLINE void put(u32 lane, T value) {
        words[lane / PER_WORD] |= reinterpret<Word>(value) << lane % PER_WORD * 8 * sizeof(T);
    }
};

struct Divider {
    u64 divisor;
    u32 multiplier;
    u32 shift;

    // Divides `rest`, and returns the remainder.
    INLINE Count split(Count& rest) const {
        const Count whole = rest;
        rest = BIG ? whole / Count(divisor) : (u32(u64(whole) * multiplier >> 32) + whole) >> shift;
        return whole - rest * Count(divisor);
    }
};

struct Mode {
    // How many packs, tiles or elements the walk takes along it.
    Divider steps;
    // On both sides, and then of the index. In ROWS, a mode after the second has what its step adds
    // to the offset besides the steps of the mode before it, which saves taking remainders.
    u64 strides[3];
};

struct Modes {
    Mode at[MAX_RANK];
};

struct Walk {
    u64 packs;
    // The elements of the first two modes.
    u64 lengths[2];
    u32 rank;
    // How many elements side 0 starts after an aligned address.
    u32 skipped;
    // For DENSE, whether whole packs are aligned on every side. For ROWS, whether each row's packs
    // move back to aligned addresses.
    u32 aligned;
    // A tile is 2^along_bits packs by 2^across_bits rows. Neighbouring threads take 2^near_bits packs.
    u32 along_bits;
    u32 across_bits;
    u32 near_bits;
};

struct Route {
    Walk walk;
    Modes modes;
};

// A pack's first element. That may lie before the start of its row, and be negative.
struct Place {
    Offset offsets[2];
    Offset index;
    // The elements that the tensor has. Not a mask: NVRTC 13.0 can mix up the bits of two masks
    // that guard loads.
    u32 begin;
    u32 end;

    INLINE bool has(u32 element) const { return element >= begin && element < end; }

    // For a pack that starts `along` elements into a row.
    INLINE void clip(Offset along, Offset length) {
        const Offset left = length - along;
        begin = ORDER != TILES && along < 0 ? -along : 0;
        end = left <= 0 ? 0 : left < ELEMENTS ? left : ELEMENTS;
    }
};

// The index of a pack of a plain array.
INLINE Offset dense_index(const Walk& walk, Count pack) { return pack * ELEMENTS - walk.skipped; }

// The places of N packs that are BLOCK apart.
template <int N> INLINE void locate(const Walk& walk, const Modes& modes, Count first_pack, Place (&places)[N]) {
    if constexpr (ORDER == DENSE) {
#pragma unroll
        for (int n = 0; n < N; ++n) {
            const Offset first = dense_index(walk, first_pack + n * BLOCK);
            places[n].offsets[0] = places[n].offsets[1] = places[n].index = first;
            places[n].clip(first, walk.lengths[0]);
        }
        return;
    }
    Count rest[N], along[N], across[N], sums[N][3] = {};
    bool inside[N];
#pragma unroll
    for (int n = 0; n < N; ++n) {
        const Count pack = first_pack + n * BLOCK;
        const u32 tile_bits = ORDER == TILES ? walk.along_bits + walk.across_bits : 0;
        inside[n] = pack < Count(walk.packs);
        rest[n] = pack >> tile_bits;
        along[n] = modes.at[0].steps.split(rest[n]);
        if (ORDER == ROWS) sums[n][2] = rest[n] * Count(walk.lengths[0]);
        if (ORDER == TILES) {
            const u32 in_tile = u32(pack) & ~(~0u << tile_bits), far = in_tile >> walk.near_bits;
            across[n] = far & ~(~0u << walk.across_bits);
            along[n] = along[n] << walk.along_bits | far >> walk.across_bits << walk.near_bits |
                       (in_tile & ~(~0u << walk.near_bits));
        }
    }
#pragma unroll
    for (u32 mode = 1; mode < (ORDER == DENSE ? 1 : MAX_RANK); ++mode) {
        if (mode >= walk.rank) continue;
#pragma unroll
        for (int n = 0; n < N; ++n) {
            if (ORDER == ROWS && mode > 1) modes.at[mode - 1].steps.split(rest[n]);
            Count steps = ORDER == ROWS ? rest[n] : modes.at[mode].steps.split(rest[n]);
            if (ORDER == TILES && mode == 1) {
                steps = steps << walk.across_bits | across[n];
                inside[n] &= steps < Count(walk.lengths[1]);
            }
#pragma unroll
            for (int side = 0; side < (ORDER == ROWS ? 2 : 3); ++side) sums[n][side] += steps * Count(modes.at[mode].strides[side]);
        }
    }
#pragma unroll
    for (int n = 0; n < N; ++n) {
        Count first = along[n] * ELEMENTS;
        if (ORDER == ROWS && walk.aligned) first -= (walk.skipped + sums[n][0]) % ELEMENTS;
#pragma unroll
        for (int side = 0; side < 2; ++side) places[n].offsets[side] = sums[n][side] + first * Count(modes.at[0].strides[side]);
        places[n].index = sums[n][2] + first;
        places[n].clip(first, walk.lengths[0]);
        if (!inside[n]) places[n].end = 0;
    }
}

// Where the element with an index lies on side 0 or 1. It is slow.
INLINE u64 offset_of(const Walk& walk, const Modes& modes, int side, u64 index) {
    if (ORDER == DENSE) return index;
    Count offset = 0, length = walk.lengths[0];
#pragma unroll 1
    for (u32 mode = 0; mode < walk.rank; ++mode) {
        if (mode > 0) length = modes.at[mode].steps.divisor;
        if (ORDER == TILES && mode == 1) length = Count(walk.lengths[1]);
        const Count steps = Count(index) / Count(modes.at[mode].strides[2]);
        offset += (ORDER == ROWS && mode > 0 ? steps : steps % length) * Count(modes.at[mode].strides[side]);
    }
    return offset;
}

// The components from one element of a pack to the next.
INLINE i64 stride_in_pack(const Modes& modes, int side) { return (ORDER == DENSE ? 1 : modes.at[0].strides[side]) * PARTS; }

template <class T> INLINE T* start_of(T* tensor, const Place& place, int side) { return tensor + i64(place.offsets[side]) * PARTS; }

// Whether the pack has all its elements, side by side.
INLINE bool is_run(const Modes& modes, const Place& place, int side) {
    return stride_in_pack(modes, side) == PARTS && place.begin == 0 && place.end == ELEMENTS;
}

// Whether `count` packs of a plain array are complete and aligned, on every side.
INLINE bool are_whole(const Walk& walk, u64 pack, u64 count) {
    const Count first = walk.skipped != 0, end = walk.aligned ? (walk.lengths[0] + walk.skipped) / ELEMENTS : 0;
    return ORDER == DENSE && (Count(pack) >= first) & (Count(pack + count) <= end);
}

// Loads a pack one component at a time. Elements outside the tensor read as zero.
template <class T> INLINE Pack<T> gather(const T* tensor, const Modes& modes, const Place& place, int side) {
    const T* element = start_of(tensor, place, side);
    Pack<T> pack = {};
    if constexpr (ELEMENTS == 16) {
        // A guard on each of so many loads would spill on AMD. So an absent element repeats another.
        if (place.begin >= place.end) return pack;
        const u32 present = ~0u << place.begin & ~(~0u << place.end);
#pragma unroll
        for (u32 at = 0; at < ELEMENTS; ++at) pack.put(at, element[min(max(at, place.begin), place.end - 1) * stride_in_pack(modes, side)]);
#pragma unroll
        for (u32 at = 0; at < 4; ++at) pack.words[at] &= ((present >> 4 * at & 0xf) * 0x00204081u & 0x01010101u) * 0xff;
    } else {
#pragma unroll
        for (u32 at = 0; at < ELEMENTS; ++at, element += stride_in_pack(modes, side)) {
#pragma unroll
            for (u32 part = 0; part < PARTS; ++part) {
                if (place.has(at)) pack.put(at * PARTS + part, element[part]);
            }
        }
    }
    return pack;
}

// The same where all elements are there, side by side, but not aligned.
template <class T> INLINE Pack<T> gather_run(const T* start) {
    Pack<T> pack = {};
#pragma unroll
    for (u32 lane = 0; lane < LANES; ++lane) pack.put(lane, start[lane]);
    return pack;
}
