// Where the elements and the terms of a reference lie. `reference/modes.rs` is the host's.
//
// Defines: MAX_MODES, the modes of a tensor.

enum Side { IN_LEFT, IN_RIGHT, IN_ADDEND, IN_OUTPUT, SIDES };

struct Offsets {
    u64 in[SIDES];

    INLINE Offsets plus(const Offsets& strides, u64 steps = 1) const {
        Offsets sum;
#pragma unroll
        for (int side = 0; side < SIDES; ++side) sum.in[side] = in[side] + steps * strides.in[side];
        return sum;
    }
};

struct Mode {
    // These three are a `Divider`.
    u64 length;
    u32 multiplier;
    u32 shift;
    Offsets strides;

    // Takes this mode's coordinate out of a position.
    INLINE u64 split(u64& position) const {
        const u64 whole = position;
        const u32 low = u32(whole);
        position = (whole | length) >> 31 ? whole / length : (u32(u64(low) * multiplier >> 32) + low) >> shift;
        return whole - position * length;
    }
};

// Modes that count as one, the first the fastest.
template <int ROOM> struct Group {
    u64 count;
    u64 rank;
    // The last mode's strides again. Most groups have one mode, and so need no indexing.
    Offsets slowest;
    Mode modes[ROOM];

    INLINE Offsets offsets(u64 position) const {
        Offsets offsets = {};
#pragma unroll 1
        for (u32 mode = 0; mode + 1 < u32(rank); ++mode) offsets = offsets.plus(modes[mode].strides, modes[mode].split(position));
        return offsets.plus(slowest, position);
    }
};

typedef Group<MAX_MODES> Kept;
typedef Group<2 * MAX_MODES> Summed;

// `Split` in `reference/plan.rs`.
struct Split {
    u64 chunks;
    u64 terms;
    u32 lane_bits;
    u32 along_terms;

    INLINE u64 end_of(u64 chunk, u64 all_terms) const { return all_terms - chunk * terms < terms ? all_terms : (chunk + 1) * terms; }
};

// A block's first row and column, which of the matrices they are in, and how many of its lines exist.
template <int HEIGHT, int WIDTH> struct Tile {
    u64 row, column, plane;
    u32 height, width;

    INLINE Tile(u64 block, const Kept& rows, const Kept& columns) {
        const u64 down = (rows.count + HEIGHT - 1) / HEIGHT, across = (columns.count + WIDTH - 1) / WIDTH;
        const u64 band = block / across;
        plane = band / down;
        row = (band - plane * down) * HEIGHT, column = (block - band * across) * WIDTH;
        height = rows.count - row < HEIGHT ? rows.count - row : HEIGHT;
        width = columns.count - column < WIDTH ? columns.count - column : WIDTH;
    }
};
