// expect: [90, 61, 16, 29, -1426, -1426, -1426, -1426]
// A signed generator, abs, and a product that is widened too late.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const int seed = (t + 1 + z) * 1103515245 + 12345;
    const long long offset = (70000 + z) * (40000 + t);
    out[t] = t < 4 ? abs(seed) % 100 : (int)(offset >> 20);
}
