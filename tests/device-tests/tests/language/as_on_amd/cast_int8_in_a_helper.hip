// expect: [50, 0, -106, 100, -6, -56, 94, 44]
// A helper's 8-bit result is only stored, and so is cut.
__device__ signed char quantise(float x) { return (signed char)x; }
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    __shared__ signed char q[8];
    q[t] = quantise(50.f * (t + z));
    __syncthreads();
    out[t] = q[t ^ 1];
}
