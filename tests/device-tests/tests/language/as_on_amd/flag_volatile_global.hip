// expect: [5, 6, 7, 8, 9, 10, 11, 12]
// threads: 128
// A wavefront waits on a volatile global flag that a later wavefront sets.
__device__ volatile int ready, value;
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t == 64) { value = 5; __threadfence(); ready = 1; }
    if (t < 8) { while (!ready) {} __threadfence(); out[t] = value + t; }
}
