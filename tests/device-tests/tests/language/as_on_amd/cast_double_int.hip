// expect: [2147483647, -2147483648, 0, 2147483647, 2147483647, -2147483648, 2147483647, -7]
// A double coordinate becomes a cell, by implicit conversion.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const double x[8] = {1e10, -1e10, NAN, INFINITY, 2147483648.0, -2147483649.0, 1e300, -7.9};
    const int cell = x[t] * (1 + z);
    out[t] = cell;
}
