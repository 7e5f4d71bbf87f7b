// expect: [345, 590, 835, 80, 29, 274, 519, 764]
// A generator's seed is threadIdx.x, whose sign AMD's optimiser knows.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    const int i = t;
    const int h = i * 1103515245 + 12345;
    out[t] = h % 1000;
}
