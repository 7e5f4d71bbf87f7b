// Adds a bias to a product and applies an activation, in place.
// The host defines Stored, IS_F16, THREADS, ELEMENTS (of a thread) and the numbers of the activations.

__device__ float widen(float stored) { return stored; }
__device__ float widen(unsigned short stored) {
    return IS_F16 ? __half2float(__ushort_as_half(stored)) : __uint_as_float((unsigned)stored << 16);
}

__device__ void store(float* place, float value) { *place = value; }
__device__ void store(unsigned short* place, float value) {
    const unsigned bits = __float_as_uint(value);
    if (IS_F16) {
        *place = __half_as_ushort(__float2half(value));
    } else {
        *place = value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
}

__device__ float activate(float x, unsigned activation) {
    if (activation == RELU) return x < 0 ? 0 : x;
    // (1 + tanh(u)) / 2 is the logistic function of 2u, which does not cancel.
    if (activation == GELU) return x / (1 + __expf(-1.5957691216f * x * (1 + 0.044715f * x * x)));
    if (activation == SILU) return x / (1 + __expf(-x));
    return x;
}

// Each of `count` matrices has `lines` stored rows or columns of `length` elements.
extern "C" __global__ void __launch_bounds__(THREADS)
finish(Stored* result, unsigned length, unsigned lines, unsigned count, unsigned stride, unsigned batch_stride,
       const Stored* bias, unsigned bias_step_in_line, unsigned bias_step_by_line, unsigned activation) {
    const unsigned first = blockIdx.x * (THREADS * ELEMENTS) + threadIdx.x;
    for (unsigned matrix = blockIdx.z; matrix < count; matrix += gridDim.z) {
        for (unsigned line = blockIdx.y; line < lines; line += gridDim.y) {
            Stored* values = result + (unsigned long long)matrix * batch_stride + (unsigned long long)line * stride;
            // All loads come first, so that they overlap.
            float sums[ELEMENTS] = {};
#pragma unroll
            for (unsigned own = 0; own < ELEMENTS; own++) {
                const unsigned at = first + own * THREADS;
                if (at < length) sums[own] = widen(values[at]) + widen(bias[at * bias_step_in_line + line * bias_step_by_line]);
            }
#pragma unroll
            for (unsigned own = 0; own < ELEMENTS; own++) {
                const unsigned at = first + own * THREADS;
                if (at < length) store(values + at, activate(sums[own], activation));
            }
        }
    }
}
