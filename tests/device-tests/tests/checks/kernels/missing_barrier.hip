// fault: in a data race with the write
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int tile[8];
    tile[t] = t + 1; // and here
    out[t] = t ? tile[t - 1] : 0; // here
}
