// expect: [21, 18, 15, 12, 9, 6, 3, 0]
// threads: 8
// blocks: 8
// A barrier for the grid, waiting on a volatile counter.
__device__ unsigned arrived;
__device__ volatile int partial[8];
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t == 0) {
        partial[blockIdx.x] = blockIdx.x * 3;
        __threadfence();
        atomicAdd(&arrived, 1);
        while (*(volatile unsigned*)&arrived < gridDim.x) {}
        __threadfence();
        out[blockIdx.x] = partial[7 - blockIdx.x];
    }
}
