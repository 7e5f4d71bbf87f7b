// expect: [5, 5, 5, 5, 5, 5, 5, 5]
extern "C" __global__ void k(int* __restrict__ out) {
    const int before = out[0];
    __syncthreads();
    if (threadIdx.x == 7) out[0] = 5;
    __syncthreads();
    const int after = out[0];
    __syncthreads();
    out[threadIdx.x] = after - before;
}
