// expect: [2147483647, -2147483648, 0, 2, -1, 0, 0, -1]
// Comparison, shuffle and conversion of vector_size vectors.
typedef float f4 __attribute__((vector_size(16)));
typedef int i4 __attribute__((vector_size(16)));
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const f4 x = {3e9f + z, -3e9f + z, NAN + z, 2.5f + z};
    const i4 q = __builtin_convertvector(x, i4), positive = x > 0;
    out[t] = t < 4 ? q[t] : positive[t - 4];
}
