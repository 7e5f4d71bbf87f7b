// fault: in a data race with the write
typedef int Eight __attribute__((vector_size(32)));
extern "C" __global__ void k(int* out) {
    __shared__ Eight tile;
    if (threadIdx.x == 0) tile = Eight{1, 2, 3, 4, 5, 6, 7, 8}; // here
    const Eight own = tile; // and here
    out[threadIdx.x] = own[threadIdx.x];
}
