// expect: [8, 0, 0, 0, 0, 0, 0, 0]
// long double, from ported host code, is a double on the device.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    long double sum = 1 + z;
    for (int i = 0; i < t; ++i) sum += 1e-17L;
    out[t] = t == 0 ? sizeof(long double) : sum > 1;
}
