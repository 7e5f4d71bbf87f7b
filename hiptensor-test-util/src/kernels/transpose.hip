// Elements of one term each, where the input is fastest along the rows and the output along the columns.
//
// Defines: ROWS and COLUMNS, the sides of a tile.

extern "C" __global__ void __launch_bounds__(BLOCK)
transpose(const LEFT* left, const RIGHT* right, const ADDEND* addend, Partial* partials, Output* values, Output* bounds,
          Finish how, u64 first_block, Kept rows, Kept columns, Kept batches) {
    constexpr int OWN = ROWS * COLUMNS / BLOCK;
    // The padding spreads a row over the memory banks.
    __shared__ Stored<LEFT> tile[COLUMNS][ROWS + 1];
    const Tensors tensors = {left, right, addend, partials, values, bounds};
    const Tile<ROWS, COLUMNS> place(first_block + blockIdx.x, rows, columns);
    const Offsets corner = batches.offsets(place.plane).plus(rows.slowest, place.row).plus(columns.slowest, place.column);

    u32 row = threadIdx.x % ROWS, column = threadIdx.x / ROWS;
    Offsets at = corner.plus(rows.slowest, row).plus(columns.slowest, column);
    Stored<LEFT> own[OWN] = {};
#pragma unroll
    for (int i = 0; i < OWN; ++i, at = at.plus(columns.slowest, BLOCK / ROWS)) {
        if (row < place.height && column + i * (BLOCK / ROWS) < place.width) own[i] = element_at(left, at.in[IN_LEFT]);
    }
#pragma unroll
    for (int i = 0; i < OWN; ++i) tile[column + i * (BLOCK / ROWS)][row] = own[i];
    __syncthreads();

    row = threadIdx.x / COLUMNS, column = threadIdx.x % COLUMNS;
    at = corner.plus(rows.slowest, row).plus(columns.slowest, column);
    for (; row < place.height && column < place.width; row += BLOCK / COLUMNS, at = at.plus(rows.slowest, BLOCK / COLUMNS)) {
        tensors.finish(how, at, Partial::of(tile[column][row], {}));
    }
}
