// expect: [1, 0, 3, 2, 5, 4, 7, 6]
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x;
    __shared__ int tile[8];
    tile[t] = t;
    __syncwarp();
    out[t] = tile[t ^ 1];
}
