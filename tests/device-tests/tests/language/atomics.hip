__device__ unsigned global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void on_integers(unsigned* cells) {
    const unsigned i = global_index();
    atomicAdd(cells, i);
    atomicSub(cells + 1, 2u);
    atomicMin(cells + 2, i + 5);
    atomicMax(cells + 3, i);
    atomicMin((int*)cells + 4, -(int)i);
    atomicAnd(cells + 5, ~(1u << i % 16));
    atomicOr(cells + 6, 1u << i % 20);
    atomicXor(cells + 7, i * i);
    atomicInc(cells + 8, 99u);
    atomicDec(cells + 9, 99u);
    // Whatever the order, the values taken out and the one left add up to those put in.
    atomicAdd(cells + 11, atomicExch(cells + 10, i));
    if (atomicCAS(cells + 12, 0u, 77u) == 0) atomicAdd(cells + 13, 1u);
}

extern "C" __global__ void on_wide_values(unsigned long long* cells) {
    const unsigned long long i = global_index();
    atomicAdd(cells, i << 32);
    atomicMax(cells + 1, i << 33);
    atomicAdd((double*)cells + 2, 0.25);
    atomicAdd((float*)(cells + 3), 0.5f);
}

extern "C" __global__ void tickets(unsigned* out) {
    __shared__ unsigned next;
    if (threadIdx.x == 0) next = 0;
    __syncthreads();
    out[global_index()] = atomicAdd(&next, 1u);
}

// The block that finishes last adds up what each one published before its fence.
extern "C" __global__ void last_block_sums(unsigned* cells) {
    volatile unsigned* parts = cells + 2;
    parts[blockIdx.x] = blockIdx.x + 1;
    __threadfence_block();
    __threadfence();
    if (atomicAdd(cells, 1u) == gridDim.x - 1) {
        __threadfence_system();
        for (unsigned block = 0; block < gridDim.x; ++block) cells[1] += parts[block];
    }
}
