// expect: [2, -3, 127, -128, 127, -128, 0, 127]
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float x[8] = {1.5f, -2.5f, 3e9f, -3e9f, INFINITY, -INFINITY, NAN, 200.f};
    const int q = (int)roundf(x[t] * (1 + z));
    out[t] = max(-128, min(127, q));
}
