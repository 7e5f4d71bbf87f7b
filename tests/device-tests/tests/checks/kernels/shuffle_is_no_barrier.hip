// fault: in a data race
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int tile[8];
    tile[t] = t;
    out[t] = __shfl_xor(t, 1);
    out[t] += tile[t ^ 1]; // here
}
