// expect: [1, -2, 1000000, -1000000, 2147483647, -2147483648, 2147483647, 0]
// Fixed-point accumulation, as in molecular dynamics; the high word.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const double x[8] = {1.5, -1.5, 1e6, -1e6, 3e9, -3e9, INFINITY, NAN};
    out[t] = (long long)(x[t] * (4294967296.0 + z)) >> 32;
}
