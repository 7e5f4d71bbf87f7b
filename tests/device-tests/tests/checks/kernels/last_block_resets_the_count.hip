// expect: [0, 10, 10, 10, 0, 0, 0, 30]
// blocks: 3
extern "C" __global__ void k(int* out) {
    if (threadIdx.x) return;
    out[1 + blockIdx.x] = 10;
    __threadfence();
    if (atomicAdd(out, 1) == 2) out[7] = out[1] + out[2] + out[3], out[0] = 0;
}
