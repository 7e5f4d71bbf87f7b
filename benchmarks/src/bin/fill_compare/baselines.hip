// What fills and comparisons are measured against, and the data that they are measured on.
// Defines: one of F16, BF16, F32 and F64.

typedef unsigned long long u64;

#if defined(F16)
typedef unsigned short Bits;
__device__ double widen(Bits bits) { return __half2float(__ushort_as_half(bits)); }
__device__ Bits narrow(double value) { return __half_as_ushort(__float2half_rn(float(value))); }
#elif defined(BF16)
typedef unsigned short Bits;
__device__ double widen(Bits bits) { return __uint_as_float(unsigned(bits) << 16); }
__device__ Bits narrow(double value) { return __float_as_uint(float(value)) >> 16; }
#elif defined(F32)
typedef unsigned Bits;
__device__ double widen(Bits bits) { return __uint_as_float(bits); }
__device__ Bits narrow(double value) { return __float_as_uint(float(value)); }
#else
typedef u64 Bits;
__device__ double widen(Bits bits) { return __longlong_as_double(bits); }
__device__ Bits narrow(double value) { return __double_as_longlong(value); }
#endif

__device__ u64 thread_index() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }

// Moves each element of the reference by up to two units in the last place.
extern "C" __global__ void nudge(const Bits* reference, Bits* result, u64 len) {
    const u64 index = thread_index();
    if (index < len) result[index] = reference[index] + (index * 0x9e3779b97f4a7c15ull >> 40) % 3;
}

// Makes the error rise with the index.
extern "C" __global__ void drift(const Bits* reference, Bits* result, u64 len) {
    const u64 index = thread_index();
    if (index >= len) return;
    const double value = widen(reference[index]), size = fabs(value);
    result[index] = narrow(copysign(size + (2 * size + 1) * (0.1 + 4.0 * index / len), value));
}

// Makes a third of the result NaN, and the rest the negated reference.
extern "C" __global__ void spoil(const Bits* reference, Bits* result, u64 len) {
    const u64 index = thread_index();
    if (index < len) result[index] = index % 3 == 0 ? Bits(~0ull) : narrow(-widen(reference[index]));
}

// These two go over 16-byte words, UNROLL at a time, with whatever grid they get.
template <int UNROLL> __global__ void read_both(const uint4* a, const uint4* b, unsigned* out, u64 words) {
    unsigned all = 0;
    const u64 tile = blockDim.x * UNROLL;
    for (u64 at = blockIdx.x * tile + threadIdx.x; at < words; at += gridDim.x * tile) {
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) {
            const uint4 x = a[at + step * blockDim.x], y = b[at + step * blockDim.x];
            all += (x.x ^ y.x) + (x.y ^ y.y) + (x.z ^ y.z) + (x.w ^ y.w);
        }
    }
    if (all == 0x9e3779b9u) *out = all;
}

template <int UNROLL> __global__ void store(uint4* out, unsigned value, u64 words) {
    const u64 tile = blockDim.x * UNROLL;
    for (u64 at = blockIdx.x * tile + threadIdx.x; at < words; at += gridDim.x * tile) {
#pragma unroll
        for (int step = 0; step < UNROLL; ++step) out[at + step * blockDim.x] = make_uint4(value, value, value, value);
    }
}

// hipTensor's method: an f64 error for each element, then rounds that each reduce 1024 to one.
extern "C" __global__ void errors(const Bits* result, const Bits* reference, double* out, u64 len) {
    const u64 index = thread_index();
    if (index >= len) return;
    const double a = widen(result[index]), b = widen(reference[index]);
    out[index] = fabs(a - b) / (fabs(a) + fabs(b) + 1);
}

extern "C" __global__ void reduce(double* values, u64 stride, u64 len) {
    const u64 mine = (blockIdx.x * 1024ull + threadIdx.x) * stride;
    for (unsigned half = 512; half > 0; half /= 2) {
        const u64 other = mine + half * stride;
        if (threadIdx.x < half && other < len) values[mine] = fmax(values[mine], values[other]);
        __syncthreads();
    }
}
