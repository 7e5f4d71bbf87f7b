// expect: [10, 20, 30, 40, 50, 60, 70, 0]
// Lanes exchange through shared memory with only __threadfence_block.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int s[8];
    s[t] = 10 * t;
    __threadfence_block();
    out[t] = s[(t + 1) % 8];
}
