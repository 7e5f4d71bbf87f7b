// expect: [28, 0, 0, 0, 0, 0, 0, 0]
// Only one lane uses the sum, but all take part in it.
__device__ __attribute__((const)) inline int sum_of_lanes(int value) {
    for (int distance = 4; distance; distance >>= 1) value += __shfl_xor(value, distance);
    return value;
}
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, sum = sum_of_lanes(t + out[t]);
    if (t == 0) out[0] = sum;
}
