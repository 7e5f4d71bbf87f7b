// The reductions that rocBLAS lacks. The host defines Real, Part (a real number as it is stored), PARTS (of an
// element), THREADS, and for a 16-bit type either F16 or BF16.

#if defined(F16)
__device__ Real widen(Part bits) { return __half2float(__ushort_as_half(bits)); }
#elif defined(BF16)
__device__ Real widen(Part bits) { return __uint_as_float((unsigned)bits << 16); }
#else
__device__ Real widen(Part part) { return part; }
#endif

// Only thread 0 gets the sum.
__device__ Real sum_of_block(Real own) {
    constexpr unsigned GROUPS = 16;
    __shared__ Real sums[THREADS];
    sums[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x < GROUPS) {
        for (unsigned at = threadIdx.x + GROUPS; at < THREADS; at += GROUPS) own += sums[at];
        sums[threadIdx.x] = own;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned at = 1; at < GROUPS; at++) own += sums[at];
    }
    return own;
}

// Computes a norm again if its squares have left the range of their type, and otherwise does nothing.
// `up` and `down` are a power of two and its reciprocal. `finished` is 0 before and after.
extern "C" __global__ void __launch_bounds__(THREADS)
rescale(const Part* x, unsigned length, unsigned stride, Real* norm, Real least_trusted, Real up,
        Real down, Real* partial_sums, unsigned* finished) {
    const Real first_try = *norm;
    const bool overflowed = isinf(first_try);
    if (!overflowed && !(first_try < least_trusted)) return;

    const Real factor = overflowed ? down : up;
    Real sum = 0;
    for (unsigned at = blockIdx.x * THREADS + threadIdx.x; at < length; at += gridDim.x * THREADS) {
        for (unsigned part = 0; part < PARTS; part++) {
            const Real scaled = widen(x[(unsigned long long)at * stride * PARTS + part]) * factor;
            sum += scaled * scaled;
        }
    }
    sum = sum_of_block(sum);
    if (threadIdx.x != 0) return;

    // The last block to finish adds up, when all have read the first try.
    volatile Real* partials = partial_sums;
    partials[blockIdx.x] = sum;
    __threadfence();
    if (atomicAdd(finished, 1u) != gridDim.x - 1) return;
    __threadfence();
    Real total = 0;
    for (unsigned block = 0; block < gridDim.x; block++) total += partials[block];
    *norm = sqrt(total) * (overflowed ? up : down);
    atomicExch(finished, 0u);
}

// The rest is used only for the 16-bit types. This many of their elements make one load.
constexpr unsigned WIDE = 8;

__device__ Real pair_product(unsigned x, unsigned y) {
    return widen((Part)x) * widen((Part)y) + widen((Part)(x >> 16)) * widen((Part)(y >> 16));
}

__device__ Real wide_product(uint4 x, uint4 y) {
    return (pair_product(x.x, y.x) + pair_product(x.y, y.y)) + (pair_product(x.z, y.z) + pair_product(x.w, y.w));
}

// Each block sums the products of its `share` of the elements, which is a multiple of WIDE.
extern "C" __global__ void __launch_bounds__(THREADS)
partial_dots(const Part* x, unsigned x_stride, const Part* y, unsigned y_stride, unsigned length, unsigned share,
             Real* sums, bool takes_root) {
    const unsigned first = blockIdx.x * share, count = min(share, length - first);
    x += first * x_stride;
    y += first * y_stride;

    // Wide loads cover what lies between a head that reaches their alignment and a tail.
    const unsigned long long x_address = (unsigned long long)x, y_address = (unsigned long long)y;
    const bool is_wide = x_stride == 1 && y_stride == 1 && (x_address - y_address) % 16 == 0;
    const unsigned head = is_wide ? min(count, (unsigned)((0 - x_address) % 16 / sizeof(Part))) : 0;
    const unsigned loads = is_wide ? (count - head) / WIDE : 0;
    const uint4 *xs = (const uint4*)(x + head), *ys = (const uint4*)(y + head);

    Real sum = threadIdx.x < head ? widen(x[threadIdx.x]) * widen(y[threadIdx.x]) : 0;
    if (x == y) {
#pragma unroll 4
        for (unsigned at = threadIdx.x; at < loads; at += THREADS) sum += wide_product(xs[at], xs[at]);
    } else {
#pragma unroll 4
        for (unsigned at = threadIdx.x; at < loads; at += THREADS) sum += wide_product(xs[at], ys[at]);
    }
#pragma unroll 8
    for (unsigned at = head + loads * WIDE + threadIdx.x; at < count; at += THREADS) {
        sum += widen(x[at * x_stride]) * widen(y[at * y_stride]);
    }
    sum = sum_of_block(sum);
    if (threadIdx.x == 0) sums[blockIdx.x] = takes_root ? sqrt(sum) : sum;
}

extern "C" __global__ void __launch_bounds__(THREADS)
total(const Real* sums, unsigned count, Real* result, bool takes_root) {
    Real sum = 0;
    for (unsigned at = threadIdx.x; at < count; at += THREADS) sum += sums[at];
    sum = sum_of_block(sum);
    if (threadIdx.x == 0) *result = takes_root ? sqrt(sum) : sum;
}
