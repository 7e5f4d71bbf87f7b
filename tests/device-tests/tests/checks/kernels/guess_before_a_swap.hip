// expect: [24, 0, 0, 0, 0, 0, 0, 0]
// blocks: 3
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    int old = *out, assumed;
    do assumed = old, old = atomicCAS(out, assumed, assumed + 1); while (old != assumed);
}
