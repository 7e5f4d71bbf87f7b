extern "C" __global__ void coordinates(unsigned* out) {
    const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] =
        gridDim.z << 24 | blockIdx.z << 20 | blockIdx.y << 16 | blockIdx.x << 12 |
        threadIdx.z << 8 | threadIdx.y << 4 | threadIdx.x;
}

extern "C" __global__ void transpose(int* values) {
    __shared__ int tile[8][9];
    int* block = values + 64 * blockIdx.x;
    tile[threadIdx.y][threadIdx.x] = block[threadIdx.y * 8 + threadIdx.x];
    __syncthreads();
    block[threadIdx.y * 8 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

extern "C" __global__ void prefix_sums(int* values) {
    __shared__ int sums[2][1024];
    const unsigned i = threadIdx.x;
    int side = 0;
    sums[0][i] = values[i];
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2, side ^= 1) {
        sums[side ^ 1][i] = sums[side][i] + (i >= step ? sums[side][i - step] : 0);
        __syncthreads();
    }
    values[i] = sums[side][i];
}

template <class T> __device__ T* dynamic_array() {
    extern __shared__ __align__(16) unsigned char bytes[];
    return reinterpret_cast<T*>(bytes);
}

// Every dynamic array starts at the same address, apart from the static ones.
extern "C" __global__ void reverse(int* values) {
    extern __shared__ int staged[];
    __shared__ int offset;
    int* block = values + blockDim.x * blockIdx.x;
    if (threadIdx.x == 0) offset = 1000 * blockIdx.x;
    staged[threadIdx.x] = block[threadIdx.x];
    __syncthreads();
    block[threadIdx.x] = dynamic_array<int>()[blockDim.x - 1 - threadIdx.x] + offset;
}

extern "C" __global__ void barrier_votes(int* out) {
    const unsigned i = threadIdx.x;
    out += 5 * i;
    out[0] = __syncthreads_count(i % 3 == 0);
    out[1] = __syncthreads_and(i != 77) != 0;
    out[2] = __syncthreads_and(i + 1) != 0;
    out[3] = __syncthreads_or(i == 77) != 0;
    out[4] = __syncthreads_or(0) != 0;
}
