// expect: [9, 9, 9, 9, 9, 9, 9, 9]
struct Cell {
    int value;
    __device__ Cell() {}
};
struct Storage : Cell {
    __device__ ~Storage() {}
};
extern "C" __global__ void k(int* out) {
    __shared__ Storage shared;
    static __device__ Cell global;
    if (threadIdx.x == 3) shared.value = 4, global.value = 5;
    __syncthreads();
    out[threadIdx.x] = shared.value + global.value;
}
