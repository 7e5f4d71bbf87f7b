// expect: [0, 3145728, 6144, 12, 0, 196608, 384, 0]
// An exponent's difference aligns a mantissa, as in a software fp8 conversion.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const int exponent = 127 - 9 * t + z, mantissa = 0xc00000 + z;
    out[t] = mantissa >> (120 - exponent);
}
