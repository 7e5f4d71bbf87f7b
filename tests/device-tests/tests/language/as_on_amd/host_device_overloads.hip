// expect: [128, 129, 130, 131, 132, 133, 134, 135]
// A function has a host and a device overload.
__host__ int lanes() { return 1; }
__device__ int lanes() { return 64; }
__host__ __device__ int twice() { return 2 * lanes(); }
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    out[t] = twice() + t;
}
