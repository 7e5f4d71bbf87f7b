// fault: thread (3,0,0), divided an integer by zero
__device__ int share(int total, int parts) {
    return total / parts; // here
}
extern "C" __global__ void k(int* out) { out[threadIdx.x] = share(5, threadIdx.x - 3); }
