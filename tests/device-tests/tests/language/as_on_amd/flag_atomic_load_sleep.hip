// expect: [9, 10, 11, 12, 13, 14, 15, 16]
// threads: 128
// A wait with __hip_atomic_load and s_sleep.
__device__ int ready;
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    if (t == 127) __hip_atomic_store(&ready, 9, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
    if (t < 8) {
        int v;
        while (!(v = __hip_atomic_load(&ready, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT))) __builtin_amdgcn_s_sleep(1);
        out[t] = v + t;
    }
}
