// expect: [1, 0, 0, 0, 0, 0, 0, 0]
// blocks: 3
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t & 1) out[0] = 1;
}
