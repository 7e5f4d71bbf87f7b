// expect: [1, 0, 3, 2, 5, 4, 7, 6]
__device__ int unsupported();
__device__ __forceinline__ int partner(int width) { return width == 2 ? 1 : unsupported(); }
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    out[t] = __shfl_xor(t, partner(2));
}
