// expect: [1, 0, 3, 2, 5, 4, 7, 6]
#include <hip/hip_fp16.h>
struct Cell {
    int value;
    __device__ Cell() {}
};
__device__ float2 pairs[600];
__device__ __half halves[64];
__device__ Cell cells[8];
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    pairs[t].x = t, halves[t] = 0.f, cells[t].value = 0;
    out[t] = __shfl_xor(int(pairs[t].x + float(halves[t])) + cells[t].value, 1);
}
