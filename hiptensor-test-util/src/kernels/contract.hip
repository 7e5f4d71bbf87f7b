// A contraction in tiles. Each element takes a chunk's terms in order, so the tile's shape changes no bit.
//
// Defines: DOWN and ACROSS, the threads along each side of a tile; OWN_ROWS and OWN_COLUMNS, the lines
// that a thread has; SIZE, the type that the terms' sizes are summed in; HAS_NORMS, whether the norms
// of even lines stand in for that sum, as `reference/rounding.rs` explains; IS_PLAIN, which promises one
// chunk, no addend and no drift.

constexpr int THREADS = DOWN * ACROSS, DEPTH = 8;

// Some terms of a tile's rows or of its columns. A thread's lines are SIDE apart, so that neighbouring
// threads store neighbouring elements. Their slots here are side by side, so that they move in one load.
template <int SIDE, int OWN> struct Panel {
    static constexpr int LINES = SIDE * OWN, RUN = OWN < 4 ? OWN : 4;

    // The padding spreads a line over the memory banks.
    alignas(16) Number values[DEPTH][LINES + 2];
    alignas(16) SIZE sizes[DEPTH][LINES + 4];

    INLINE static u32 slot(u32 thread, int i) { return (i / RUN * SIDE + thread) * RUN + i % RUN; }
    INLINE static u32 line(u32 slot) { return (slot / RUN / SIDE * RUN + slot % RUN) * SIDE + slot / RUN % SIDE; }
};

// A row or a column of a tile.
struct Line {
    Offsets at;
    // It is negative if the line is uneven.
    f64 norm;
};

// Moves an input to its panel. Neighbouring threads read along whichever is faster in memory.
template <class T, int INPUT, class Target> struct Loader {
    static constexpr int SHARING = THREADS / DEPTH, LOADS = Target::LINES / SHARING;

    u32 term, slot;
    // Where the thread's term lies in each of its lines.
    const T* places[LOADS];
    Stored<T> next[LOADS];

    INLINE Loader(const T* tensor, const Line* of_tile, const Kept& lines, const Summed& summed, u64 first_term) {
        const bool along_terms = summed.modes[0].strides.in[INPUT] < lines.modes[0].strides.in[INPUT];
        term = along_terms ? threadIdx.x % DEPTH : threadIdx.x / SHARING;
        slot = along_terms ? threadIdx.x / DEPTH : threadIdx.x % SHARING;
        tensor += summed.offsets(first_term + term).in[INPUT] * PARTS;
#pragma unroll
        for (int i = 0; i < LOADS; ++i) places[i] = tensor + of_tile[Target::line(slot + i * SHARING)].at.in[INPUT] * PARTS;
    }

    // Terms past the end are zero.
    INLINE void fetch(int terms_left) {
#pragma unroll
        for (int i = 0; i < LOADS; ++i) {
            next[i] = {};
            if (int(term) < terms_left) next[i] = element_at(places[i], 0);
        }
    }

    INLINE void advance(const Summed& summed, u64 from) {
        i64 distance = summed.slowest.in[INPUT] * DEPTH;
        if (summed.rank > 1) distance = summed.offsets(from + term + DEPTH).in[INPUT] - summed.offsets(from + term).in[INPUT];
#pragma unroll
        for (int i = 0; i < LOADS; ++i) places[i] += distance * PARTS;
    }

    template <bool SUMS_SIZES> INLINE void store(Target& panel) const {
#pragma unroll
        for (int i = 0; i < LOADS; ++i) {
            const Number number = next[i].widened();
            panel.values[term][slot + i * SHARING] = number;
            // Conversions from f64 are slow, and a real number needs none.
            if (SUMS_SIZES) panel.sizes[term][slot + i * SHARING] = PARTS == 1 ? magnitude(SIZE(widen(next[i].parts[RE]))) : SIZE(size_of(number));
        }
    }
};

typedef Panel<DOWN, OWN_ROWS> Rows;
typedef Panel<ACROSS, OWN_COLUMNS> Columns;

struct Shared {
    // One of each is filled while the other is in use.
    Rows lefts[2];
    Columns rights[2];
    Line rows[Rows::LINES], columns[Columns::LINES];
    u32 is_any_uneven;
};

// A block's share of the work.
struct Share {
    u32 height, width;
    bool is_first_chunk, is_only_chunk;
    u64 end;
    int terms;
};

// Lists a tile's lines. Those past `count` repeat the last.
template <int LINES>
INLINE void locate(Line (&of_tile)[LINES], const Kept& lines, u64 first, u32 count, const Offsets& start, const Output* norms, u64 batch) {
    static_assert(LINES <= THREADS, "each line has a thread");
    if (threadIdx.x >= LINES) return;
    const u64 line = first + (threadIdx.x < count ? threadIdx.x : count - 1);
    of_tile[threadIdx.x].at = start.plus(lines.offsets(line));
    of_tile[threadIdx.x].norm = HAS_NORMS ? norms[batch * lines.count + line].parts[RE] : -1;
}

