// fault: in its call at test.hip:6, wrote 4 bytes at test.hip:2
__device__ void put(int* to, int value) { *to = value; }
__device__ void pass_on(int* to, int value) { put(to, value); }
extern "C" __global__ void k(int* out) {
    pass_on(out + threadIdx.x, 0), __syncthreads();
    pass_on(out, threadIdx.x + 1);
}
