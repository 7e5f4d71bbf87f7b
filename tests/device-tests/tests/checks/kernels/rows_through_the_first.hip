// expect: [0, 1, 2, 3, 4, 5, 6, 7]
extern "C" __global__ void k(int* out) {
    __shared__ int table[2][4];
    table[0][threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = table[threadIdx.x / 4][threadIdx.x % 4];
}
