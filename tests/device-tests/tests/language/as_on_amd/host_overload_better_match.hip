// expect: [0, 3, 6, 9, 12, 15, 18, 21]
// A host overload matches better, and device code does not take it.
inline int scale(int x) { return x * 2; }
__device__ inline int scale(float x) { return x * 3; }
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    out[t] = scale(t + z);
}
