// expect: [5, 5, 0, 0, 0, 0, 0, 0]
// blocks: 20000
__device__ int done[20000];
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t != 0) return;
    if (blockIdx.x == 0) out[0] = 5;
    else while (atomicAdd(&done[blockIdx.x - 1], 0) == 0) {}
    if (out[0] != 5 || blockIdx.x == gridDim.x - 1) out[1] = out[0];
    __threadfence();
    atomicExch(&done[blockIdx.x], 1);
}
