// expect: [1, 3, 6, 10, 15, 21, 28, 36]
// threads: 8
// blocks: 8
// A scan with decoupled look-back.
__device__ unsigned status[8];  // 1 << 30: the block's own sum; 2 << 30: its prefix
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t != 0) return;
    const int b = blockIdx.x, mine = b + 1;
    atomicExch(&status[b], 1u << 30 | mine);
    int before = 0;
    for (int p = b - 1; p >= 0; --p) {
        unsigned s;
        while (!(s = atomicOr(&status[p], 0))) {}
        before += s & 0xffff;
        if (s >> 31) break;
    }
    atomicExch(&status[b], 2u << 30 | (before + mine));
    out[b] = before + mine;
}
