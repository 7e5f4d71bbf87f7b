// expect: [-1, 0, 1, 0, 2, 0, 1, 0]
// The trailing zeros of a widened int are counted in 32 bits.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    out[t] = __builtin_ctzll(t + z);
}
