// Records where the mismatches lie. `compare/spread.rs` is the host's, and draws the map.
//
// Defines, besides those of walk.hip: UNROLL, the packs that a thread loads before it looks at them;
// CELL_WORDS, the size of the map.
//
// An axis is a mode of the user's tensor, before any were merged.

struct Axes {
    Divider at[MAX_RANK];
};

// The map shows the two fastest axes.
struct Grid {
    u32 rank;
    // A cell covers 2^shift coordinates.
    u32 shifts[2];
    // From one cell to the next, in bits of the map.
    u32 steps[2];
};

struct BlockSpread {
    u64 cells[MAX_RANK == 1 ? 1 : CELL_WORDS];
    // A bit for each coordinate modulo 64.
    u64 residues[2];
    // The complement of the lowest coordinate, so that all starts at 0, and the highest.
    u64 ends[MAX_RANK][2];
};

// The packs that a thread has of one tile. A mask has ELEMENTS bits for each.
struct Packs {
    // For DENSE, only the first is set.
    Offset firsts[UNROLL];

    // Selects, because an array with a variable index would go to memory.
    INLINE Offset first(u32 step) const {
        if (ORDER == DENSE) return firsts[0] + step * BLOCK * ELEMENTS;
        Offset chosen = 0;
#pragma unroll
        for (u32 other = 0; other < UNROLL; ++other) chosen |= firsts[other] & (other == step ? -1 : 0);
        return chosen;
    }

    INLINE Count index(u32 bit) const { return first(bit / ELEMENTS) + bit % ELEMENTS; }
};
constexpr u32 ONE_PACK = ~(~0u << ELEMENTS);
static_assert(UNROLL * ELEMENTS <= 32, "a mask is one word");

INLINE u64 rotated(u64 bits, u32 by) { return bits << by % 64 | bits >> 1 >> (63 - by % 64); }

// The mismatches from the bit `begin` on that are in its pack, and at most `reach` elements after it.
INLINE u32 run_from(u32 wrong, u32 begin, Count reach) {
    const Count in_pack = ELEMENTS - 1 - begin % ELEMENTS;
    return wrong >> begin & ~(~1u << u32(reach < in_pack ? reach : in_pack));
}

// By halves, as not all GPUs have the wider operation on shared memory.
INLINE void merge_bits(u64& all, u64 bits) {
    u32* halves = contended((u32*)&all);
    atomicOr(halves, u32(bits));
    atomicOr(halves + 1, u32(bits >> 32));
}

// The whole wavefront takes part.
INLINE void merge_ends(u64 (&ends)[2], Count lowest, Count highest) {
    FOR_EACH_PARTNER(partner) {
        const Count low = from_partner(lowest, partner), high = from_partner(highest, partner);
        lowest = low < lowest ? low : lowest, highest = high > highest ? high : highest;
    }
    if (threadIdx.x % warpSize == 0) atomicMax(&ends[0], ~u64(lowest)), atomicMax(&ends[1], u64(highest));
}

// With several axes, each tile's mismatches go straight to the block, and so hold no registers. The
// whole wavefront takes part.
struct ShapedSpread {
    INLINE void add(u32 wrong, const Packs& packs, const Grid& grid, const Axes& axes, BlockSpread& block) {
        u64 residues[2] = {};
        Count lowest[MAX_RANK], highest[MAX_RANK] = {};
#pragma unroll
        for (Count& low : lowest) low = ~Count(0);
        for (u32 marked = ~0u; wrong != 0;) {
            const u32 begin = lowest_bit(wrong);
            Count rest = packs.index(begin);
            const Count along = axes.at[0].split(rest);
            // Those in the same pack, the same row and the same cell go together.
            const Count cell_end = ((along >> grid.shifts[0]) + 1) << grid.shifts[0], row_end = axes.at[0].divisor;
            const u32 run = run_from(wrong, begin, (cell_end < row_end ? cell_end : row_end) - along - 1);
            wrong ^= run << begin;
            u32 cell = 0;
#pragma unroll
            for (u32 axis = 0; axis < MAX_RANK; ++axis) {
                if (axis >= grid.rank) continue;
                const Count low = axis == 0 ? along : axes.at[axis].split(rest), high = low + (axis == 0 ? highest_bit(run) : 0);
                if (low < lowest[axis]) lowest[axis] = low;
                if (high > highest[axis]) highest[axis] = high;
                if (axis >= 2) continue;
                cell += u32(low >> grid.shifts[axis % 2]) * grid.steps[axis % 2];
                residues[axis % 2] |= rotated(axis == 0 ? run : 1, low);
            }
            if (cell != marked) atomicOr((u32*)block.cells + cell / 32, 1u << cell % 32);
            marked = cell;
        }
        merge_bits(block.residues[0], residues[0]);
        merge_bits(block.residues[1], residues[1]);
#pragma unroll
        for (u32 axis = 0; axis < MAX_RANK; ++axis) {
            if (axis < grid.rank) merge_ends(block.ends[axis], lowest[axis], highest[axis]);
        }
    }

    INLINE void finish(BlockSpread&) const {}
};

// With one axis far less will do: a thread's packs come in order, a multiple of 64 elements apart.
// It lies in shared memory, where an atomic is one instruction and a plain update is three.
struct FlatSpread {
    u32 cells[2];
    // The mismatches of the last tile that had any, and the index of its first pack.
    u32 last_wrong;
    Count last;
    // The mismatches of all tiles.
    u32 seen;

    INLINE static u32 past_first(u32 bit) { return bit / ELEMENTS * BLOCK * ELEMENTS + bit % ELEMENTS; }

    INLINE void mark(u32 cell) { atomicOr(&cells[cell / 32], 1u << cell % 32); }

    INLINE void add(u32 wrong, const Packs& packs, const Grid& grid, const Axes&, BlockSpread&) {
        if (wrong == 0) return;
        const Count first = packs.firsts[0];
        atomicOr(&seen, wrong);
        last_wrong = wrong, last = first;
        if ((first ^ (first + past_first(UNROLL * ELEMENTS - 1))) >> grid.shifts[0] == 0) return mark(first >> grid.shifts[0]);
        while (wrong != 0) {
            const u32 begin = lowest_bit(wrong);
            const Count index = first + past_first(begin);
            mark(index >> grid.shifts[0]);
            wrong ^= run_from(wrong, begin, ~index & ~(~Count(0) << grid.shifts[0])) << begin;
        }
    }

    // The lowest coordinate is left to the block, as it is the first mismatch that it lists.
    INLINE void finish(BlockSpread& block) const {
        if (seen == 0) return;
        u32 in_pack = 0;
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) in_pack |= seen >> step * ELEMENTS & ONE_PACK;
        merge_bits(block.cells[0], cells[0] | u64(cells[1]) << 32);
        merge_bits(block.residues[0], rotated(in_pack, last));
        atomicMax(contended((Count*)&block.ends[0][1]), last + past_first(highest_bit(last_wrong)));
    }
};

typedef Either<MAX_RANK == 1, FlatSpread, ShapedSpread>::Type Spread;
