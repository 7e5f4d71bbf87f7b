// fault: in a data race
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int tile[8];
    tile[t] = t;
    if (t < 4) __syncwarp();
    if (__ballot(1) && t == 0) out[t] = tile[3];
    if (t == 1) out[t] = tile[4]; // here
}
