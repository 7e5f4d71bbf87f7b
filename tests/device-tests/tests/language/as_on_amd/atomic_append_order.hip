// expect: [8, 109, 210, 311, 412, 513, 614, 715]
// Two appends by each lane: a wavefront makes all its first ones first.
// HIP promises no order of atomics: this is the order of lockstep.
__device__ int count;
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    const int a = atomicAdd(&count, 1), b = atomicAdd(&count, 1);
    out[t] = a * 100 + b;
}
