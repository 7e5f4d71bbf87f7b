// expect: [255, 255, 255, 255, 255, 255, 255, 255]
// Each vote runs once, after its loop, for all the lanes that left.
#define MINE (t / 3 == __shfl(t / 3, __ffsll(__ballot(1)) - 1))
__device__ int by_break(int t) { int mask; while (true) { if (MINE) { mask = __ballot(1); break; } } return mask; }
__device__ int by_return(int t) { for (;;) { if (MINE) return __ballot(1); } }
__device__ int bounded(int t) { int mask = 0; for (int i = 0; i < 8; ++i) if (MINE) { mask = __ballot(1); break; } return mask; }
__device__ int by_goto(int t, int n) {
    int mask;
    do { while (true) { if (MINE) { mask = __ballot(1); goto done; } } } while (n);
done:
    return mask;
}
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];
    const int masks[] = {by_break(t + z), by_return(t + z), bounded(t + z), by_goto(t + z, z)};
    out[t] = masks[t % 4];
}
