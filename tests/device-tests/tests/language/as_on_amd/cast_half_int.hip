// expect: [2147483647, -2147483648, 0, 65504, -2, 2147483647, 0, 3]
// A half that overflowed becomes an int.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float x[8] = {1e5f, -1e5f, NAN, 65504.f, -2.5f, 7e4f, 0.f, 3.9f};
    const _Float16 h = x[t] * (1 + z);
    out[t] = (int)h;
}
