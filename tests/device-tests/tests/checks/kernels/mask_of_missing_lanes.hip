// fault: does not name exactly the lanes
extern "C" __global__ void k(int* out) {
    out[threadIdx.x] = __shfl_down_sync(0xffull, 1, 1);
    if (threadIdx.x < 2) out[threadIdx.x] = __shfl_down_sync(0xffull, 1, 1); // here
}
