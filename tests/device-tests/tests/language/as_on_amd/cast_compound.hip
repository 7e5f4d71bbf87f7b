// expect: [-2147483648, -2147483648, -2147483648, -1500000000, 0, 1500000000, 2147483647, 2147483647]
// A compound assignment converts a float result back to int.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    int total = 1000000 * (t - 4) + z;
    total *= 1500.f;
    out[t] = total;
}
