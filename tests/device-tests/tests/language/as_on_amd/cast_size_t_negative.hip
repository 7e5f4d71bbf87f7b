// expect: [-1, 0, -1024, 0, 0, -1, 0, 0]
// A negative float becomes a size_t; both words.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float x[4] = {-1.f, -1000.f, 1e20f, NAN};
    const unsigned long long n = (unsigned long long)(x[t / 2] * (1 + z));
    out[t] = t % 2 ? n >> 32 : n;
}
