// expect: [2050000000, 2050000000, 2050000001, 2050000001, 1000000002, 1000000002, 1000000003, 1000000003]
// A midpoint and a doubled index overflow.
// Undefined in C++: these values depend on AMD's optimiser (HIP 7.2).
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const int lo = 2000000000 + z, hi = 2100000000 + t;
    out[t] = t < 4 ? (lo + hi) / 2 : (lo + t) * 2 / 4;
}
