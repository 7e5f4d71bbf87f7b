// expect: [268435455, 536870911, 1073741823, 2147483647, 0, 1, 3, 7]
// The mask (1 << bits) - 1 for up to 35 bits.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const int bits = 28 + t + z;
    out[t] = (1u << bits) - 1;
}
