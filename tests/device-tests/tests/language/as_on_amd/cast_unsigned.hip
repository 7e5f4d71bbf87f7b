// expect: [0, 0, 255, 0, 255, 0, 255, 7]
// A float becomes an unsigned bin index.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float x[8] = {-1.f, -300.f, 5e9f, NAN, INFINITY, -INFINITY, 3e9f, 7.9f};
    out[t] = min((unsigned)(x[t] * (1 + z)), 255u);
}
