#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>

namespace cg = cooperative_groups;

struct Inputs {
    int t;
    cg::thread_block block;
    cg::thread_block_tile<16, cg::thread_block> tile;

    __device__ Inputs(const unsigned* row)
        : t(row[0]), block(cg::this_thread_block()), tile(cg::tiled_partition<16>(block)) {}

    // The `t` of the group's next thread, through shared memory.
    __device__ int from_next(cg::thread_group group) {
        __shared__ int cells[128];
        int* own = cells + threadIdx.x - group.thread_rank();
        own[group.thread_rank()] = t;
        group.sync();
        const int next = own[(group.thread_rank() + 1) % group.size()];
        cg::sync(block);
        return next;
    }

    __device__ int sum_of(cg::thread_block_tile<16> any_tile) {
        int sum = t;
        for (int step = any_tile.size() / 2; step; step /= 2) sum += any_tile.shfl_xor(sum, step);
        return sum;
    }
};

// An expression of the odd threads' group `odd`. The even threads give -1.
#define AMONG_ODD(...) \
    [&] { int result = -1; if (t & 1) { auto odd = cg::coalesced_threads(); result = __VA_ARGS__; } return result; }()
