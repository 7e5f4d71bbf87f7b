// expect: [3, 10, 10, 10, 0, 0, 0, 30]
// blocks: 3
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ bool is_last;
    if (t == 5) out[1 + blockIdx.x] = 10;
    __threadfence();
    __syncthreads();
    if (t == 0) is_last = atomicAdd(out, 1) == 2;
    __syncthreads();
    if (is_last && t == 7) out[7] = out[1] + out[2] + out[3];
}
