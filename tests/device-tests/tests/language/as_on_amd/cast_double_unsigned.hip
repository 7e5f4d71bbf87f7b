// expect: [0, 0, 2147483647, 2147483647, 0, 2147483647, 2147483647, 4]
// A double becomes unsigned.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const double x[8] = {-1, -5e9, 4294967296.0, 4294967301.0, NAN, INFINITY, 1e19, 9.5};
    out[t] = static_cast<unsigned>(x[t] * (1 + z)) >> 1;
}