template <bool SUMS_SIZES>
INLINE void multiply(Shared& shared, const Share& share, const Tensors& tensors, const Finish& how, const Summed& summed,
                     const Kept& rows, const Kept& columns) {
    // Each 16 threads make a square in Z order, so that neighbours share most of their loads.
    const u32 thread = threadIdx.x, square = thread / 16;
    const u32 down = square / (ACROSS / 4) * 4 + (thread >> 2 & 2) + (thread >> 1 & 1);
    const u32 across = square % (ACROSS / 4) * 4 + (thread >> 1 & 2) + (thread & 1);

    Loader<LEFT, IN_LEFT, Rows> a(tensors.left, shared.rows, rows, summed, share.end - share.terms);
    Loader<RIGHT, IN_RIGHT, Columns> b(tensors.right, shared.columns, columns, summed, share.end - share.terms);
    Number sums[OWN_ROWS][OWN_COLUMNS] = {};
    SIZE sizes[OWN_ROWS][OWN_COLUMNS] = {};
    a.fetch(share.terms), b.fetch(share.terms);
    for (int terms_left = share.terms, stage = 0; terms_left > 0; terms_left -= DEPTH, stage ^= 1) {
        Rows& lefts = shared.lefts[stage];
        Columns& rights = shared.rights[stage];
        a.store<SUMS_SIZES>(lefts), b.store<SUMS_SIZES>(rights);
        a.advance(summed, share.end - terms_left), b.advance(summed, share.end - terms_left);
        a.fetch(terms_left - DEPTH), b.fetch(terms_left - DEPTH);
        __syncthreads();
#pragma unroll
        for (int step = 0; step < DEPTH; ++step) {
#pragma unroll
            for (int i = 0; i < OWN_ROWS; ++i) {
#pragma unroll
                for (int j = 0; j < OWN_COLUMNS; ++j) {
                    const u32 row = Rows::slot(down, i), column = Columns::slot(across, j);
                    sums[i][j] = multiply_add(lefts.values[step][row], rights.values[step][column], sums[i][j]);
                    if (SUMS_SIZES) sizes[i][j] = fused(lefts.sizes[step][row], rights.sizes[step][column], sizes[i][j]);
                }
            }
        }
    }

#pragma unroll
    for (int i = 0; i < OWN_ROWS; ++i) {
#pragma unroll
        for (int j = 0; j < OWN_COLUMNS; ++j) {
            if (i * DOWN + down >= share.height || j * ACROSS + across >= share.width) continue;
            const Line &row = shared.rows[i * DOWN + down], &column = shared.columns[j * ACROSS + across];
            const Offsets at = row.at.plus(column.at);
            Partial partial = {sums[i][j], capped(sizes[i][j])};
            if (HAS_NORMS && (!SUMS_SIZES || (row.norm >= 0 && column.norm >= 0))) partial.size = share.is_first_chunk ? row.norm * column.norm : 0;
            if (share.is_only_chunk) {
                tensors.finish(how, at, partial);
            } else {
                tensors.partials[at.in[IN_OUTPUT]] = partial;
            }
        }
    }
}

// A bound for more threads than a block has makes the compiler leave registers for that many.
extern "C" __global__ void __launch_bounds__(PARTS == 1 ? 384 : BLOCK)
contract(const LEFT* left, const RIGHT* right, const ADDEND* addend, Partial* partials, Output* values, Output* bounds,
         Finish how, u64 first_block, Split split, Summed summed, Kept rows, Kept columns, Kept batches,
         const Output* row_norms, const Output* column_norms) {
    __shared__ Shared shared;
    // With few terms, the tests for these would take a good part of the time.
    if (IS_PLAIN) how.beta[0] = how.beta[1] = how.drift = 0;
    const Tile<Rows::LINES, Columns::LINES> tile(first_block + blockIdx.x, rows, columns);
    const u64 chunk = split.chunks > 1 ? tile.plane / batches.count : 0, batch = tile.plane - chunk * batches.count;
    const u64 end = split.end_of(chunk, summed.count);
    const Share share = {tile.height, tile.width, chunk == 0, IS_PLAIN || split.chunks == 1, end, int(end - chunk * split.terms)};
    const Tensors tensors = {left, right, addend, partials, values, bounds};

    // The rows take the batch's offsets, but for the one in the input that only the columns move in.
    Offsets row_start = batches.offsets(batch), column_start = {};
    column_start.in[IN_RIGHT] = row_start.in[IN_RIGHT], row_start.in[IN_RIGHT] = 0;
    row_start.in[IN_OUTPUT] += chunk * rows.count * columns.count * batches.count;
    locate(shared.rows, rows, tile.row, tile.height, row_start, row_norms, batch);
    locate(shared.columns, columns, tile.column, tile.width, column_start, column_norms, batch);
    if (threadIdx.x == 0) shared.is_any_uneven = 0;
    __syncthreads();
    if (HAS_NORMS) {
        if (shared.rows[threadIdx.x % Rows::LINES].norm < 0 || shared.columns[threadIdx.x % Columns::LINES].norm < 0) atomicOr(&shared.is_any_uneven, 1u);
        __syncthreads();
    }
    if (HAS_NORMS ? shared.is_any_uneven : !IS_INTEGER<LEFT>) {
        multiply<true>(shared, share, tensors, how, summed, rows, columns);
    } else {
        multiply<false>(shared, share, tensors, how, summed, rows, columns);
    }
}
