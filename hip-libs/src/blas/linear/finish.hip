// Adds a bias to a product and applies an activation, in place.
// The host defines Stored, IS_F16, THREADS, WIDTH (the elements that a thread loads at once) and the numbers of the activations.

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

// A sum that was rounded to f16 may be -inf, for which the quotient would be NaN.
__device__ float times_logistic(float x, float of) { return of < -100 ? -0.0f : __fdividef(x, 1 + __expf(-of)); }

__device__ float activate(float x, unsigned activation) {
    if (activation == RELU) return x < 0 ? 0 : x;
    // (1 + tanh(u)) / 2 is the logistic function of 2u, which does not cancel.
    if (activation == GELU) return times_logistic(x, 1.5957691216f * x * (1 + 0.044715f * x * x));
    if (activation == SILU) return times_logistic(x, x);
    return x;
}

struct alignas(WIDTH * sizeof(Stored)) Vector {
    Stored elements[WIDTH];
};

// Each of `count` matrices has `lines` stored rows or columns of `length` elements, which are whole vectors.
// Without a bias, both of its steps are 0.
extern "C" __global__ void __launch_bounds__(THREADS)
finish(Stored* result, unsigned length, unsigned lines, unsigned count, unsigned stride, unsigned batch_stride,
       const Stored* bias, unsigned bias_step_in_line, unsigned bias_step_by_line, unsigned activation) {
    const unsigned first = (blockIdx.x * THREADS + threadIdx.x) * WIDTH;
    if (first >= length) return;
    const bool has_bias = bias_step_in_line || bias_step_by_line;
    for (unsigned matrix = blockIdx.z; matrix < count; matrix += gridDim.z) {
        for (unsigned line = blockIdx.y; line < lines; line += gridDim.y) {
            Stored* values = result + (unsigned long long)matrix * batch_stride + (unsigned long long)line * stride;
            Vector* place = (Vector*)(values + first);
            Vector vector = *place;
#pragma unroll
            for (unsigned own = 0; own < WIDTH; own++) {
                float sum = widen(vector.elements[own]);
                if (has_bias) sum += widen(bias[(first + own) * bias_step_in_line + line * bias_step_by_line]);
                store(vector.elements + own, activate(sum, activation));
            }
            *place = vector;
        }
    }
}
