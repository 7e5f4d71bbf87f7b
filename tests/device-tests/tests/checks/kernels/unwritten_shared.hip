// fault: that nothing has written, at offset 28 of a shared array
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int tile[8];
    if (t < 7) tile[t] = t;
    __syncthreads();
    out[t] = tile[t]; // here
}
