struct Affine {
    double scale;
    int offset;
    unsigned count;
};

__device__ unsigned total = 5;
__constant__ float weights[3] = {1.0f, 2.0f, 3.0f};

extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void add(unsigned* values, unsigned amount, unsigned long long n) {
    unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] += amount;
}

extern "C" __global__ void by_value(unsigned char byte, Affine affine, float4 lanes, short half, double* out) {
    out[0] = byte;
    out[1] = affine.scale;
    out[2] = affine.offset;
    out[3] = affine.count;
    out[4] = lanes.w;
    out[5] = half;
}

extern "C" __global__ void bump_total() { total += 1; }

extern "C" __global__ void read_weights(float* out) { out[threadIdx.x] = weights[threadIdx.x]; }

extern "C" __global__ void reverse(unsigned* values) {
    extern __shared__ unsigned staged[];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

extern "C" __global__ void number_rows(unsigned* rows, unsigned pitch) {
    rows[blockIdx.x * pitch + threadIdx.x] = 10 * blockIdx.x + threadIdx.x;
}

extern "C" __global__ void scale(const __half* x, float* y, float factor, bool negate) {
    y[threadIdx.x] = __half2float(x[threadIdx.x]) * (negate ? -factor : factor);
}

extern "C" __global__ __launch_bounds__(64) void narrow(unsigned* values, unsigned long long n) {
    unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] += blockDim.x;
}

// Ends only if every block is running.
extern "C" __global__ void meet(unsigned* arrived) {
    atomicAdd(arrived, 1u);
    while (atomicAdd(arrived, 0u) < gridDim.x) {}
}

extern "C" __global__ void copy_one(const unsigned* from, unsigned* to) { *to = *from; }
