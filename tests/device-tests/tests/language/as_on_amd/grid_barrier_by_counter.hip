// expect: [1, 1, 1, 1, 1, 1, 1, 1]
// blocks: 8
__device__ unsigned arrived;
extern "C" __global__ void k(int* out) {
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicAdd(&arrived, 1);
        while (atomicAdd(&arrived, 0) < gridDim.x) {}
        out[blockIdx.x] = 1;
    }
    __syncthreads();
}
