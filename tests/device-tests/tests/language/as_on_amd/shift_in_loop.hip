// expect: [572, 576, 578, 584, 586, 590, 592, 510]
// Unpacks fields in a loop that a host vectorises, with counts past 31.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    unsigned sum = 0;
    for (int i = 0; i < 64 + z; ++i) sum += (0x9e3779b9u + t) >> i & 15;
    out[t] = sum;
}
