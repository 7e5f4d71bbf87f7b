// expect: [-1, -1, -1, -1, 32, 0, 64, 2]
// The bit builtins at zero, as in a next power of two.
// Undefined in C++: these values depend on AMD's optimiser (HIP 7.2).
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const unsigned x = z;
    const int r[8] = {__builtin_clz(x), __builtin_ctz(x), __builtin_clzll(x), __builtin_ctzll(x), __clz(x), __ffs(x), __clzll(x), 1 << (32 - __builtin_clz(x + 1 - 1 + t / 8))};
    out[t] = r[t];
}
