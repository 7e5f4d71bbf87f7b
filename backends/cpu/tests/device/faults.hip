#define KERNEL(name, T) extern "C" __global__ void name(T* memory, long n)

KERNEL(poke, char) { memory[n] = 0; }
KERNEL(peek, volatile char) { memory[0] = memory[n]; }
KERNEL(poke_address, char) { *(volatile char*)n = 0; }
KERNEL(divide, int) { memory[0] = 100 / n; }
KERNEL(check, int) { assert(n == 0); }

KERNEL(poke_between_barriers, char) {
    __syncthreads();
    if (threadIdx.x == 40) memory[n] = 0;
    __syncthreads();
}

__device__ __noinline__ int descend(long depth) {
    volatile char frame[10000];
    frame[depth % 10000] = 1;
    return depth ? descend(depth - 1) + frame[0] : 0;
}
KERNEL(recurse, int) { memory[0] = descend(n); }

// With small frames, the stack ends inside whatever the device calls for a vote.
__device__ __noinline__ int creep(long depth) {
    volatile char frame[200];
    frame[0] = __any(1);
    return depth ? creep(depth - 1) + frame[0] : 0;
}
KERNEL(recurse_slowly, int) { memory[0] = creep(n); }

KERNEL(poke_shared, int) {
    __shared__ volatile int array[16];
    memory[0] = array[3];
    array[n] = 0;
}

KERNEL(poke_dynamic_shared, int) {
    extern __shared__ volatile int dynamic[];
    memory[0] = dynamic[3];
    dynamic[n] = 0;
}

KERNEL(skip_barrier, int) {
    if (threadIdx.x >= n) return;
    __syncthreads();
}

KERNEL(split_barrier, int) {
    if (threadIdx.x < n)
        __syncthreads();
    else
        __syncthreads();
}
