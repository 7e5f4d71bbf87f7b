// Computes a norm again if its squares have left the range of their type, and otherwise does nothing.
// The host defines Real, Part (a real number as it is stored), PARTS (of an element) and THREADS.

__device__ Real widen(Real part) { return part; }
__device__ Real widen(unsigned short bf16) { return __uint_as_float((unsigned)bf16 << 16); }

__device__ Real sum_of_block(Real own, Real* sums) {
    sums[threadIdx.x] = own;
    __syncthreads();
    for (unsigned step = THREADS / 2; step > 0; step /= 2) {
        if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
        __syncthreads();
    }
    return sums[0];
}

// `up` and `down` are a power of two and its reciprocal. `finished` is 0 before and after.
extern "C" __global__ void __launch_bounds__(THREADS)
rescale(const Part* x, unsigned length, unsigned stride, Real* norm, Real least_trusted, Real up,
        Real down, Real* partial_sums, unsigned* finished) {
    __shared__ Real sums[THREADS];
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
    sum = sum_of_block(sum, sums);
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
