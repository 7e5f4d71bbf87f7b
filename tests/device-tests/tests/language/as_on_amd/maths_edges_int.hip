// expect: [-2147483648, 2147483647, 0, -132, 100, 1, 1, 1]
// Maths functions with integer results at their edges.
// C promises only the low three bits of remquo's quotient.
extern "C" __global__ void k(int* out) {
    const int t = threadIdx.x, z = out[t];  // z is 0, which the compiler cannot know
    const float zero = z, nan = NAN + z, inf = INFINITY + z;
    int e1 = 7, e2 = 7, quotient;
    frexpf(inf, &e1); frexpf(1e-40f * (1 + z), &e2); remquof(100.f + z, 1.f, &quotient);
    const int r[8] = {ilogbf(zero), ilogbf(nan), e1, e2, quotient, isinf(-inf), signbit(-1 - zero), isnan(nan)};
    out[t] = r[t];
}
