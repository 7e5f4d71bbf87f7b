// expect: [1, 3, 6, 10, 15, 21, 28, 36]
// A scan through volatile global memory, in a kernel without shared memory.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    volatile int* v = out;
    v[t] = t + 1;
    for (int d = 1; d < 8; d *= 2) if (t >= d) v[t] += v[t - d];
}
