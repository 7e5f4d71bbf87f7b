// expect: [28, 28, 28, 28, 28, 28, 28, 28]
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int tile[16];
    tile[t] = t, tile[t + 8] = 0;
    __syncthreads();
    volatile int* partial = tile;
    partial[t] += partial[t + 4];
    partial[t] += partial[t + 2];
    partial[t] += partial[t + 1];
    out[t] = partial[0];
}
