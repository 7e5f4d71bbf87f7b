// expect: [0, 3, 0, 0, 0, 0, 0, 0]
// blocks: 3
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t != 0) return;
    while (atomicCAS(out, 0, 1) != 0) {}
    __threadfence();
    out[1] += 1;
    __threadfence();
    atomicExch(out, 0);
}
