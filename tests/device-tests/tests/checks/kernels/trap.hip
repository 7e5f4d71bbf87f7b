// fault: thread (2,0,0), aborted
extern "C" __global__ void k(int* out) {
    out[threadIdx.x] = 1;
    if (threadIdx.x == 2) __builtin_trap(); // here
}
