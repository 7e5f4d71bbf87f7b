// expect: [3, 3, 3, 3, 2, 2, 2, 2]
// Lanes take items from a queue until it is empty, and count theirs.
// HIP promises no order of atomics: this is the order of lockstep.
__device__ int next_item;
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    int mine = 0;
    while (atomicAdd(&next_item, 1) < 20) ++mine;
    out[t] = mine;
}
