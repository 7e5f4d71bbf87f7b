// expect: [0, 3, 6, 9, 12, 15, 18, 21]
// threads: 128
// A wait with __atomic_load_n.
__device__ int ready;
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t == 64) __atomic_store_n(&ready, 3, __ATOMIC_RELEASE);
    if (t < 8) { int v; while (!(v = __atomic_load_n(&ready, __ATOMIC_ACQUIRE))) {} out[t] = v * t; }
}
