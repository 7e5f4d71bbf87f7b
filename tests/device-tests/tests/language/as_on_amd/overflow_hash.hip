// expect: [595, 90, 585, 80, 575, 70, 565, 60]
// A signed hash overflows, and is then made positive.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    int h = 17 + t + z;
    for (int i = 0; i < 9; ++i) h = h * 31 + i;
    int bucket = h % 1000;
    if (bucket < 0) bucket += 1000;
    out[t] = bucket;
}
