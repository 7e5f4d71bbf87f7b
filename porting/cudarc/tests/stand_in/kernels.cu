extern "C" __global__ void add_one_late(const unsigned* from, unsigned* to) {
    // The state is never zero, but the compiler cannot know that, so the read comes after the loop.
    unsigned state = blockDim.x;
    for (int i = 0; i < 3000000; i++) {
        state ^= state << 13;
        state ^= state >> 17;
    }
    *to = from[state == 0] + 1;
}

extern "C" __global__ void scale(const float* x, float* y, float by, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] * by;
}

struct Padded {
    unsigned char small;
    double large;
};

extern "C" __global__ void unpack(Padded value, bool negate, double* sum) {
    *sum = (value.small + value.large) * (negate ? -1 : 1);
}

__constant__ int table[4];

extern "C" __global__ void reverse_table(int* out) {
    extern __shared__ int shared[];
    shared[threadIdx.x] = table[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = shared[3 - threadIdx.x];
}
